package parser

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

const page = `{payload: '<div n=1> <a title=t href="/x?a&b">é</a><br><script>1</script> </div><table><tr><td>a<td>b<tr><td>c<td>B</table>'}`

func TestHTML(t *testing.T) {
	checkConversions(t, "html", []conversion{
		{fields: `"tag":"div"`, msg: page, payload: `["<a title=\"t\" href=\"/x?a&amp;b\">&#xE9;</a><br/><script>1</script>"]`},
		{fields: `"tag":"div","ret":"text"`, msg: page, payload: `[" é "]`},
		{fields: `"tag":"a","ret":"attr"`, msg: page, payload: `[{"title":"t","href":"/x?a&b"}]`},
		{fields: `"tag":"div","ret":"compl","chr":"c"`, msg: page, payload: `[{"c":"<a title=\"t\" href=\"/x?a&amp;b\">é</a><br><script>1</script>","n":"1"}]`},
		{fields: `"property":"page","outproperty":"payload"`, msg: `{page: "<p>x", select: "p"}`, payload: `["x"]`},
		{fields: `"tag":"p["`, msg: page, err: "is not valid"},
		{fields: `"tag":"p"`, msg: `{payload: null}`, err: "expected HTML"},
		{fields: `"tag":"p"`, msg: `{payload: "<div>".repeat(1e5)}`, err: "512"},
	})
}

func TestHTMLSelectors(t *testing.T) {
	var conversions []conversion
	for selector, want := range map[string]string{
		"td:eq(1)": `["b"]`, "tr:last > td:first": `["c"]`, "td:odd, a": `["é","b","B"]`, "td:gt(2)": `["B"]`, "tr :first": `["a"]`,
		"td:contains(B)": `["B"]`, "[n=1] a[href^=/x]": `["é"]`, ":is(a, td:last-child)": `["é","b","B"]`,
		"tbody:has(> tr > td) td:nth-child(1)": `["a","c"]`, "table:has(> td)": `[]`, "": `[]`,
	} {
		conversions = append(conversions, conversion{fields: `"ret":"text","tag":` + strconv.Quote(selector), msg: page, payload: want})
	}
	checkConversions(t, "html", conversions)
}

func TestHTMLAsSeveralMessages(t *testing.T) {
	f := start(t, `"type":"html","tag":"p","as":"multi"`)
	f.Send("n", `{_msgid: "m", payload: "<p>a<p>b"}`)
	assert.Equal(t, []string{
		`{"payload":"a","parts":{"id":"m","index":0,"count":2,"type":"string","ch":""}}`,
		`{"payload":"b","parts":{"id":"m","index":1,"count":2,"type":"string","ch":""}}`,
	}, f.Messages("out"))
}
