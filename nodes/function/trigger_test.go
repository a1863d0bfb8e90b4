package function_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestTrigger(t *testing.T) {
	twice := []string{"{payload: 'a'}", "100ms", "{payload: 'b'}"}
	nodetest.Run(t, "trigger", []nodetest.Case{
		{Name: "defaults", In: twice, Timed: true, Want: `"1"@0 "0"@250`},
		{Name: "extend", Fields: `"op1type":"nul","op2type":"pay","extend":"true","duration":"1","units":"s"`, In: twice, Timed: true, Want: `"a"@1100`},
		{Name: "latest", Fields: `"op1type":"pay","op2type":"payl","outputs":2`, In: twice, Want: `"a"`, Second: `"b"`},
		{Name: "templates", Fields: `"op1":"{{payload}}!","op2":"{{payload}}?"`, In: twice, Want: `"a!" "a?"`},
		{Name: "old types", Fields: `"op1":"true","op1type":"val","op2":"null","op2type":"val"`, In: twice, Want: "true null"},
		{Name: "until reset", Fields: `"op1type":"pay","duration":"0","reset":"2"`, In: nodetest.Payloads("0", "1", "2", "3"), Want: "0 3"},
		{Name: "repeat", Fields: `"op1type":"pay","duration":"-1","units":"min"`, In: []string{"{payload: 1}", "150s", "{reset: 1}", "1h"}, Timed: true, Want: "1@0 1@60000 1@120000"},
		{Name: "msg.delay", Fields: `"op1type":"nul","overrideDelay":true`, In: []string{"{delay: 7}"}, Timed: true, Want: `"0"@7`},
		{Name: "by topic", Fields: `"op1type":"pay","op2type":"nul","bytopic":"topic","topic":"payload"`, In: nodetest.Payloads("1", "2", "1"), Want: "1 2"},
		{Name: "limit", Fields: `"op1type":"nul","op2type":"nul","bytopic":"topic"`, In: nodetest.Numbered(nodetest.Limit+1, "{topic: 't%d'}"), Error: "too many"},
	})
}
