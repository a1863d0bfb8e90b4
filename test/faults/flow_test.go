//go:build faults && linux

package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// fields are a saved node, or any other JSON object.
type fields map[string]any

func (f fields) with(key string, value any) fields {
	changed := maps.Clone(f)
	changed[key] = value
	return changed
}

func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// flow is the nodes of one tab. A request whose message fails gets 500, with the error.
type flow []fields

func (f flow) text() string {
	catcher := chain("catch", fields{"type": "catch"},
		function(`if (msg.res) return Object.assign(msg, {statusCode: 500, payload: msg.error.code + " " + msg.error.message})
			node.warn(msg.error.message)`), fields{"type": "http response"})
	nodes := []fields{{"id": "tab", "type": "tab"}}
	for _, n := range slices.Concat(f, catcher) {
		if _, placed := n["z"]; !placed && n["wires"] != nil {
			n = n.with("z", "tab")
		}
		nodes = append(nodes, n)
	}
	return asJSON(nodes)
}

// chain wires nodes in a row, with the ids name0, name1 and so on.
func chain(name string, nodes ...fields) (f flow) {
	for i, n := range nodes {
		wires := [][]string{{}}
		if i+1 < len(nodes) {
			wires[0] = []string{fmt.Sprint(name, i+1)}
		}
		n = n.with("id", fmt.Sprint(name, i)).with("x", 0).with("y", 0)
		if n["wires"] == nil {
			n["wires"] = wires
		}
		f = append(f, n)
	}
	return f
}

// endpoint answers POST /name with what the nodes, from name1 on, make of it.
func endpoint(name string, nodes ...fields) flow {
	in := fields{"type": "http in", "method": "post", "url": "/" + name}
	return chain(name, slices.Concat([]fields{in}, nodes, []fields{{"type": "http response"}})...)
}

func function(code string) fields { return fields{"type": "function", "func": code, "outputs": 1} }

func jsonata(expression string) fields {
	return fields{"type": "change", "rules": []fields{{"t": "set", "p": "payload", "pt": "msg", "to": expression, "tot": "jsonata"}}}
}

func once() fields { return fields{"type": "inject", "once": true, "onceDelay": 0.001} }

func every(seconds float64) fields { return fields{"type": "inject", "repeat": seconds} }

func query(mode, sql string) fields {
	return fields{"type": "duckdb-sql", "mydb": "db", "sqlquery": mode, "sql": sql}
}

func insertReadings() fields {
	return fields{"type": "duckdb insert", "mydb": "db", "table": "readings"}
}

func transform(code string) fields {
	return fields{"type": "duckdb func", "mydb": "db", "duckdbfunc": code + "\nreturn msg"}
}

func export(table, format, file string) fields {
	return fields{"type": "duckdb export", "mydb": "db", "duckdbexport": "export-" + format, "exporttablename": table, "duckdbexportfile": file}
}

// withDatabase adds data.duckdb, as db, and an endpoint for [device.sql].
func withDatabase(parts ...flow) flow {
	return slices.Concat(append(parts, flow{{"id": "db", "type": "duckdb", "db": "data.duckdb"}},
		endpoint("sql", function("msg.sql = msg.payload.sql; return msg"), query("msg.sql-all", "")))...)
}

// ping shows that flows run.
func ping() flow { return endpoint("ping", function(`msg.payload = "pong"; return msg`)) }
