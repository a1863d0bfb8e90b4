package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/data/sqltext"
)

func TestParsersAgreeWithCasts(t *testing.T) {
	b := newBench(t)
	const day = `(19[0-9]\d|2026|0800)-(0[1-9]|1[0-2])-(0[1-9]|2[0-8])`
	const clock = `[ T](0\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?`
	for typeName, pattern := range map[string]string{
		"BIGINT":      `-?[1-9]\d{0,17}|0|9223372036854775807|-9223372036854775807`,
		"DOUBLE":      `-?(0|[1-9]\d{0,7})\.\d{1,9}(e-?\d\d?)?`,
		"DATE":        day,
		"TIMESTAMP":   day + clock,
		"TIMESTAMPTZ": day + clock + `(Z| UTC|[-+](0\d|1[0-4])(:?[0-5]\d)?)`,
	} {
		rapid.Check(t, func(rt *rapid.T) {
			cells := rapid.SliceOfN(rapid.StringMatching(pattern), 1, 20).Draw(rt, "cells")
			got := b.read("a.csv", "v\n"+strings.Join(cells, "\n"), ReadOptions{Decimal: "."})
			require.Equal(rt, b.show("SELECT unnest("+sqltext.QuoteList(cells)+")::"+typeName+" AS v"), got)
		})
	}
}

func TestAParserEndsWithItsRelation(t *testing.T) {
	b := newBench(t)
	relation, err := Source{Paths: []string{b.write("a.csv", "n,m\n1,\n,2\n")}}.Relation(t.Context(), b.Session)
	require.NoError(t, err)
	assert.Equal(t, "n BIGINT|m BIGINT; 1|NULL; NULL|2", b.show(relation.SQL))
	relation.Close()
	require.ErrorContains(t, b.Exec(t.Context(), relation.SQL), "only for duckflow's own statements")
}
