package duckdb_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/function"
	"duckflow/nodes/sequence"
	"duckflow/runtime/engine/flowtest"
)

type fields = map[string]any

// rig is a flow around the nodes under test. They use the database "db" and,
// unless they have wires, send to "out".
type rig struct {
	*flowtest.Flow
	t *testing.T
}

func flowOf(t *testing.T, nodes ...fields) string {
	all := []fields{
		{"id": "ask", "type": "duckdb-sql", "sqlquery": "msg.sql-all", "wires": [][]string{{"out-rows"}}},
		{"id": "catch", "type": "catch", "wires": [][]string{{"describe"}}},
		{"id": "describe", "type": "function", "func": "return {payload: msg.error.message}", "wires": [][]string{{"out-errors"}}},
	}
	if !slices.ContainsFunc(nodes, func(n fields) bool { return n["id"] == "db" }) {
		all = append(all, fields{"id": "db", "type": "duckdb"})
	}
	all = append(all, nodes...)
	for i, n := range all {
		if n["type"] != "duckdb" {
			all[i] = fields{"z": "tab", "mydb": "db", "wires": [][]string{{"out"}}}
			maps.Copy(all[i], n)
		}
	}
	text, err := json.Marshal(append(all, fields{"id": "tab", "type": "tab"}))
	require.NoError(t, err)
	return string(text)
}

func startRig(t *testing.T, nodes ...fields) rig {
	t.Helper()
	types := slices.Concat(common.Types(), function.Types(), sequence.Types(), duckdb.Types())
	return rig{flowtest.Start(t, types, flowOf(t, nodes...)), t}
}

func sqlNode(id, mode, sql string) fields {
	return fields{"id": id, "type": "duckdb-sql", "sqlquery": mode, "sql": sql}
}

func funcNode(code string) fields {
	return fields{"id": "func", "type": "duckdb func", "duckdbfunc": code}
}

func with(n fields, more fields) fields {
	n = maps.Clone(n)
	maps.Copy(n, more)
	return n
}

func wired(n fields, to ...string) fields { return with(n, fields{"wires": [][]string{to}}) }

func sqlMessage(sql string) string {
	text, _ := json.Marshal(sql)
	return fmt.Sprintf("{sql: %s}", text)
}

// rows runs SQL on the flow's session and returns the result as JSON.
func (r rig) rows(sql string) string {
	r.t.Helper()
	r.Send("ask", sqlMessage(sql))
	require.Empty(r.t, r.errors())
	return strings.Join(r.Payloads("out-rows"), "")
}

// errors returns the messages of the errors caught since it was last called.
func (r rig) errors() (texts []string) {
	for _, payload := range r.Payloads("out-errors") {
		var text string
		require.NoError(r.t, json.Unmarshal([]byte(payload), &text))
		texts = append(texts, text)
	}
	return texts
}

// failure returns the one error caught.
func (r rig) failure() string {
	r.t.Helper()
	texts := r.errors()
	require.Len(r.t, texts, 1)
	return texts[0]
}

// run sends messages and returns the payloads that come out, with no error.
func (r rig) run(id string, msgs ...string) []string {
	r.t.Helper()
	r.Send(id, msgs...)
	require.Empty(r.t, r.errors())
	return r.Payloads("out")
}

func (r rig) fill(id string) string {
	statuses := r.Statuses(id)
	return statuses[len(statuses)-1].Fill
}
