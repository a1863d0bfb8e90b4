package jsonata

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"duckflow/runtime/message"
)

// builtin returns the function of the standard library with this name, or nil.
func builtin(name string) *function {
	takes, native := definition(name)
	if native == nil {
		return nil
	}
	f := &function{name: name, signature: parseSignature(takes), native: native}
	switch f.arity = len(f.signature); name {
	case "string": // $map must not pass an index as its second argument
		f.arity = 1
	case "number":
		f.signature[0].accepts |= tBigInt
	}
	return f
}

// given wraps a function whose result is nothing when its first argument is.
func given(native func(call) value) func(call) value {
	return func(c call) value {
		if c.args[0] == nil {
			return nil
		}
		return native(c)
	}
}

func definition(name string) (takes string, native func(call) value) {
	switch name {
	case "string":
		return "x-b?", given(toString)
	case "length":
		return "s-", given(length)
	case "substring":
		return "s-nn?", given(substring)
	case "substringBefore":
		return "s-s", given(substringBefore)
	case "substringAfter":
		return "s-s", given(substringAfter)
	case "uppercase":
		return "s-", ofText(uppercase)
	case "lowercase":
		return "s-", ofText(lowercase)
	case "trim":
		return "s-", ofText(trim)
	case "pad":
		return "s-ns?", given(pad)
	case "join":
		return "a<s>s?", given(join)
	case "contains":
		return "s-(sf)", given(contains)
	case "split":
		return "s-(sf)n?", given(split)
	case "match":
		return "s-fn?", given(matchAll)
	case "replace":
		return "s-(sf)(sf)n?", given(replace)
	case "base64encode":
		return "s-", ofText(base64Encode)
	case "base64decode":
		return "s-", ofText(base64Decode)
	case "encodeUrl", "encodeUrlComponent", "decodeUrl", "decodeUrlComponent":
		return "s-", given(urlFunction(name, strings.ReplaceAll(name, "Url", "URI")))
	case "eval":
		return "sx?", given(eval)

	case "number":
		return "(nsb)-", given(toNumber)
	case "abs":
		return "n-", ofNumber(math.Abs)
	case "floor":
		return "n-", ofNumber(math.Floor)
	case "ceil":
		return "n-", ofNumber(math.Ceil)
	case "round":
		return "n-n?", given(round)
	case "sqrt":
		return "n-", ofNumber(squareRoot)
	case "power":
		return "n-n", given(raise)
	case "random":
		return "", func(call) value { return message.Number(rand.Float64()) }
	case "formatNumber":
		return "n-so?", given(formatNumber)
	case "formatBase":
		return "n-n?", given(formatBase)
	case "formatInteger":
		return "n-s", given(formatInteger)
	case "parseInteger":
		return "s-s", given(parseInteger)
	case "sum":
		return "a<n>", given(sum)
	case "average":
		return "a<n>", given(average)
	case "max":
		return "a<n>", extreme(math.Max)
	case "min":
		return "a<n>", extreme(math.Min)

	case "boolean":
		return "x-", given(func(c call) value { return message.Bool(c.truthy(c.args[0])) })
	case "not":
		return "x-", given(func(c call) value { return message.Bool(!c.truthy(c.args[0])) })
	case "exists":
		return "x", func(c call) value { return message.Bool(c.args[0] != nil) }
	case "type":
		return "x", given(typeName)
	case "error":
		return "s?", raiseError
	case "assert":
		return "bs?", assertTrue

	case "count":
		return "a", count
	case "append":
		return "xx", func(c call) value { return c.joined(c.args) }
	case "sort":
		return "af?", given(sortArray)
	case "reverse":
		return "a", given(reverse)
	case "shuffle":
		return "a", given(shuffle)
	case "distinct":
		return "x", distinct
	case "zip":
		return "a+", zip
	case "map":
		return "af", given(mapItems)
	case "filter":
		return "af", given(filterItems)
	case "single":
		return "af?", given(single)
	case "reduce":
		return "afj?", given(reduce)

	case "keys":
		return "x-", keysOf
	case "lookup":
		return "x-s", lookup
	case "spread":
		return "x-", spread
	case "merge":
		return "a<o>", given(merge)
	case "each":
		return "o-f", given(each)
	case "sift":
		return "o-f?", given(sift)
	case "clone":
		return "(oa)-", given(clone)

	case "now":
		return "s?s?", func(c call) value { return formatTime(c.now(), c.args[0], c.args[1]) }
	case "millis":
		return "", func(c call) value { return message.Int(c.now().UnixMilli()) }
	case "fromMillis":
		return "n-s?s?", given(fromMillis)
	case "toMillis":
		return "s-s?", given(toMillis())
	}
	return "", nil
}

func ofText(f func(string) string) func(call) value {
	return given(func(c call) value { return message.String(f(c.string(0))) })
}

func ofNumber(f func(float64) float64) func(call) value {
	return given(func(c call) value { return message.Number(f(c.number(0))) })
}

// string returns a string argument, or "" for nothing.
func (c call) string(i int) string {
	if c.args[i] == nil {
		return ""
	}
	s := c.args[i].String()
	checkText(len(s))
	c.spendOnText(len(s))
	return s
}

// number returns a number argument, or 0 for nothing.
func (c call) number(i int) float64 {
	if c.args[i] == nil {
		return 0
	}
	return c.args[i].ToFloat()
}

func (c call) list(i int) *list { return c.args[i].(*list) }

// function returns the second argument, which is where built-ins take one.
func (c call) function() *function { return c.args[1].(*function) }

func typeName(c call) value {
	switch kind := typeOf(c.args[0]); kind {
	case tNull, tBool, tString:
		return message.String(message.KindOf(c.args[0]).String())
	case tArray:
		return message.String("array")
	case tFunction:
		return message.String("function")
	}
	if _, ok := numeric(c.args[0]); ok {
		return message.String("number")
	}
	return message.String("object")
}

func raiseError(c call) value {
	panic(fail("D3137", "%s", cmp.Or(c.string(0), "$error() function evaluated")))
}

func assertTrue(c call) value {
	if c.args[0] != message.True {
		panic(fail("D3141", "%s", cmp.Or(c.string(1), "$assert() statement failed")))
	}
	return nil
}

func eval(c call) value {
	context := c.context
	if c.args[1] != nil {
		context = asContext(c.args[1])
	}
	source := c.string(0)
	c.spend(len(source))
	var body evaluator
	var result value
	c.within("D3120", "$eval cannot read its expression", func() { body = compileSource(source, c.Options) })
	c.within("D3121", "$eval failed", func() { result = body(c.run, context, c.scope) })
	return result
}

// within gives the errors of f another code, except those of the limits and
// those that already have it.
func (r *run) within(code, what string, f func()) {
	err := func() (err error) {
		defer catch(&err)
		f()
		return nil
	}()
	if inner, ok := errors.AsType[*Error](err); r.stopped || ok && slices.Contains([]string{code, "D1011", "D1012", "D2015"}, inner.code) {
		panic(failure{err})
	}
	if err != nil {
		panic(fail(code, "%s: %v", what, err))
	}
}
