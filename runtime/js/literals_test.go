package js_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/runtime/js"
	"duckflow/runtime/message"
	_ "duckflow/test/seeded"
)

var objectSteps = []string{
	`o = {a: 1, b: {c: 2}, é: 3}`, `o = {}`, `o = {k, "x y": o}`, `o = {...o, b: 5, z: 6}`, `o = {...k, a: null}`, `o = {...undefined}`,
	`o = {b: 1, 2: 0, 1: 0}`, `o = {a: 1, b: 2, a: 3}`, `o = {__proto__: o, n: 1}`, `o = {f: () => 1}; see(o.f.name)`,
	`o = JSON.parse('{"a": [{"b": 1}], "__proto__": 2, "a": 3}')`, `o = structuredClone({a: {b: 1}})`, `o = Object.create(o)`,
	`[o, p] = [p, o]`, `o[k] = 7`, `o[k] = p`, `delete o[k]`, `see(k in o, Object.hasOwn(o, k), o.propertyIsEnumerable(k))`,
	`for (let i = 0; i < 80; i++) o["n" + i] = i`, `for (const key in o) { see(key); delete o.b; o[5] = 1 }`,
	`for (const key of Object.keys(o)) delete o[key]`, `Object.assign(o, p, {q: 1})`, `Array.prototype.push.call(o, 1)`,
	`Object.freeze(o)`, `Object.seal(o)`, `Object.preventExtensions(o)`, `see(Reflect.preventExtensions(o))`,
	`Object.defineProperty(o, k, {value: 1})`, `Object.defineProperty(o, k, {enumerable: true})`, `o.__defineGetter__(k, () => 8)`,
	`Object.defineProperties(o, {g: {get: () => 1, enumerable: true}})`, `see(Reflect.defineProperty(o, k, {writable: false}))`,
	`Object.setPrototypeOf(o, p)`, `o.__proto__ = p`, `o.__proto__ = o`, `see(Reflect.setPrototypeOf(o, null))`,
	`see(JSON.stringify({a: {toJSON() { delete p.a; p[1] = 2; return 1 }}, p}))`, `see(new WeakMap([[o, 1]]).get(o), o === p)`,
	`{ const {a, ...rest} = o; see(a === o.a); o = rest }`, `see({a: see(1), b: see(2)}.a, (o?.b)?.[k]?.c)`,
	`see(class { #x; static has(o) { return #x in o } }.has(o))`,
	`see(Object.isFrozen(o), Object.isExtensible(o), String(Object.getOwnPropertyDescriptor(o, k)?.writable))`,
}

var symbolSteps = []string{
	`o[Symbol.for(k)] = 1`, `Object.assign(o, {[Symbol.iterator]: 2})`, `see(Object.getOwnPropertySymbols({...o}).length)`,
	`Object.defineProperty(new Proxy(o, {}), k, {get: () => 1})`, `see(undefined?.a[k])`,
	`{ const {iterator} = Symbol; o[iterator] = 1 }`, `{ const {assign} = Object; assign(...[o, {[Symbol.for(k)]: 2}]) }`,
}

// Text that is compiled at run time is not rewritten, so its literals are goja's own.
func TestRowsCannotBeToldFromPlainObjects(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b", "z", "é", "3", "toString", "length"})
	rapid.Check(t, func(rt *rapid.T) {
		steps := objectSteps
		if rapid.IntRange(0, 3).Draw(rt, "symbols") == 0 {
			steps = append(symbolSteps, steps...)
		}
		code := `const seen = [], see = (...all) => seen.push(String(all)); let o = made, p = {a: 0}, k;`
		for _, step := range rapid.SliceOfN(rapid.SampledFrom(steps), 25, 25).Draw(rt, "steps") {
			code += `k = "` + keys.Draw(rt, "key") + `"; try {` + step + `} catch (e) { see(e.name) }
				see(Reflect.ownKeys(o).map(key => key.toString() + typeof o[key]));`
		}
		code += `return seen`
		plain := strings.NewReplacer("JSON.parse(", "reparse(", "structuredClone(", "(").Replace(code)
		s := newScripted(t, js.Options{Code: `
			const reparse = text => Function("return " + text.replace('"__proto__"', '["__proto__"]'))();
			return [(made => {` + code + `})(JSON.parse('{"a": 1}')),
				Function("made, reparse", ` + string(message.AppendQuoted(nil, plain)) + `)(reparse('{"a": 1}'), reparse)].map(String)`}, js.Limits{})
		var got []message.Value
		s.onLoop(func(r *message.Realm) {
			s.Run(r.NewMessage(), func(v message.Value, err error) {
				if assert.NoError(t, err) {
					got = message.Items(v.(*message.Object))
				}
			})
		})
		require.Len(rt, got, 2)
		require.Equal(rt, got[1].String(), got[0].String())
	})
}

func TestLiteralsAreRowsUnlessTheyNeedMore(t *testing.T) {
	for code, want := range map[string]bool{
		`return {a: await 1}`: true, `return {...{a: 1}, b: 2}`: true, `const o = {}; o.a = 1; return o`: true,
		`return {a: msg.custom, b: msg.Symbol, c: "Proxy()"}`: true, `util.inspect.custom; return {}`: false,
		`return {1: 1}`: false, `return Object.freeze({a: 1})`: false, `Symbol(); return {a: 1}`: false,
	} {
		s := newScripted(t, js.Options{Code: code}, js.Limits{})
		isRow := !want
		s.onLoop(func(r *message.Realm) {
			s.Run(r.NewMessage(), func(v message.Value, _ error) { _, isRow = message.AsRow(v.(*message.Object)) })
		})
		assert.Equal(t, want, isRow, code)
	}
}

func TestALargeDocumentsRecordsMayLoseKeys(t *testing.T) {
	got, err := newScripted(t, js.Options{Code: `
		const [r] = JSON.parse(JSON.stringify(Array(300).fill({a: 1, b: "x", c: 1.5, d: null})));
		delete r.a; r.e = 2; const copy = {...r}; delete copy.c; delete r.e;
		return [r, copy, copy.b, Object.freeze({...copy})]`}, js.Limits{}).run()
	require.NoError(t, err)
	assert.JSONEq(t, `[{"b":"x","c":1.5,"d":null},{"b":"x","d":null,"e":2},"x",{"b":"x","d":null,"e":2}]`, got)
}
