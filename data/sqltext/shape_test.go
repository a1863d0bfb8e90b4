package sqltext_test

import (
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

func TestLiterals(t *testing.T) {
	for want, v := range map[string]value.Value{
		`'O''Brien\n'`:              value.OfString(`O'Brien\n`),
		"concat_ws(chr(0),'a','b')": value.OfString("a\x00b"),
		"1.5e0":                     value.OfFloat(1.5),
		"'NaN'::DOUBLE":             value.OfFloat(math.NaN()),
		"-0.05":                     value.OfDigits("-0.05"),
		"[1, NULL]":                 value.OfList([]value.Value{value.OfInt(1), {}}),
		"{'it''s': true}":           value.OfStruct([]string{"it's"}, []value.Value{value.OfBool(true)}),
		"MAP {}":                    value.OfStruct(nil, nil),
		`'\x00\x27'::BLOB`:          {Kind: value.Blob, Text: "\x00'"},
	} {
		assert.Equal(t, want, string(sqltext.AppendLiteral(nil, v)))
	}
	assert.Regexp(t, `^'1970-01-01.00:00:01.*(Z|\+00.*)'$`, string(sqltext.AppendLiteral(nil, value.OfTime(time.Unix(1, 0)))))
}

func TestPlainWrites(t *testing.T) {
	var p sqltext.Parser
	first, literals, rest := p.Parse("insert into t (a, b) values (1, 'x'), (-2.5, NULL);; SELECT 1", nil)
	require.NotNil(t, first)
	assert.Equal(t, "SELECT 1", rest)
	assert.Equal(t, `INSERT INTO "t" ("a", "b") VALUES (1, 'x'), (-2.5, NULL) `, first.Statement(literals))
	second, _, _ := p.Parse("insert into t (a, b) values (?, ?)", nil)
	assert.Same(t, first, second)

	for sql, want := range map[string]sqltext.Action{
		"INSERT INTO t VALUES (DATE '2026-01-02', now(), '1'::INT) RETURNING *": sqltext.Insert,
		"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING":                       sqltext.Ignore,
		"INSERT OR REPLACE INTO t VALUES (1)":                                   sqltext.Overwrite,
		"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = excluded.b": sqltext.Overwrite,
		"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = b + 1":      sqltext.Combine,
		"UPDATE t SET b = 'x' WHERE a = 1 AND c = 2":                            sqltext.Update,
		"DELETE FROM t WHERE a = $1":                                            sqltext.Delete,
	} {
		shape, _, _ := p.Parse(sql, nil)
		require.NotNil(t, shape, sql)
		assert.Equal(t, want, shape.Action, sql)
	}
	for _, sql := range []string{
		"INSERT INTO t VALUES (1 + 1)", "INSERT INTO t VALUES (1), (1, 2)", "INSERT INTO t VALUES ('a' 'b')", "INSERT INTO t VALUES (-1::INT)",
		"INSERT INTO t VALUES (1_000)", "INSERT INTO t VALUES (?, $1)", "INSERT INTO t VALUES ('a", "INSERT INTO t VALUES (1) UNION SELECT 2",
		"INSERT OR REPLACE INTO t VALUES (1), (1)", "INSERT INTO t VALUES (1) RETURNING (SELECT 1)", "UPDATE t SET a = 1", "DELETE FROM t WHERE a = 1 OR b = 2",
	} {
		shape, _, rest := p.Parse(sql, nil)
		assert.Nil(t, shape, sql)
		assert.Equal(t, sql, rest)
	}
}

// FuzzInsert checks that DuckDB gives the literals that the parser has read the values and types that it gives the text.
func FuzzInsert(f *testing.F) {
	for _, seed := range []string{
		"1, -2.50, 1e3, 'it''s', NULL, true", `'\x00a'::BLOB, 'NaN'::DOUBLE, '{}'::JSON`, "DATE '2026-01-02', CAST(1.5 AS INT)", "9223372036854775808, -0.0 /* c */", "'a' -- c\n, 0e0",
	} {
		f.Add(seed)
	}
	session := new(database.Pool).Session(database.Options{})
	f.Cleanup(func() { _ = session.Close() })
	f.Fuzz(func(t *testing.T, cells string) {
		sql := "INSERT INTO t VALUES (" + cells + ")"
		shape, literals, rest := new(sqltext.Parser).Parse(sql, nil)
		// Only literals reach DuckDB: no other statement, clause or call.
		if shape == nil || rest != "" || shape.Conflict+shape.Returning != "" || !utf8.ValidString(sql) || sqltext.HasPlaceholder(sql) {
			return
		}
		for _, cell := range shape.Cells {
			if cell.Call != "" {
				return
			}
		}
		run := func(insert string) string {
			_, rows, _ := strings.Cut(sqltext.Split(insert)[0], " VALUES ")
			result, err := session.Query(t.Context(), "SELECT typeof(v) || v::VARCHAR FROM (VALUES "+rows+") v", nil)
			if err != nil {
				return "an error"
			}
			return result.First().Text
		}
		require.Equal(t, run(sql), run(shape.Statement(literals)), shape.Statement(literals))
	})
}
