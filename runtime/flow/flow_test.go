package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"duckflow/runtime/flow"
)

// wiring describes each node as ID[wires]@FLOW.
func wiring(t *testing.T, file string) string {
	graph, err := flow.Parse([]byte(file))
	require.NoError(t, err)
	var nodes []string
	for _, n := range graph.Nodes {
		nodes = append(nodes, fmt.Sprintf("%s%v@%s", n.ID, n.Wires, n.Scope.Flow().ID))
	}
	return strings.Join(nodes, " ")
}

const subflows = `[
	{"id":"in","type":"subflow","in":[{"wires":[{"id":"a"},{"id":"gone"}]}],"status":{"wires":[{"id":"a","port":0}]},
	 "out":[{"wires":[{"id":"a","port":"1"}]},{"wires":[{"id":"in","port":0}]}]},
	{"id":"a","z":"in","type":"x","wires":[["end"]]},
	{"id":"on","type":"subflow","in":[{"wires":[{"id":"j"}]}],"out":[{"wires":[{"id":"j","port":0},{"id":"j","port":1}]}]},
	{"id":"j","z":"on","type":"subflow:in","wires":[[],[]]},
	{"id":"i","z":"t","type":"subflow:on","wires":[["end"]]}]`

func TestLayouts(t *testing.T) {
	const one = `{"id":"a","type":"x","z":"t","wires":[["gone"]]}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one)
	for file, want := range map[string]string{
		`[` + one + `]`:                     "a[[gone]]@t",
		one:                                 "a[[gone]]@t",
		`{"rev":"1","flows":[` + one + `]}`: "a[[gone]]@t",
		"\ufeff[\r\n" + one + "\r\n]":       "a[[gone]]@t",
		utf16:                               "a[[gone]]@t",
		`[]`:                                "",
		`[{"id":1,"type":"x","z":0,"wires":[[2],null]},{"id":"c","type":"x"},{"id":"n","type":"x","x":1}]`: "1[[2] []]@0 c[]@global n[]@",
		`[{"id":"t","type":"tab","disabled":true},` + one + `,{"id":"b","type":"x","d":true}]`:             "",
		`[{"id":"a","type":"old"},` + one + `]`:                                                            "a[[gone]]@t",
		`[{"id":"g","type":"group","z":"t","g":"g"},{"id":"a","type":"x","z":"t","g":"g"}]`:                "a[]@t",
		`[{"id":"i","type":"subflow:missing","wires":[["b"]]}]`:                                            "i[[b]]@",

		subflows: "i[[i-j]]@t i-j[[i-j-a end]]@i i-j-a[[i-j:status] [end]]@i-j i-j:status[]@i-j",
	} {
		assert.Equal(t, want, wiring(t, file), file)
	}
}

func TestHasKnowsDisabledNodesAndInstances(t *testing.T) {
	graph, err := flow.Parse([]byte(strings.Replace(subflows, `"id":"i",`, `"id":"i","d":true,`, 1)))
	require.NoError(t, err)
	assert.Empty(t, graph.Nodes)
	for id, want := range map[string]bool{"t": true, "i": true, "i-j-a": true, "k-j": false, "end": false} {
		assert.Equal(t, want, graph.Has(id), id)
	}
}

// tower is subflows that each hold width instances of the next.
func tower(height, width int) string {
	entries := []string{`{"id":"top","type":"subflow:s0","wires":[]}`}
	for level := range height {
		entries = append(entries, fmt.Sprintf(`{"id":"s%d","type":"subflow","name":"Level %[1]d"}`, level))
		for i := range width {
			entries = append(entries, fmt.Sprintf(`{"id":"n%d.%d","z":"s%[1]d","type":"subflow:s%[3]d"}`, level, i, level+1))
		}
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"[\n  {\"id\": }]", "line 2, column 10"},
		{"", "line 1, column 1"},
		{`"text"`, "a flow is a JSON array"},
		{`[{"id":"a","type":"x"},3]`, "entry 2 is not a node"},
		{strings.Repeat("[", 100_000), "exceeded max depth"},
		{strings.Replace(tower(2, 1), "subflow:s2", "subflow:s0", 1), `the subflow "Level 0" contains itself`},
		{tower(40, 2), `the subflow "Level 0" expands the flow past the limit of 100000 nodes`},
		{strings.Replace(subflows, "[", `[{"id":"i-j","type":"x"},`, 1), `"i-j" belongs to two nodes`},
		{tower(200, 1), "nested more than 100 levels"},
	} {
		_, err := flow.Parse([]byte(c.file))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestDecodeTakesWhatTheEditorSaves(t *testing.T) {
	type settings struct {
		Port, Kept int
		Rate       float64
		On         bool
		Text       string
	}
	got := settings{Kept: 7}
	require.NoError(t, flow.Decode(map[string]any{"Port": " 010", "Kept": "", "Rate": "0.5", "On": "true", "Text": 12.0, "text": "no"}, &got))
	assert.Equal(t, settings{Port: 10, Kept: 7, Rate: 0.5, On: true, Text: "12"}, got)
	assert.Regexp(t, `^'Port' .*; 'Rate' .*$`, flow.Decode(map[string]any{"Port": "many", "Rate": "fast"}, &got).Error())
}

func TestAnotherEncodingIsRefused(t *testing.T) {
	_, err := flow.Parse([]byte("[\n{\"id\":\"caf\xe9\",\"type\":\"x\"}]"))
	if want := "line 2, column 11: this is not UTF-8"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(subflows)
	f.Add(tower(3, 2))
	f.Add(`[{"id":"g","type":"group","g":"h"},{"id":"h","type":"group","g":"g","env":[{"name":"A"}]},{"id":"a","type":"link out","g":"g","x":1,"links":["a"]}]`)
	f.Fuzz(func(t *testing.T, file string) {
		graph, err := flow.Parse([]byte(file))
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, n := range graph.Nodes {
			require.False(t, seen[n.ID], "two nodes are %q", n.ID)
			seen[n.ID] = true
			outermost := n.Scope
			for range 200 {
				if outermost.Parent != nil {
					outermost = outermost.Parent
				}
			}
			require.Same(t, graph.Global, outermost)
		}
	})
}
