package message

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// asRecord puts text where the parser makes rows of objects.
func asRecord(text string) string { return `[{"v":` + text + `}]` + strings.Repeat(" ", LargeText) }

func FuzzJSONAgreesWithGoja(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `null`, `tru`, `-`, `-0`, `-0.0`, `-0.5`, `01`, `1.`, `1.50`, `1e400`, `1E-7`, `0.0000001`, `0.000001`, `123456789012345678`,
		`"a\n\u00e9\ud83d\ude00\/"`, `"\x"`, `"\u12"`, "\"\t\"", `"\`, `"é"`, `[1,]`, `[,1]`, `[1 2]`, `{"a":1,}`, `{"a"}`, `{a:1}`,
		`{"b":1,"2":2,"a":3,"1":4}`, `{"a":1,"b":2,"a":3}`, `{"__proto__":{"x":1}}`, `{"toJSON":1}`, `{"":{}}`,
		`[{"a":[{"b":null,"c":true}],"d":"x"},{"a":[],"d":-1.25},{}]`, "[1]\x00",
	} {
		f.Add(seed)
	}
	realm := NewRealm()
	reference := realm.VM().Get("JSON").ToObject(realm.VM())
	f.Fuzz(func(t *testing.T, fragment string) {
		if !utf8.ValidString(fragment) {
			t.Skip("a JavaScript string cannot hold these bytes")
		}
		for _, text := range []string{fragment, asRecord(fragment)} {
			got, err := realm.ParseJSON(text)
			want, refused := realm.Invoke(reference, "parse", String(text))
			if refused != nil && strings.Contains(refused.Error(), "cannot unmarshal number") {
				continue // goja refuses 1e400, which is Infinity
			}
			require.Equal(t, refused != nil, err != nil, "%v, %v", refused, err)
			if err != nil {
				continue
			}
			require.True(t, Equal(want, got))
			for _, indent := range []string{"", "  "} {
				wantText, err := realm.Invoke(reference, "stringify", want, Null, String(indent))
				require.NoError(t, err)
				gotText, err := JSONFormat{Indent: indent}.Text(got)
				require.NoError(t, err)
				require.Equal(t, wantText.String(), gotText)
			}
		}
	})
}

func TestNumbersKeepTheirJSONText(t *testing.T) {
	realm := NewRealm()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?(0|[1-9]\d{0,17})(\.0{0,7}\d{1,4})?(e-?\d)?`).Draw(t, "number")
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(want), math.Float64bits(ParseDecimal(text)))
		require.Equal(t, Number(want).String(), string(AppendNumber(nil, want)))
		record, err := realm.ParseJSON(asRecord(text))
		require.NoError(t, err)
		printed, err := ToJSON(record)
		require.NoError(t, err)
		require.Equal(t, `[{"v":`+Number(want).String()+`}]`, printed)
	})
}

func TestParsedRecordsCanBeChanged(t *testing.T) {
	realm := NewRealm()
	list, err := realm.ParseJSON(`[{"a":1,"b":{"c":2},"d":"x"},{"a":3,"b":4,"d":5}]` + strings.Repeat(" ", LargeText))
	require.NoError(t, err)
	require.NoError(t, realm.VM().Set("list", realm.Clone(list)))
	changed, err := realm.VM().RunString(`list[0].a++; list[0].b.c = 9; list[0].e = 0; delete list[1].b; list`)
	require.NoError(t, err)
	for want, v := range map[string]Value{
		`[{"a":2,"b":{"c":9},"d":"x","e":0},{"a":3,"d":5}]`: changed,
		`[{"a":1,"b":{"c":2},"d":"x"},{"a":3,"b":4,"d":5}]`: list,
	} {
		got, err := ToJSON(v)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestRecordsWithTheSameKeysMayPrintDifferently(t *testing.T) {
	realm := NewRealm()
	list, err := realm.ParseJSON(`[{"a":1},{"a":2},{"a":3},{"a":4},{"a":5}]` + strings.Repeat(" ", LargeText))
	require.NoError(t, err)
	require.NoError(t, realm.VM().Set("list", list))
	_, err = realm.VM().RunString(`Object.setPrototypeOf(list[2], {toJSON: () => "own"}); list[3].a = undefined; list[4].a = [list[0]]`)
	require.NoError(t, err)
	got, err := ToJSON(list)
	require.NoError(t, err)
	assert.Equal(t, `[{"a":1},{"a":2},"own",{},{"a":[{"a":1}]}]`, got)
}

func TestParseExactJSON(t *testing.T) {
	for _, text := range []string{`[{"v":9007199254740993}]`, asRecord("9007199254740993")} {
		v, err := NewRealm().ParseExactJSON(text)
		require.NoError(t, err)
		n, ok := AsBigInt(Member(At(v.(*Object), 0), "v"))
		require.True(t, ok)
		assert.Equal(t, "9007199254740993", n.String())
	}
}

func TestParseJSONErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"é":x}`:                        `Unexpected token 'x' in JSON at position 5`,
		`[1,`:                            "Unexpected end of JSON input",
		strings.Repeat("[", 100_000):     "10000 levels",
		strings.Repeat(`[{"a":`, 50_000): "10000 levels",
	} {
		_, err := NewRealm().ParseJSON(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrintJSON(t *testing.T) {
	for source, want := range map[string][2]string{
		`[undefined, NaN, () => 1, {a: undefined}]`:              {`[null,null,null,{}]`},
		`[new Number(1), new String("a"), new Boolean(false)]`:   {`[1,"a",false]`},
		`({k: {toJSON: key => key}, l: [{toJSON: key => key}]})`: {`{"k":"k","l":["0"]}`},
		`[new Date(0), new Date(NaN), 2n ** 64n]`:                {`["1970-01-01T00:00:00.000Z",null,18446744073709551616]`},
		`[new Set([1]), /a/g, new Error("e")]`:                   {`[{},{},{}]`, `[[1],"/a/g",{"name":"Error","message":"e"}]`},
		`var o = {}; o.o = o; o`:                                 {ErrCircular.Error(), `{"o":"[Circular]"}`},
		`var a = []; for (let i = 0; i < 1e4; i++) a = [a]; a`:   {ErrTooDeep.Error()},
	} {
		v, err := NewRealm().VM().RunString(source)
		require.NoError(t, err)
		for i, format := range []JSONFormat{{}, {Lenient: true}} {
			got, err := format.Text(v)
			if err != nil {
				got = err.Error()
			}
			if want[i] != "" {
				assert.Equal(t, want[i], got, source)
			}
		}
	}
}

func TestLongListsPrintAsGojaPrintsThem(t *testing.T) {
	r := NewRealm()
	run := func(code string) Value {
		v, err := r.VM().RunString("(" + code + ")")
		require.NoError(t, err)
		return v
	}
	text := run(`JSON.stringify(Array.from({length: 4200}, (_, i) => ({id: i, name: "né\n" + i})))`).String()
	for _, odd := range []string{`1`, `undefined`, `{id: 1}`, `{id: [1], name: 1}`, `{id: undefined, name: 1}`, `{toJSON: () => (list.length = 3000)}`} {
		for _, at := range []int{0, 2, 2101, 4199} {
			fresh := func() Value {
				list, _ := r.ParseJSON(text)
				SetAt(list.(*Object), at, r.Clone(run(odd)))
				Set(At(list.(*Object), 4000).(*Object), "id", Number(0.5))
				require.NoError(t, r.VM().Set("list", list))
				return list
			}
			got, err := ToJSON(fresh())
			require.NoError(t, err)
			fresh()
			require.True(t, got == run("JSON.stringify(list)").String(), "%s at %d", odd, at)
		}
	}
}
