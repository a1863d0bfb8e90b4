package jsonata_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"duckflow/runtime/jsonata"
	"duckflow/runtime/message"
)

// doubled is a small value that stands for 2^60 others.
const doubled = `$reduce([1..60], function($x, $_){{"a": $x, "b": $x}}, 1)`

func TestRunawayWorkTimesOut(t *testing.T) {
	options := jsonata.Options{Realm: message.NewRealm(), Timeout: 30 * time.Millisecond}
	for _, source := range []string{
		`($f := function(){$f()}; $f())`,
		`($f := function($n){$n = 0 ? 0 : $f($n - 1) + $f($n - 1)}; $f(80))`,
		`($a := [1..1e5]; $a[$count($a[$ < 0]) > 0])`,
		`$eval("($f := function(){$f()}; $f())")`,
		`$contains($pad("", 60, "a") & "!", /^(a|aa)+\1$/)`,
		doubled + " = " + doubled,
		`$distinct([` + doubled + `, 1])`,
	} {
		assert.Equal(t, "D1012", outcome(source, options, message.Undefined), source)
	}
}

func TestLimits(t *testing.T) {
	realm, input := newRealm(t, `(() => { const o = {a: []}; o.self = o; o.a.push(o.a); o.sparse = new Array(4e9); return o })()`)
	for source, code := range map[string]string{
		`($f := function($n){1 + $f($n)}; $f(1))`:  "D1011",
		`($f := function($n){$map(1, $f)}; $f(1))`: "D1011",
		`($s := "$eval($s)"; $eval($s))`:           "D1011",
		`**`:                                       "D1011",
		`a.x`:                                      "D1011",
		`$string($)`:                               "D1011",
		`[1..1e7 + 1]`:                             "D2014",
		`$append(sparse, 1)`:                       "D2015",
		`$pad("", 1e15)`:                           "D2015",
		`$replace($pad("", 1e5), " ", $pad("", 1e5))`: "D2015",
		`$formatInteger(1e18, "I")`:                   "D2015",
		`$fromMillis(0, "[Y,999999999]")`:             "D2015",
		strings.Repeat("(", 100_000):                  "S0201",
		strings.Repeat("-", 100_000):                  "S0201",
		strings.Repeat("a+", 100_000) + "a":           "S0201",
	} {
		assert.Equal(t, code, outcome(source, jsonata.Options{Realm: realm}, input), "%.80s", source)
	}
}

func TestTheHostCanStopAnEvaluation(t *testing.T) {
	options := jsonata.Options{Realm: message.NewRealm(), Stopped: func() error { return errors.New("stop") }}
	assert.Equal(t, "stop", outcome(`$eval("($f := function(){$f()}; $f())")`, options, message.Undefined))
}

// FuzzExpression checks that no expression makes the parser or the evaluator panic.
func FuzzExpression(f *testing.F) {
	eachExample(func(source, _ string) { f.Add(source) })
	realm, input := newRealm(f, sample)
	options := jsonata.Options{Realm: realm, Now: clock, Timeout: 20 * time.Millisecond, MaxDepth: 500}
	f.Fuzz(func(t *testing.T, source string) {
		e, err := jsonata.Compile(source, options)
		if err != nil {
			assert.IsType(t, &jsonata.Error{}, err)
			return
		}
		result, _ := e.Evaluate(input)
		assert.NotEqual(t, message.KindSymbol, message.KindOf(result), "an internal value escaped")
	})
}
