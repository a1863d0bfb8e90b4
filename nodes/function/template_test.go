package function_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/internal/nodetest"
)

func TestTemplate(t *testing.T) {
	nodetest.Run(t, "template", []nodetest.Case{
		{Name: "mustache", Fields: `"template":"{{payload}} in the {{env.ROOM}}"`, In: nodetest.Payloads("'<'"), Want: `"&lt; in the hall"`},
		{Name: "plain", Fields: `"template":"{{payload","syntax":"plain"`, In: nodetest.Payloads("1"), Want: `"{{payload"`},
		{Name: "json", Fields: `"template":"[\"{{{payload}}}\"]","output":"json"`, In: nodetest.Payloads(`'a\nb'`), Want: `["a\nb"]`},
		{Name: "bad json", Fields: `"template":"{","output":"json"`, In: nodetest.Payloads("1"), Error: "JSON"},
		{Name: "yaml", Fields: `"template":"a: {{payload}}","output":"yaml","field":"payload"`, In: nodetest.Payloads("1"), Want: `{"a":1}`},
		{Name: "from the message", Fields: `"template":""`, In: []string{"{template: '{{a}}', a: 1}", "{template: '{{a}}!', a: 2}", "{}"}, Want: `"1" "2!" ""`},
		{Name: "bad template", Fields: `"template":""`, In: []string{"{template: '{{#a}}'}"}, Error: "Unclosed section"},
	})
}

func TestTemplateUsesContext(t *testing.T) {
	f := nodetest.Start(t, "template", `"template":"{{global.log}}{{payload}}","field":"log","fieldType":"global","wires":[["show"]]`,
		`{"id":"show","type":"template","template":"{{global[any].log}}","wires":[["out0"]]}`)
	f.Send("n", "{payload: 'a'}")
	f.Send("n", "{payload: 'b'}")
	assert.Equal(t, []string{`"a"`, `"ab"`}, f.Payloads("out0"))
}
