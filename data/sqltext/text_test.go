package sqltext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

func TestTokens(t *testing.T) {
	for sql, want := range map[string][]string{
		`a$1 "b""c" 'd''e' é`:           {"a$1", `"b""c"`, "'d''e'", "é"},
		"1 1.5 .5 1e3 1e-3 1e 1.e+":     {"1", "1.5", ".5", "1e3", "1e-3", "1", "e", "1.", "e", "+"},
		`E'a\'b' $$x;$$ $t$ $$ $t$`:     {`E'a\'b'`, "$$x;$$", "$t$ $$ $t$"},
		"? ?2 $1 $name $":               {"?", "?2", "$1", "$name", "$"},
		"a::b -- c\r/* d /* e */ */ :f": {"a", "::", "b", ":", "f"},
		"a 'b":                          {"a", "'b"},
		"a /* b":                        {"a", "/* b"},
	} {
		var got []string
		for l := sqltext.Lex(sql); l.Kind != sqltext.End; l.Next() {
			got = append(got, l.Text)
		}
		assert.Equal(t, want, got, sql)
	}
}

func TestStatements(t *testing.T) {
	assert.Equal(t, []string{"SELECT ';'", `FROM ";" /* ; */ t`, "$$;$$"}, sqltext.Split(`;SELECT ';' -- ;`+"\n"+`; ; FROM ";" /* ; */ t; $$;$$; -- end`))
	assert.Empty(t, sqltext.Split(" ; -- nothing"))
	for sql, want := range map[string]sqltext.Verb{
		"/**/ select 1": sqltext.Query, "(FROM t)": sqltext.Query, "WITH a AS (SELECT 1) FROM a": sqltext.Query,
		"WITH a AS (SELECT 1) INSERT INTO t FROM a": sqltext.Write, "COPY t TO 'f'": sqltext.Write, "COPY FROM DATABASE a TO b": sqltext.Other,
		"START TRANSACTION": sqltext.Begin, "END": sqltext.Commit, "ABORT": sqltext.Rollback, "FORCE CHECKPOINT": sqltext.Checkpoint, "CREATE TABLE t (a INT)": sqltext.Other,
	} {
		assert.Equal(t, want, sqltext.VerbOf(sql), sql)
	}
	assert.True(t, sqltext.IsShortInsert("INSERT INTO t VALUES ('SELECT');"))
	assert.False(t, sqltext.IsShortInsert("INSERT INTO t FROM u"))
	assert.False(t, sqltext.IsShortInsert("INSERT INTO t VALUES (1); DROP TABLE t"))
	assert.True(t, sqltext.Calls("SELECT NOW ()", "now"))
	assert.False(t, sqltext.Calls("SELECT now, 'now()'", "now"))
	assert.Equal(t, []string{"a DECIMAL(9, 2)", " b DEFAULT ','"}, sqltext.Items("CREATE TABLE t (a DECIMAL(9, 2), b DEFAULT ',') (c)"))
	assert.Equal(t, sqltext.Name{"s", "T t"}, sqltext.InsertTarget(`insert or ignore into s."T t" FROM u`))
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"t": `"t"`, " my table ": `"my table"`, "c . s.t": `"c"."s"."t"`, `"a.b"."c""d"`: `"a.b"."c""d"`, `x"; DROP TABLE y; --`: `"x""; DROP TABLE y; --"`,
	} {
		name, err := sqltext.ParseName(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, name.String())
	}
	for _, text := range []string{"", " ", "a.", ".a", "a.b.c.d", `"a"b`, `""`} {
		_, err := sqltext.ParseName(text)
		assert.Error(t, err, text)
	}
	assert.Equal(t, 1, sqltext.IndexName([]string{"éa", "Éa"}, "ÉA"))
}

func TestParams(t *testing.T) {
	one := []value.Value{value.OfInt(-1)}
	assert.Equal(t, []string{"", "2", "a"}, sqltext.Placeholders("SELECT ?, $2, '?', $a -- ?"))
	assert.NoError(t, sqltext.Params{Values: one, Names: []string{"A"}}.Check([]string{"a"}))
	assert.ErrorContains(t, sqltext.Params{Values: one, Names: []string{"a"}}.Check([]string{"b"}), "$b")
	assert.ErrorContains(t, sqltext.Params{Values: one, Names: []string{"a"}}.Check([]string{"1"}), "give an array")
	assert.ErrorContains(t, sqltext.Params{Values: one}.Check([]string{"a"}), "give an object")
	assert.ErrorContains(t, sqltext.Params{Values: one}.Check([]string{"1", "2"}), "2 parameters, but 1")

	sql, err := sqltext.Inline("SELECT 1-?, '?'", one)
	require.NoError(t, err)
	assert.Equal(t, "SELECT 1- (-1) , '?'", sql)
	_, err = sqltext.Inline("SELECT '?'", one)
	assert.ErrorContains(t, err, "inside quotes")
	_, err = sqltext.Inline("SELECT ?1", one)
	assert.ErrorContains(t, err, "has no value")
}

// FuzzText checks that tokens cover the text in order, and that quoted text stays one token.
func FuzzText(f *testing.F) {
	for _, seed := range []string{`SELECT 'a''b', "c", E'\'', $t$x$t$, 1.5e3, ?1 /* /* */ */ -- x`, `a."b.c"; (1, [2, 3])`, "$"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for l := sqltext.Lex(text); l.Kind != sqltext.End; l.Next() {
			require.True(t, l.Start >= end && l.Text != "" && strings.HasPrefix(text[l.Start:], l.Text))
			end = l.End()
		}
		for _, statement := range sqltext.Split(text) {
			require.Equal(t, []string{statement}, sqltext.Split(statement))
			sqltext.VerbOf(statement)
			sqltext.Items(statement)
		}
		if name, err := sqltext.ParseName(text); err == nil {
			again, err := sqltext.ParseName(name.String())
			require.NoError(t, err)
			require.Equal(t, name, again)
		}
		require.Equal(t, text, sqltext.Lex(sqltext.QuoteName(text)).Unquoted())
		require.Len(t, sqltext.Split("SELECT "+sqltext.Quote(text)+"; SELECT 2"), 2)
	})
}
