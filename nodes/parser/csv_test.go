package parser

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
)

// inBothSpecs repeats conversions for the legacy parser and the RFC one.
func inBothSpecs(common string, conversions ...conversion) (both []conversion) {
	for _, spec := range []string{"", "rfc"} {
		for _, c := range conversions {
			c.fields = strings.TrimSuffix(fmt.Sprintf(`"spec":%q,%s,%s`, spec, common, c.fields), ",")
			both = append(both, c)
		}
	}
	return both
}

func TestCSVToObjects(t *testing.T) {
	const clean = `[{"a":1,"b":"x"},{"a":-2.5}]`
	checkConversions(t, "csv", inBothSpecs(`"multi":"mult"`,
		conversion{fields: `"hdrin":true`, msg: `{payload: "a,b\n1,x\n-2.5,\n"}`, payload: clean},
		conversion{fields: `"hdrin":true`, msg: `{payload: '\ufeff\r\n"a","b"\r\n\r\n  \r\n1,"x"\r\n-2.5,\r\n,\r\n'}`, payload: clean},
		conversion{fields: `"hdrin":true,"skip":"2","sep":"\\t"`, msg: `{payload: "title\r\nmore\r\na\tb\r\n1\tx\r\n-2.5"}`, payload: clean},
		conversion{fields: `"temp":"a,,b","sep":"||"`, msg: `{payload: "1||no||x\r-2.5"}`, payload: clean},
		conversion{msg: `{payload: '007,1e3,+1,"a,""b""\n"'}`, payload: `[{"col1":"007","col2":1000,"col3":"+1","col4":"a,\"b\"\n"}]`},
		conversion{
			fields: `"include_null_values":true`, msg: `{payload: '1,,"a""b",2\n3,4,5,"c"' + "\n".repeat(5000) + "6,7,8,9"}`,
			payload: `[{"col1":1,"col2":null,"col3":"a\"b","col4":2},{"col1":3,"col2":4,"col3":5,"col4":"c"},{"col1":6,"col2":7,"col3":8,"col4":9}]`,
		},
		conversion{fields: `"strings":false`, msg: `{payload: "1"}`, payload: `[{"col1":"1"}]`},
		conversion{fields: `"temp":"b,2,1,b"`, msg: `{payload: "w,x,y,z"}`, payload: `[{"1":"y","2":"x","b":"z"}]`},
		conversion{fields: `"include_null_values":true,"include_empty_strings":true`, msg: `{payload: ',"",1'}`, payload: `[{"col1":null,"col2":"","col3":1}]`},
	))
	checkConversions(t, "csv", []conversion{
		{msg: `{payload: 'a"b,c"d,0x1F'}`, payload: `{"col1":"ab,cd","col2":"0x1F"}`},
		{fields: `"spec":"rfc"`, msg: `{payload: 'a"b,"c"d,0x1F'}`, payload: `{"col1":"a\"b","col2":"c\"d","col3":31}`},
		{fields: `"spec":"rfc","hdrin":true`, msg: `{payload: '"a";"b"\n1;2'}`, err: "check that the separator"},
		{fields: `"spec":"rfc","temp":"\"a"`, msg: `{payload: "1"}`, err: "never closed"},
		{fields: `"spec":"rfc"`, msg: `{payload: 1}`, err: "only handles CSV strings"},
	})
}

func TestCSVWarnsOfTheWrongSettings(t *testing.T) {
	for text, want := range map[string]string{`a;b\n1;2`: "the header is one column", `title\na,b\n1,2`: "more cells than the first"} {
		f := start(t, `"type":"csv","spec":"rfc","hdrin":true`)
		f.Send("n", `{payload: "a,b\n1,2,"}`)
		assert.Empty(t, f.Log())
		f.Send("n", `{payload: "`+text+`"}`)
		assert.Equal(t, 1, strings.Count(f.Log(), want))
	}
}

func TestCSVSequences(t *testing.T) {
	lines := []string{
		`{payload: "title\r", parts: {index: 0}}`, `{payload: "a\r", parts: {index: 1}}`,
		`{payload: "1\r", parts: {index: 2}}`, `{payload: "2", parts: {index: 3, count: 4}}`,
	}
	for _, spec := range []string{"", "rfc"} {
		fields := fmt.Sprintf(`"type":"csv","spec":%q,"hdrin":true,"skip":1`, spec)
		f := start(t, fields)
		f.Send("n", lines...)
		f.Send("n", `{_msgid: "m", payload: "title\nb\n3\n4"}`)
		assert.Equal(t, []string{
			`{"payload":{"a":1},"parts":{"index":0,"count":null},"columns":"a"}`,
			`{"payload":{"a":2},"parts":{"index":1,"count":2},"columns":"a","complete":true}`,
			`{"payload":{"b":3},"columns":"b","parts":{"id":"m","index":0,"count":2}}`,
			`{"payload":{"b":4},"columns":"b","parts":{"id":"m","index":1,"count":2}}`,
		}, f.Messages("out"))

		f = start(t, fields+`,"multi":"mult"`)
		f.Send("n", lines...)
		assert.Equal(t, []string{`{"payload":[{"a":1},{"a":2}],"columns":"a"}`}, f.Messages("out"))
	}
}

func TestALargeCSVIsWrittenAgain(t *testing.T) {
	f := flowtest.Start(t, Types(), `[{"id":"n","type":"csv","hdrin":true,"multi":"mult","wires":[["w"]]},
		{"id":"w","type":"csv","sep":";","wires":[["out"]]}]`)
	f.Send("n", `{payload: "a,b,c\n" + '1.50,"x;y",007\n'.repeat(1000)}`)
	assert.Equal(t, []string{`"` + strings.Repeat(`1.5;\"x;y\";007\n`, 1000) + `"`}, f.Payloads("out"))
}

func TestObjectsToCSV(t *testing.T) {
	checkConversions(t, "csv", inBothSpecs(`"ret":"\\n"`,
		conversion{fields: `"hdrout":"all"`, msg: `{payload: [{a: 1, "b,c": 'x"'}, {"b,c": null}]}`, payload: `"a,\"b,c\"\n1,\"x\"\"\"\n,null\n"`},
		conversion{fields: `"temp":"b,,a","sep":";","hdrout":true`, msg: `{payload: {a: [1], b: "x;y"}}`, payload: `"b;;a\n\"x;y\";;[1]\n"`},
		conversion{msg: `{payload: {a: 1, b: 2}, columns: "b,a"}`, payload: `"2,1\n"`},
		conversion{msg: `{payload: {a: "x\ny", b: {}, c: 2}}`, payload: `"\"x\ny\",2\n"`},
		conversion{msg: `{payload: [1, , "a"]}`, payload: `"1,,a\n"`},
		conversion{fields: `"sep":"."`, msg: `{payload: [[1.5, 2], [3]]}`, payload: `"\"1.5\".2\n3\n"`},
		conversion{fields: `"hdrout":"all"`, msg: `{payload: []}`, err: "to take the header from"},
	))
	f := start(t, `"type":"csv","spec":"rfc","hdrout":"once","temp":"a"`)
	f.Send("n", `{payload: {a: 1}}`, `{payload: {a: 2}}`, `{reset: true}`, `{payload: {a: 3}}`)
	assert.Equal(t, []string{`"a\r\n1\r\n"`, `"2\r\n"`, `"a\r\n3\r\n"`}, f.Payloads("out"))
}

// On any text the scanner advances, and what it found survives being written
// and read again, by itself and by encoding/csv.
func FuzzCSVScanner(f *testing.F) {
	for _, seed := range []string{"a,b\r\n1,\n", `"a""b","`, `a"b"",""c`, "\"x\ny\"z,\"\"\r", "é,,,", `"""`} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	texts := func(cells []csvCell) (list []string) {
		for _, cell := range cells {
			list = append(list, cell.text)
		}
		return list
	}
	f.Fuzz(func(t *testing.T, text string, rfc bool) {
		for s := (csvScanner{text: text, separator: ",", rfc: rfc}); s.more(); {
			before := s.at
			cells := append(texts(s.record()), "end")
			require.Greater(t, s.at, before)
			var line []byte
			for _, cell := range cells {
				line = append(new(csvConfig).quote(line, cell, ","), ',')
			}
			again := csvScanner{text: string(line[:len(line)-1]), separator: ",", rfc: rfc}
			require.Equal(t, cells, texts(again.record()))
			if !strings.Contains(again.text, "\r\n") { // which encoding/csv changes
				standard, err := csv.NewReader(strings.NewReader(again.text)).Read()
				require.NoError(t, err)
				require.Equal(t, cells, standard)
			}
		}
	})
}
