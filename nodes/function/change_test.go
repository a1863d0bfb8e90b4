package function_test

import (
	"testing"

	"duckflow/nodes/internal/nodetest"
)

func TestChange(t *testing.T) {
	rules := func(list string) string { return `"rules":[` + list + `]` }
	replace := func(fields string) string { return rules(`{"t":"change","p":"payload",` + fields + `}`) }
	nodetest.Run(t, "change", []nodetest.Case{
		{Name: "no rules", Fields: rules(""), In: nodetest.Payloads("1"), Want: "1"},
		{Name: "set", Fields: rules(`{"t":"set","p":"payload.a[1]","to":"ROOM","tot":"env"},{"t":"set","p":"payload.b","to":"$count(payload.a)","tot":"jsonata"}`),
			In: []string{"{}"}, Want: `{"a":[null,"hall"],"b":2}`},
		{Name: "an unreadable value skips the rule", Fields: rules(`{"t":"set","p":"payload","to":"a.b.c","tot":"msg"}`), In: nodetest.Payloads("1"), Want: "1"},
		{Name: "a failing expression", Fields: rules(`{"t":"set","p":"payload","to":"$error('no')","tot":"jsonata"}`), In: nodetest.Payloads("1"), Error: "no"},
		{Name: "shared", Fields: rules(`{"t":"set","p":"b","to":"payload","tot":"msg"},{"t":"delete","p":"b.a"}`), In: nodetest.Payloads("{a: 1}"), Want: "{}"},
		{Name: "deep copy", Fields: rules(`{"t":"set","p":"b","to":"payload","tot":"msg","dc":true},{"t":"delete","p":"b.a"}`), In: nodetest.Payloads("{a: 1}"), Want: `{"a":1}`},
		{Name: "move down", Fields: rules(`{"t":"move","p":"payload","to":"payload.v","tot":"msg"}`), In: nodetest.Payloads("1"), Want: `{"v":1}`},
		{Name: "move up", Fields: rules(`{"t":"move","p":"payload.v","to":"payload","tot":"msg"}`), In: nodetest.Payloads("{v: 1}"), Want: "1"},
		{Name: "through context", Fields: rules(`{"t":"move","p":"payload","to":"last[msg.topic]","tot":"flow"},
			{"t":"change","p":"last.a","pt":"flow","from":"1","fromt":"num","to":"one"},{"t":"set","p":"payload","to":"last","tot":"flow","dc":true}`),
			In: []string{"{topic: 'a', payload: 1}", "{topic: 'b', payload: 2}"}, Want: `{"a":"one"} {"a":"one","b":2}`},
		{Name: "text", Fields: replace(`"from":"a.","to":"<$&>"`), In: nodetest.Payloads("'a.ab a.'", "5"), Want: `"<a.>ab <a.>" 5`},
		{Name: "a whole match takes the type", Fields: replace(`"from":"5","fromt":"num","to":"7","tot":"num"`), In: nodetest.Payloads("5", "'5'", "'55'", "6"), Want: `7 7 "77" 6`},
		{Name: "boolean", Fields: replace(`"from":"true","fromt":"bool","to":"on"`), In: nodetest.Payloads("true", "false"), Want: `"on" false`},
		{Name: "regular expression", Fields: replace(`"from":"(?<=x)(\\d)","fromt":"re","to":"[$1]"`), In: nodetest.Payloads("'1x2x3'"), Want: `"1x[2]x[3]"`},
		{Name: "from env", Fields: replace(`"from":"ROOM","fromt":"env","to":"?"`), In: nodetest.Payloads("'the hall'"), Want: `"the ?"`},
		{Name: "from the message", Fields: replace(`"from":"topic","fromt":"msg","to":"?"`), In: []string{"{payload: 'aba', topic: 'a'}"}, Want: `"?b?"`},
		{Name: "invalid expression", Fields: replace(`"from":"(","fromt":"re","to":""`), In: nodetest.Payloads("1"), Error: "rule 1: invalid 'from'"},
		{Name: "old set", Fields: `"action":"replace","property":"payload","to":"msg.topic"`, In: []string{"{topic: 't'}"}, Want: `"t"`},
		{Name: "old change", Fields: `"action":"change","property":"payload","from":".","to":"x","reg":null`, In: nodetest.Payloads("'ab'"), Want: `"xx"`},
	})
}
