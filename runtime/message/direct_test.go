package message

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// The shortcuts of package direct must agree with goja on each of these.
var awkwardObjects = []string{
	`({})`,
	`({a: 1, b: {c: [1, {d: 2}]}, e: "é😀", f: undefined, g: 1, h: 2, i: 3, j: 4, k: 5})`,
	`({b: 1, 2: 1, a: 1, 1: 1})`,
	`(o => (Object.keys(o), o[0] = 1, o))({b: 1, 2: 1})`,
	`({é: 1, "": 2, "1x": 3})`,
	`({a: 1, get b() { return {c: this.a} }, set x(v) { this.a = v }})`,
	`({get a() { delete this.b; return 1 }, b: 2, c: 3})`,
	`Object.defineProperty({b: 1}, "a", {value: 2})`,
	`Object.freeze({a: 1})`,
	`Object.preventExtensions({a: 1})`,
	`Object.assign(Object.create(null), {a: 1})`,
	`new (class { b = 1; set x(v) { this.b = v } })`,
	`Object.create(Object.freeze({x: 1}))`,
	`Object.create(new Proxy({}, {set: () => true}))`,
	`(o => { for (const key in o) break; return o })({a: 1, b: 2, c: 3})`,
	`[1, , 3]`,
	`Object.assign([1], {length: 3})`,
	`Object.defineProperty([1, 2], 0, {get: () => 7})`,
}

func TestShortcutsAgreeWithGoja(t *testing.T) {
	for _, source := range awkwardObjects {
		r := NewRealm()
		run := func(code string) Value {
			v, err := r.VM().RunString(code)
			if err != nil {
				t.Fatal(source, err)
			}
			return v
		}
		fresh := func() *Object { return run(source).(*Object) }
		same := func(what string, got Value, code string) {
			_ = r.VM().Set("got", got)
			if got, want := run("JSON.stringify(got)").String(), run("JSON.stringify("+code+")").String(); got != want {
				t.Errorf("%s of %s is %s, want %s", what, source, got, want)
			}
		}
		if got, want := Keys(fresh()), fresh().Keys(); !slices.Equal(got, want) {
			t.Errorf("the keys of %s are %q, want %q", source, got, want)
		}
		text, _ := ToJSON(fresh())
		same("the JSON", String(text), "JSON.stringify("+source+")")
		parsed, _ := r.ParseJSON(text)
		same("the parsed JSON", parsed, source)
		same("a clone", r.Clone(fresh()), source)
		for _, key := range []string{"a", "x", "0", "é", "toString"} {
			o := fresh()
			if got, want := HasOwn(o, key), run(fmt.Sprintf("Object.hasOwn(%s, %q)", source, key)).ToBoolean(); got != want {
				t.Errorf("HasOwn(%s, %s) is %v", source, key, got)
			}
			Set(o, key, Int(9))
			same("setting "+key, o, fmt.Sprintf("(o => (o[%q] = 9, o))(%s)", key, source))
		}
	}
}

func TestMadeValuesAreOrdinary(t *testing.T) {
	r := NewRealm()
	original, _ := r.ParseJSON(`{"a": [3, 1, 2], "b": 1, "__proto__": 2, "b": 4}`)
	_ = r.VM().Set("original", original)
	_ = r.VM().Set("copy", r.Clone(original))
	_ = r.VM().Set("set", func(o *Object, key string) { Set(o, key, True) })
	_ = r.VM().Set("plain", MakePlain)
	got, err := r.VM().RunString(`
		const seen = [], weak = new WeakMap([[copy, 1], [copy.a, 2]]);
		for (const key in copy) { seen.push(key); set(copy, key + "2"); delete copy.b }
		copy.a.sort().push(4); copy.a.length = 6; copy.a.extra = 1;
		plain(copy); Object.defineProperty(copy, "g", {get: () => 5, enumerable: true});
		JSON.stringify([seen, copy, original, Object.getOwnPropertyNames(original.a), weak.get(copy), weak.get(copy.a)])`)
	const want = `[["a","__proto__"],{"a":[1,2,3,4,null,null],"__proto__":2,"a2":true,"__proto__2":true,"g":5},` +
		`{"a":[3,1,2],"b":4,"__proto__":2},["0","1","2","length"],1,2]`
	if err != nil || got.String() != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPrimitivesAreGojasOwn(t *testing.T) {
	for _, f := range []float64{0, math.Copysign(0, -1), -1, 300, 0.5, MaxSafeInteger, 1 << 53, 1e300, math.Inf(-1), math.NaN()} {
		if got, want := Number(f), noRuntime.ToValue(f); fmt.Sprintf("%#v %[1]T", got) != fmt.Sprintf("%#v %[1]T", want) {
			t.Errorf("Number(%v) is %#v", f, got)
		}
	}
	for _, units := range [][]uint16{{'a'}, {'é', '"'}, {0xD83D, 0xDE00}, {0xD83D}, {0xDE00, 0xD83D, 'a'}} {
		v := StringOfUnits(units)
		if Text(v) != v.String() || string(AppendQuotedText(nil, v)) != string(AppendQuoted(nil, v.String())) {
			t.Errorf("the text of %x is %q", units, Text(v))
		}
	}
}

func TestSetItemsLeavesAFrozenArray(t *testing.T) {
	r := NewRealm()
	array, _ := r.VM().RunString(`Object.freeze([2, 1])`)
	if err := r.SetItems(array.(*Object), []Value{Int(1), Int(2)}); err == nil || array.String() != "2,1" {
		t.Errorf("got %v, %v", array, err)
	}
}

func TestManyRowsKeepTheirSharingWhenCloned(t *testing.T) {
	r := NewRealm()
	rows := make([]Value, 100)
	for i := range rows {
		rows[i] = r.NewRow(NewColumns([]string{"self"}), []Value{Null})
		Set(rows[i].(*Object), "self", rows[i])
	}
	original := r.NewArray(slices.Concat(rows, rows))
	for range 2 {
		copied := Items(r.Clone(original).(*Object))
		for i, row := range rows {
			if copied[i] == row || copied[i] != copied[i+len(rows)] || Get(copied[i].(*Object), "self") != copied[i] {
				t.Fatalf("row %d was not copied exactly once", i)
			}
		}
		slices.Reverse(rows)
		original = r.NewArray(slices.Concat(rows, rows))
	}
}

func TestRecordsThatDifferFromTheLast(t *testing.T) {
	r, usual := NewRealm(), strings.Repeat(`{"a":1,"b":"x"},`, LargeText/10)
	for _, odd := range []string{
		`{ "a" : 2 , "b" : null }`, `{"a":1}`, `{}`, `{"a":1,"b":2,"c":3}`, `{"b":1,"a":2}`, `{"ab":1,"b":2}`, `{"a":1,"b":[{"a":1}]}`,
		`{"\u0061":1,"b":2}`, `{"a\\n":1},{"a\n":1}`, `{"a":1,"b":2,}`, `{"a":1 "b":2}`, `{"a":1,"b":tru}`, `{"a":1,"b"}`, `{"a":1,"b":2`,
	} {
		text := "[" + usual + odd + "," + usual + "0]"
		_ = r.VM().Set("text", text)
		want, wantErr := r.VM().RunString("JSON.stringify(JSON.parse(text))")
		parsed, err := r.ParseJSON(text)
		if got, _ := ToJSON(parsed); (err == nil) != (wantErr == nil) || err == nil && got != want.String() {
			t.Errorf("%s is misread: %v", odd, err)
		}
	}
}
