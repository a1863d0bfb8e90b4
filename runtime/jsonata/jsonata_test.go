package jsonata_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/js"
	"duckflow/runtime/jsonata"
	"duckflow/runtime/message"
)

const sample = `{
	name: "héllo 😀", n: 4, one: [7], empty: [], nest: [[1, 2], [3]], o: {z: 1, a: 2},
	rows: [{id: 1, k: "a", v: 3}, {id: 2, k: "b", v: 1}, {id: 3, k: "a", v: 3}],
	buffer: Buffer.from("hi"), date: new Date(5), big: 9007199254740993n,
	twice: x => x * 2, pass: (f, x) => f(x), broken() { throw new Error("no") },
}`

func clock() time.Time { return time.UnixMilli(1718454896789) }

func newRealm(t testing.TB, source string) (*message.Realm, message.Value) {
	realm := message.NewRealm()
	t.Cleanup(js.New(realm, clock, js.Limits{}).Close)
	input, err := realm.VM().RunString("(" + source + ")")
	require.NoError(t, err)
	return realm, input
}

// outcome is the result as JSON, "" for nothing, or the error's code.
func outcome(source string, options jsonata.Options, input message.Value) string {
	result := message.Undefined
	e, err := jsonata.Compile(source, options)
	if err == nil {
		result, err = e.Evaluate(input)
	}
	if coded, ok := errors.AsType[*jsonata.Error](err); ok {
		return coded.Code()
	} else if err != nil {
		return err.Error()
	}
	text, err := message.ToJSON(result)
	if err != nil {
		return err.Error()
	}
	return text
}

// examples pairs an expression with its outcome on sample, a line each.
const examples = `
o.a + n * 2 - 7 % 4                          → 7
"a" & n & o & nope                           → "a4{\"z\":1,\"a\":2}"
[n > 3 and "a" < "b", n in [1..3], o = {"a":2,"z":1}, nope != 1] → [true,false,true,false]
[nope ?? 1, 0 ?? 2, 0 ?: 3, n ? "y" : "n"]   → [1,0,3,"y"]
nope.deeper                                  →
rows.id                                      → [1,2,3]
rows[k = "b"].id                             → 2
rows[k = "b"].id[]                           → [2]
[rows[-1].id, rows[$$.n - 3].id, rows[[0, 2]].id] → [3,2,1,3]
[one, empty, nest]                           → [7,[1,2],[3]]
one                                          → [7]
nest[0]                                      → [1,2]
rows.[id, v]                                 → [[1,3],[2,1],[3,3]]
o.*                                          → [1,2]
rows.**.id                                   → [1,2,3]
rows{k: $sum(v)}                             → {"a":6,"b":1}
{"z": 1, "a": nope, "b": 2, "1": 3}          → {"1":3,"z":1,"b":2}
rows^(>v, >id).id                            → [3,1,2]
rows^(v)#$i.($i & k)                         → ["0b","1a","2a"]
rows@$p.rows@$q[$p.id < $q.id].($p.id & $q.id) → ["12","13","23"]
rows.k.%.id                                  → [1,2,3]
[(o ~> |$|{"n": 3}, "z"|), o]                → [{"a":2,"n":3},{"z":1,"a":2}]
($f := function($n){$n < 2 ? 1 : $n * $f($n - 1)}; $f(5)) → 120
($f := function($n){$n = 0 ? "done" : $f($n - 1)}; $f(100000)) → "done"
($trim ~> $uppercase ~> $pad(?, -3, "."))(" a ") → "..A"
{"f": function($x){$x + 1}}.f(1)             → 2
function($a)<a<n>>{$a}(1)                    → [1]
name.$length() /* by character */            → 7
[$substring(name, -3, 1), $substringAfter(name, " "), $uppercase("ß")] → ["o","😀","SS"]
$match(name & "ab", /a(x)?(b)/)              → {"match":"ab","index":8,"groups":[null,"b"]}
[$replace("abc", /(B)/i, "[$1$$]"), $replace("a.a.", ".", "$0", 1)] → ["a[b$]c","a$0a."]
[$split("a1b22c", /\d+/), $join(["x", "y"], "-"), $contains("a/b", /[/]/)] → ["a","b","c","x-y",true]
[$base64encode("é"), $base64decode("6Q"), $encodeUrlComponent("a é")] → ["6Q==","é","a%20%C3%A9"]
$string({"a": 0.1 + 0.2, "f": $sum})         → "{\"a\":0.3,\"f\":\"\"}"
[$number("0x1F"), $round(2.675, 2), $round(2.5), $power(10, -5), $formatBase(255, 16)] → [31,2.68,2,0.00001,"ff"]
[$formatNumber(-1234.5, "#,##0.00;(#,##0.00)"), $formatNumber(0.01234, "0.0e0"), $formatNumber(0.5, "0%")] → ["(1,234.50)","1.2e-2","50%"]
["w;o", "I", "a", "#,##0"].$formatInteger(1921, $) → ["one thousand, nine hundred and twenty-first","MCMXXI","buw","1,921"]
[$parseInteger("two hundred and six", "w"), $parseInteger("XIV", "I")] → [206,14]
[$now(), $millis()]                          → ["2024-06-15T12:34:56.789Z",1718454896789]
$fromMillis(0, "[FNn] [D1o] [MNn,*-3] [Y] [h]:[m] [PN] [Z]", "-0530") → "Wednesday 31st Dec 1969 6:30 PM -05:30"
[$toMillis("1970-01-02"), $toMillis("19700101 01:00 -00:30", "[Y0001][M01][D01] [H]:[m] [Z]")] → [86400000,5400000]
[$sort(["b", "a"]), $sort([1, 3, 2], function($a, $b){$a < $b}), $reverse([1, 2])] → ["a","b",3,2,1,2,1]
$distinct([1, "1", 1, {"a": [1], "b": 2}, {"b": 2, "a": [1]}]) → [1,"1",{"a":[1],"b":2}]
$sort($shuffle([1..4])) ~> $zip(["a", "b"])  → [[1,"a"],[2,"b"]]
$filter([1..4], function($v, $i){$i > 1}) ~> $map($string) ~> $reduce(function($a, $b){$a & $b}) → "34"
[$keys(o), $spread(o), $merge([o, {"z": 0}]), $sift(o, function($v){$v > 1}), $each(o, function($v, $k){$k & $v})] → ["z","a",{"z":1},{"a":2},{"z":0,"a":2},{"a":2},"z1","a2"]
[$max(rows.v), $min(rows.v), $average(one), $count(nope), $eval("o.a")] → [3,1,7,0,2]
[buffer.toString("hex"), buffer.length, $type(buffer), $string(buffer)] → ["6869",2,"object","{\"type\":\"Buffer\",\"data\":[104,105]}"]
[date.getTime(), $string(date), $clone($).date.getTime()] → [5,"\"1970-01-01T00:00:00.005Z\"",5]
[$string(big), $number(big), big = big]      → ["9007199254740993",9007199254740992,true]
[twice(2), $map([1, 2], twice), pass(function($x){$x + 1}, 1), o.hasOwnProperty("a")] → [4,2,4,2,true]
[o.constructor, o.__proto__, o.toString, $lookup(buffer, "constructor")] → []
{"__proto__": {"x": 1}}.x                    →
($a := $append([1, 2], 3); [[$append($a, 4)], [$append($a, 5)], [$a]]) → [[1,2,3,4],[1,2,3,5],[1,2,3]]
($s := $pad("", 300) & "a"; [$s & "b", $s & "c" & $s, $s].$trim()) → ["ab","ac a","a"]
$number("1.")                                → D3030
$string([{"é": "é"}])                        → "[{\"é\":\"é\"}]"
$string({"a": [], "b": [{"d": date}]}, true) → "{\n  \"a\": [],\n  \"b\": [\n    {\n      \"d\": \"1970-01-01T00:00:00.005Z\"\n    }\n  ]\n}"
broken()                                     → Error: no
big + 1                                      → T2001
"a" < 1                                      → T2009
$sum(["1"])                                  → T0412
$length(1)                                   → T0410
sum([1])                                     → T1005
$nope()                                      → T1006
$error("x")                                  → D3137
$single(rows)                                → D3138
$formatNumber(1, "0.0.0")                    → D3081
$fromMillis(0, "[H]", "Europe/Paris")        → D3134
$split("ab", /x*/)                           → D1004
{"a": 1, "a": 2}                             → D1009
(1 +                                         → S0203
"open                                        → S0101
%                                            → S0217
/(?<=/                                       → S0302
/*a/                                         → S0106
/+/                                          → S0303
`

func eachExample(visit func(source, want string)) {
	for line := range strings.Lines(strings.TrimSpace(examples)) {
		source, want, _ := strings.Cut(line, "→")
		visit(strings.TrimSpace(source), strings.TrimSpace(want))
	}
}

func TestExamples(t *testing.T) {
	realm, input := newRealm(t, sample)
	eachExample(func(source, want string) {
		assert.Equal(t, want, outcome(source, jsonata.Options{Realm: realm, Now: clock}, input), source)
	})
}

func TestTheResultIsPartOfTheInput(t *testing.T) {
	realm, input := newRealm(t, sample)
	e, err := jsonata.Compile("rows", jsonata.Options{Realm: realm})
	require.NoError(t, err)
	result, err := e.Evaluate(input)
	require.NoError(t, err)
	assert.Same(t, message.Get(input.(*message.Object), "rows"), result)
}

func TestRowsAreObjects(t *testing.T) {
	realm := message.NewRealm()
	row := realm.NewRow(message.NewColumns([]string{"b", "a"}), []message.Value{message.Int(1), message.Number(0.1 + 0.2)})
	assert.Equal(t, `[1,"b","a",true,{"b":2},1]`,
		outcome(`[b, $keys($), $ = {"a": a, "b": 1}, ($ ~> |$|{"b": 2}, "a"|), b]`, jsonata.Options{Realm: realm}, row))
}

func TestManyObjectsKeepTheirOwnKeys(t *testing.T) {
	assert.Equal(t, `[{"in":{"n":199},"odd":true},{"in":{"n":200}},{"1":2,"b":1}]`,
		outcome(`[([1..200].{"in": {"n": $}, "odd": $ % 2 = 1 ? true})[[-2, -1]], {"b": 1, "1": 2}]`,
			jsonata.Options{Realm: message.NewRealm()}, message.Undefined))
}

func TestBindingsLastOneEvaluation(t *testing.T) {
	e, err := jsonata.Compile("$A := ($A ?? 0) + $I", jsonata.Options{Realm: message.NewRealm()})
	require.NoError(t, err)
	for range 2 {
		result, err := e.Evaluate(message.Undefined, jsonata.Binding{Name: "I", Value: message.Int(2)})
		require.NoError(t, err)
		assert.Equal(t, "2", result.String())
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	_, err := jsonata.Compile(`"é" & (1 2)`, jsonata.Options{})
	assert.EqualError(t, err, `expected ")" but found "2", at character 10`)
	e, err := jsonata.Compile(`$round("1.5")`, jsonata.Options{})
	require.NoError(t, err)
	_, err = e.Evaluate(message.Undefined)
	assert.EqualError(t, err, `argument 1 of $round cannot be "1.5"`)
}
