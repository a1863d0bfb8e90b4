package mustache_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
	"duckflow/runtime/mustache"
)

const view = `({
	name: "a<b>/'c'", time: 1700000000000, zero: 0, nothing: null, yes: true, empty: [], list: [1, 2], text: "x\ny",
	rows: [{id: 1}, {id: 2, name: "own"}], deep: {er: {est: 7}},
	twice() { return this.time * 2 },
	bold() { return (text, render) => "<b>" + render(text) + "</b>" },
})`

var renderings = map[string]string{
	"{{name}}":                                        "a&lt;b&gt;&#x2F;&#39;c&#39;",
	"{{{ name }}}{{& name}}":                          "a<b>/'c'a<b>/'c'",
	"{{time}} {{zero}} {{yes}}":                       "1700000000000 0 true",
	"[{{nothing}}{{absent}}{{absent.x}}{{> p}}]":      "[]",
	"{{list}} {{list.1}} {{deep}}":                    "1,2 2 [object Object]",
	"{{deep.er.est}} {{text.length}} {{list.length}}": "7 3 2",
	"{{#list}}{{.}};{{/list}}":                        "1;2;",
	"{{#rows}}{{id}}={{{name}}} {{/rows}}":            "1=a<b>/'c' 2=own ",
	"{{#deep}}{{#er}}{{est}}{{/er}}{{/deep}}":         "7",
	"{{#zero}}a{{/zero}}{{#empty}}b{{/empty}}":        "",
	"{{^zero}}a{{/zero}}{{^empty}}b{{/empty}}":        "ab",
	"{{#text}}{{length}}{{/text}}":                    "",
	"a\n  {{#yes}}  \r\nb\n{{! note }}\n {{/yes}}":    "a\nb\n",
	" {{absent}}\n":                                   " \n",
	"{{=<% %>=}}<% zero %>{{zero}}<%={{ }}=%>{{yes}}": "0{{zero}}true",
	"{{twice}} {{#bold}}{{zero}}{{/bold}}":            "3400000000000 <b>0</b>",
}

func render(t testing.TB, source string, options mustache.Options) (string, error) {
	t.Helper()
	template, err := mustache.Parse(source)
	if err != nil {
		return "", err
	}
	realm := message.NewRealm()
	v, err := realm.VM().RunString(view)
	require.NoError(t, err)
	return template.Render(realm, v, options)
}

func TestRender(t *testing.T) {
	for source, want := range renderings {
		got, err := render(t, source, mustache.Options{})
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestOptions(t *testing.T) {
	got, err := render(t, "{{text}} {{env.X}} {{nothing}}", mustache.Options{
		EscapeControls: true,
		Missing:        func(name string) (message.Value, error) { return message.String(name + "?"), nil },
	})
	require.NoError(t, err)
	assert.Equal(t, `x\ny env.X? `, got)
}

func TestErrorsNameTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"a\n{{b":                        "Unclosed tag on line 2",
		"{{{b}}":                        "Unclosed tag",
		"{{#a}}":                        `Unclosed section "a"`,
		"{{#a}}{{/b}}":                  `Unclosed section "a"`,
		"{{/a}}":                        `Unopened section "a"`,
		"{{=a=}}":                       "needs two",
		strings.Repeat("{{#a}}", 10000): "nested more than 1000",
		strings.Repeat("{{#list}}", 9) + strings.Repeat("x", 1<<20) + strings.Repeat("{{/list}}", 9): "longer than 256 MiB",
	} {
		_, err := render(t, source, mustache.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRender(f *testing.F) {
	for source := range renderings {
		f.Add(source)
	}
	realm := message.NewRealm()
	v, err := realm.VM().RunString(view)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, source string) {
		template, err := mustache.Parse(source)
		if err != nil {
			require.Contains(t, source, "{{")
			return
		}
		var got string
		err = realm.Try(func() (err error) {
			got, err = template.Render(realm, v, mustache.Options{})
			return err
		})
		if !strings.Contains(source, "{{") {
			require.NoError(t, err)
			require.Equal(t, source, got)
		}
	})
}
