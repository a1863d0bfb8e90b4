package sqltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// TokenList is a statement's tokens, for code that looks both ways.
type TokenList []Token

// ListTokens lexes all of sql.
func ListTokens(sql string) (tokens TokenList) {
	for l := Lex(sql); l.Kind != End; l.Next() {
		tokens = append(tokens, l.Token)
	}
	return tokens
}

// At returns a token, or one of kind End if i is out of range.
func (ts TokenList) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Until returns the position of the first token from i on, outside further
// brackets, that stop accepts or that closes the bracket which i is in; or else len(ts).
func (ts TokenList) Until(i int, stop func(at int) bool) int {
	for depth := 0; i < len(ts); i++ {
		if depth == 0 && (ts[i].Nesting() < 0 || stop != nil && stop(i)) {
			return i
		}
		depth += ts[i].Nesting()
	}
	return len(ts)
}

// Arguments returns the comma-separated parts of the bracket that opens at
// i, leaving out empty ones, and the position of its end.
func (ts TokenList) Arguments(i int) (arguments []TokenList, closing int) {
	for {
		end := ts.Until(i+1, func(at int) bool { return ts[at].Is(",") })
		if end > i+1 {
			arguments = append(arguments, ts[i+1:end])
		}
		if i = end; !ts.At(i).Is(",") {
			return arguments, i
		}
	}
}

// In returns the text of sql that the tokens, which must be some, span.
func (ts TokenList) In(sql string) string { return sql[ts[0].Start:ts[len(ts)-1].End()] }

// Become returns the splice that replaces the tokens, which must be some.
func (ts TokenList) Become(text string) Splice { return Splice{ts[0].Start, ts[len(ts)-1].End(), text} }

// Splice replaces the bytes from Start to End of some SQL.
type Splice struct {
	Start, End int
	Text       string
}

// ApplySplices returns sql with the splices made. One that starts inside an earlier one is dropped.
func ApplySplices(sql string, splices []Splice) string {
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	done := 0
	for _, splice := range splices {
		if splice.Start >= done {
			out.WriteString(sql[done:splice.Start])
			out.WriteString(splice.Text)
			done = splice.End
		}
	}
	return out.String() + sql[done:]
}

// NamePlaceholders gives every placeholder a name that starts with p, so that
// any part of the statement can be run alone, with [Params.Named].
func NamePlaceholders(sql string) string {
	var splices []Splice
	highest := 0
	for l := Lex(sql); l.Kind != End; l.Next() {
		if l.Kind == Placeholder {
			name := cmp.Or(l.Text[1:], strconv.Itoa(highest+1))
			if n, err := strconv.Atoi(name); err == nil {
				name, highest = strconv.Itoa(n), max(highest, n)
			}
			splices = append(splices, Splice{l.Start, l.End(), "$p" + name + " "})
		}
	}
	return ApplySplices(sql, splices)
}

// Named returns the values under the names that [NamePlaceholders] gives. p may be nil.
func (p *Params) Named() *Params {
	if p == nil {
		return nil
	}
	named := &Params{Values: p.Values, Names: make([]string, len(p.Values))}
	for i := range named.Names {
		if named.Names[i] = "p" + strconv.Itoa(i+1); p.Names != nil {
			named.Names[i] = "p" + p.Names[i]
		}
	}
	return named
}
