package vtable

import (
	"encoding/hex"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// respell translates two things that SQLite's users write: x'00', which DuckDB
// silently reads as text, and IS [NOT] value, which it cannot parse and which makes the statement foreign.
func respell(sql string) (respelled string, foreign bool) {
	var splices []sqltext.Splice
	tokens := sqltext.ListTokens(sql)
	for i, token := range tokens {
		switch next := tokens.At(i + 1); {
		case isBlob(token, next):
			if bytes, err := hex.DecodeString(next.Unquoted()); err == nil {
				literal := sqltext.AppendLiteral(nil, value.Value{Kind: value.Blob, Text: string(bytes)})
				splices = append(splices, tokens[i:i+2].Become(string(literal)))
			}
		case token.Is("IS") && !tokens[0].Is("COMMENT"):
			end, operator := i+1, "IS NOT DISTINCT FROM "
			if next.Is("NOT") {
				end, operator = i+2, "IS DISTINCT FROM "
			}
			if operand := tokens.At(end); operand.Kind != sqltext.End && !operand.IsAny("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT", "OF") {
				splices, foreign = append(splices, tokens[i:end].Become(operator)), true
			}
		}
	}
	return sqltext.ApplySplices(sql, splices), foreign
}

func isBlob(prefix, digits sqltext.Token) bool {
	return prefix.Is("x") && digits.Kind == sqltext.String && digits.Start == prefix.End()
}
