package js_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/js"
)

func TestAnOptionalCallMaySpread(t *testing.T) {
	const given = `const none = null, xs = [1, 2], f = function (...all) { return [this?.n, ...all].join("") }, o = {n: 5, f, p: {n: 6, f}};`
	for code, want := range map[string]string{
		`return {a: none?.f(...xs), b: o.g?.(...xs), c: o.q?.p.f(...xs).concat(...xs), d: 1}`:                 `{"d":1}`,
		`let sum = 0; for (let i = 0; i < 3; i++) { none?.f(...xs); { let a = i; sum += a } } return sum`:     `3`,
		`return [o?.f(...xs), o.f?.(0, ...xs), o?.["f"](...xs), o?.p.f(...xs), o?.p?.f?.(...xs), f?.(...xs)]`: `["512","5012","512","612","612","12"]`,
		`return o?.f(...o?.p.f(...await xs))`: `"5612"`,
		`class A { m() { return this.n } } return new class extends A { n = 7; g() { return super.m?.(...xs) } }().g()`: `7`,
		`return new class { n = 8; #f = f; g(o) { return o?.#f(...xs) } r = [this.g(this), this.g(none)] }().r`:         `["812",null]`,
	} {
		got, err := newScripted(t, js.Options{Code: given + code}, js.Limits{}).run()
		assert.NoError(t, err, code)
		assert.Equal(t, want, got, code)
	}
}
