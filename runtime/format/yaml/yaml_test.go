package yaml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/runtime/message"
	_ "duckflow/test/seeded"
)

func toJSON(t require.TestingT, v message.Value) string {
	text, err := message.ToJSON(v)
	require.NoError(t, err)
	return text
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       ``,
		"%YAML 1.2\n---\nno":                     `"no"`,
		"# nothing":                              `null`,
		"z: 1\na: [x, {b: ~}]\n":                 `{"z":1,"a":["x",{"b":null}]}`,
		"\ufeffa: 1\r\nb:\r\n  - 2\r\n":          `{"a":1,"b":[2]}`,
		"[yes, TRUE, 010, 0x1F, 0o17, 1_000]":    `["yes",true,10,31,15,"1_000"]`,
		"[1e3, .5, -.5, 1., 1e, 12:30, '1']":     `[1000,0.5,"-.5",1,"1e","12:30","1"]`,
		"[2001-12-14, 2001-12-14 21:59:43.1 -5]": `["2001-12-14T00:00:00.000Z","2001-12-15T02:59:43.100Z"]`,
		"[!!str 1, !!int '2', !!binary AQI=]":    `["1",2,{"type":"Buffer","data":[1,2]}]`,
		"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}":  `{"a":{"x":1,"y":2},"b":{"x":1,"y":3}}`,
		"__proto__: {a: 1}\n1.0: x\n[a, b]: y":   `{"1":"x","__proto__":{"a":1},"a,b":"y"}`,
		"a: |\n  x\n  y\nb: >-\n  x\n  y":        `{"a":"x\ny\n","b":"x y"}`,
		"!!pairs [a: 1, a: 2]":                   `[["a",1],["a",2]]`,
	} {
		v, err := Parse(message.NewRealm(), text)
		require.NoError(t, err, text)
		assert.Equal(t, want, toJSON(t, v), text)
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\na: 2":                  `duplicated mapping key "a" in YAML at line 2`,
		"a\n---\nb":                   "single YAML document",
		"a: !!js/function x":          "!!js/function",
		"a: {<<: 1}":                  "only mappings",
		"a: [":                        "did not find",
		bomb:                          "limit of 64 MiB",
		strings.Repeat("[", 100_000):  "10000",
		strings.Repeat("- ", 100_000): "10000",
	} {
		_, err := Parse(message.NewRealm(), text)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrint(t *testing.T) {
	for source, want := range map[string]string{
		`({a: 1, b: [1, [2, 3], {c: null, d: {}}], e: {f: []}, u: undefined})`: "a: 1\nb:\n  - 1\n  - - 2\n    - 3\n  - c: null\n    d: {}\ne:\n  f: []\n",
		`["", "1", "no", "a: b", "it's", "'", "a\tb", "1:30", "a#b"]`:          "- ''\n- '1'\n- 'no'\n- 'a: b'\n- it's\n- ''''\n- \"a\\tb\"\n- '1:30'\n- a#b\n",
		`[1e-7, -0, NaN, -Infinity, new Date(0), new Uint8Array([1, 2])]`:      "- 1.e-7\n- -0.0\n- .nan\n- -.inf\n- 1970-01-01T00:00:00.000Z\n- !!binary AQI=\n",
		`({a: "x\ny", b: " x\n\n"})`:                                           "a: |-\n  x\n  y\nb: |2+\n   x\n\n",
		`({a: "word ".repeat(20).trim()})`:                                     "a: >-\n  " + strings.Repeat("word ", 14) + "word\n  word word word word word\n",
		`var o = {a: 1}; o.self = o; [o, o]`:                                   "- &ref_0\n  a: 1\n  self: *ref_0\n- *ref_0\n",
	} {
		v, err := message.NewRealm().VM().RunString(source)
		require.NoError(t, err)
		text, err := Print(v)
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
}

func TestPrintedTextReadsBack(t *testing.T) {
	realm := message.NewRealm()
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		" ", "\n", ":", "#", "-", "'", `"`, "1", ".", "e", "é", "\t", "\u2028", "null", strings.Repeat("long ", 9),
	}))
	rapid.Check(t, func(t *rapid.T) {
		key, s := strings.Join(pieces.Draw(t, "key"), ""), strings.Join(pieces.Draw(t, "value"), "")
		v := realm.From(map[string]any{key: []any{s, map[string]any{"k": s}}})
		text, err := Print(v)
		require.NoError(t, err)
		back, err := Parse(realm, text)
		require.NoError(t, err, text)
		require.Equal(t, toJSON(t, v), toJSON(t, back), text)
	})
}
