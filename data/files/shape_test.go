package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// inFull is [bench.read] with no guess, as within a flow's transaction.
func (b bench) inFull(name, text string, o ReadOptions) string {
	b.t.Helper()
	b.exec("BEGIN")
	defer b.exec("ROLLBACK")
	return b.read(name, text, o)
}

func drawJSON(rt *rapid.T, depth int, object bool) string {
	var items []string
	switch kind := rapid.IntRange(0, 4).Draw(rt, "kind"); {
	case object || kind == 0 && depth < 3:
		for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", `c\"\\`, `\u0064`}), 0, 3, rapid.ID).Draw(rt, "keys") {
			items = append(items, `"`+key+`" : `+drawJSON(rt, depth+1, false))
		}
		return "{" + strings.Join(items, ",") + "}"
	case kind == 1 && depth < 3:
		for range rapid.IntRange(0, 2).Draw(rt, "length") {
			items = append(items, drawJSON(rt, depth+1, false))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return rapid.SampledFrom([]string{
		"null", "true", "1", "2", "-1", "2.5", "1e21", "0.1234567890123456789", "9007199254740993", "9223372036854775807", "18446744073709551615",
		"123456789012345678901234", "NaN", `"x"`, `"}\\"`, `"2026-01-02"`, `"2026-01-02 03:04:05"`,
	}).Draw(rt, "scalar")
}

func TestTheShapeGivesTheTableThatEveryRowDoes(t *testing.T) {
	b := newBench(t)
	rapid.Check(t, func(rt *rapid.T) {
		var rows []string
		for range rapid.IntRange(1, 5).Draw(rt, "rows") {
			rows = append(rows, drawJSON(rt, 0, true))
		}
		text := strings.Join(rows, "\n")
		if rapid.Bool().Draw(rt, "array") {
			text = " [" + strings.Join(rows, ",\r\n") + "]\n"
		}
		require.Equal(rt, b.inFull("a.json", text, ReadOptions{}), b.read("a.json", text, ReadOptions{}), text)
	})
}

func TestTheShapeOfALargeFile(t *testing.T) {
	b := newBench(t)
	var dense, sparse strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&dense, `{"n":%d,"f":0.5,"o":{"list":[%d],"s":"%s"}}`+"\n", i, i, strings.Repeat("x", i%7))
		fmt.Fprintf(&sparse, `{"o":{"k%d":1}}`+"\n", i%50)
	}
	fmt.Fprintf(&dense, `{"o":{"list":[0.5],"late":true},"long":"%s"}`, strings.Repeat("y", 1<<20))
	r := &reading{Relation: &Relation{}, session: b.Session}
	defer r.Close()
	found, witnesses := r.findShape(t.Context(), []textFile{{path: b.write("a.json", dense.String())}})
	require.NotNil(t, found)
	assert.Equal(t, "n BIGINT; 2", b.show("SELECT count(*) AS n FROM read_json('"+witnesses+"')"))
	for text, want := range map[string]string{dense.String(): "STRUCT(list DOUBLE[], s VARCHAR, late BOOLEAN)", sparse.String(): "MAP(VARCHAR, BIGINT)"} {
		require.NoError(t, b.load(Replace, ReadOptions{}, b.write("a.json", text)))
		assert.Equal(t, "o "+want, b.show("SELECT o FROM t LIMIT 0"))
	}
}

// FuzzShape checks that any text ends the walk.
func FuzzShape(f *testing.F) {
	f.Add(`[{"a":[1,-2.5e3,null],"b":{"c":"\\\""}}, {"a"`)
	f.Fuzz(func(t *testing.T, text string) {
		var witnesses strings.Builder
		if new(shapeWalker).walk(t.Context(), strings.NewReader(text), &shape{}, &witnesses) == nil {
			require.LessOrEqual(t, witnesses.Len(), 2*len(text))
		}
	})
}
