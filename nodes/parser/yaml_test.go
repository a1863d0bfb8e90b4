package parser

import "testing"

func TestYAML(t *testing.T) {
	checkConversions(t, "yaml", []conversion{
		{msg: `{payload: "b: [1]\na: x"}`, payload: `{"b":[1],"a":"x"}`},
		{fields: `"property":"payload.v"`, msg: `{payload: {v: {a: [1]}}}`, payload: `{"v":"a:\n  - 1\n"}`},
		{msg: `{payload: "a: 1\na: 2"}`, err: "duplicated mapping key"},
		{msg: `{payload: {f() {}}}`, err: "Failed to convert payload: this function has no YAML form"},
		{msg: `{payload: 1}`, err: "Ignored unsupported payload type"},
	})
}
