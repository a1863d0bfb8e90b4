package globals

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

func (l *Library) newUtil() goja.Value {
	util := l.NewObject()
	for name, f := range map[string]native.Func{
		"format":            func(c native.Call) goja.Value { return message.String(l.Format(c.Arguments)) },
		"formatWithOptions": func(c native.Call) goja.Value { return message.String(l.Format(native.Rest(c, 1))) },
		"inspect":           func(c native.Call) goja.Value { return message.String(l.Inspect(c)) },
		"promisify":         l.promisify,
		"callbackify":       l.callbackify,
		"deprecate":         func(c native.Call) goja.Value { return c.Argument(0) },
		"inherits":          l.inherits,
		"isDeepStrictEqual": func(c native.Call) goja.Value {
			return message.Bool(l.deepEqual(c.Argument(0), c.Argument(1), map[[2]*goja.Object]bool{}))
		},
	} {
		l.Member(util, name, f)
	}
	message.Set(util.Get("inspect").(*goja.Object), "custom", l.inspectSymbol())
	message.Set(util.Get("promisify").(*goja.Object), "custom", l.PromisifySymbol())
	for _, name := range []string{"TextEncoder", "TextDecoder"} {
		message.Set(util, name, l.Builtin(name))
	}
	types := l.NewObject()
	message.Set(util, "types", types)
	l.addTests(types, map[string]func(goja.Value) bool{
		"isDate": is(message.KindDate), "isRegExp": is(message.KindRegExp), "isMap": is(message.KindMap), "isSet": is(message.KindSet),
		"isNativeError": is(message.KindError), "isUint8Array": is(message.KindBuffer),
		"isPromise": exports[*goja.Promise], "isProxy": exports[goja.Proxy],
		"isArrayBuffer": exports[goja.ArrayBuffer], "isAnyArrayBuffer": exports[goja.ArrayBuffer],
		"isTypedArray": isTypedArray, "isBoxedPrimitive": func(v goja.Value) bool { return !unboxed(v).SameAs(v) },
		"isAsyncFunction": tagged("AsyncFunction"), "isGeneratorFunction": tagged("GeneratorFunction"),
		"isDataView": tagged("DataView"), "isWeakMap": tagged("WeakMap"), "isWeakSet": tagged("WeakSet"),
	})
	// Node.js 23 dropped most of these, but flows from before then use them.
	l.addTests(util, map[string]func(goja.Value) bool{
		"isArray": is(message.KindArray), "isBoolean": is(message.KindBool), "isBuffer": l.isBuffer, "isDate": is(message.KindDate),
		"isError": is(message.KindError), "isFunction": is(message.KindFunction), "isNull": goja.IsNull,
		"isNullOrUndefined": message.IsNullish, "isNumber": goja.IsNumber, "isRegExp": is(message.KindRegExp),
		"isString": goja.IsString, "isUndefined": message.IsUndefined,
		"isObject": func(v goja.Value) bool { return !goja.IsNull(v) && message.TypeOf(v) == "object" },
	})
	return util
}

func (l *Library) addTests(o *goja.Object, tests map[string]func(goja.Value) bool) {
	for name, test := range tests {
		l.Member(o, name, func(c native.Call) goja.Value { return message.Bool(test(c.Argument(0))) })
	}
}

func is(kind message.Kind) func(goja.Value) bool {
	return func(v goja.Value) bool { return message.KindOf(v) == kind }
}

func exports[T any](v goja.Value) bool { return v.ExportType() == reflect.TypeFor[T]() }

func tagged(tag string) func(goja.Value) bool {
	return func(v goja.Value) bool { return tagOf(v) == tag }
}

func tagOf(v goja.Value) (tag string) {
	if o, ok := v.(*goja.Object); ok {
		tag, _ = message.AsString(o.GetSymbol(goja.SymToStringTag))
	}
	return tag
}

func isTypedArray(v goja.Value) bool {
	_, views := viewedBytes(v)
	return views && strings.HasSuffix(tagOf(v), "Array")
}

func (l *Library) function(v goja.Value, name string) *goja.Object {
	if message.KindOf(v) != message.KindFunction {
		panic(l.wrongType(name, "of type function", v))
	}
	return v.(*goja.Object)
}

func (l *Library) promisify(c native.Call) goja.Value {
	original := l.function(c.Argument(0), "original")
	if custom := original.GetSymbol(l.PromisifySymbol()); !message.IsUndefined(custom) {
		return custom
	}
	return l.Function(message.Get(original, "name").String(), func(c native.Call) goja.Value {
		args := slices.Clone(c.Arguments)
		return l.New("Promise", l.Function("", func(executor native.Call) goja.Value {
			resolve, reject := executor.Argument(0), executor.Argument(1)
			return l.Apply(original, c.This, append(args, l.Function("", func(reply native.Call) goja.Value {
				if reply.Argument(0).ToBoolean() {
					return l.Apply(reject, message.Undefined, reply.Argument(0))
				}
				return l.Apply(resolve, message.Undefined, reply.Argument(1))
			}))...)
		}))
	})
}

func (l *Library) callbackify(c native.Call) goja.Value {
	original := l.function(c.Argument(0), "original")
	return l.Function("callbackified", func(c native.Call) goja.Value {
		last := max(len(c.Arguments)-1, 0)
		callback := l.function(c.Argument(last), "last")
		promise := l.Apply(original, c.This, c.Arguments[:last]...).ToObject(l.VM())
		l.Must(l.Invoke(promise, "then", l.Function("", func(result native.Call) goja.Value {
			return l.Apply(callback, c.This, message.Null, result.Argument(0))
		}), callback))
		return nil
	})
}

func (l *Library) inherits(c native.Call) goja.Value {
	class, parent := l.function(c.Argument(0), "ctor"), l.function(c.Argument(1), "superCtor")
	message.SetHidden(class, "super_", parent)
	prototype := message.Get(class, "prototype").ToObject(l.VM())
	message.MakePlain(prototype)
	l.Check(prototype.SetPrototype(message.Get(parent, "prototype").ToObject(l.VM())))
	return nil
}

// deepEqual takes the pairs in open, which are being compared, for equal.
func (l *Library) deepEqual(a, b goja.Value, open map[[2]*goja.Object]bool) bool {
	x, _ := a.(*goja.Object)
	y, _ := b.(*goja.Object)
	kind, pair := message.KindOf(a), [2]*goja.Object{x, y}
	switch {
	case a.SameAs(b) || open[pair]:
		return true
	case x == nil || y == nil || kind != message.KindOf(b) || kind == message.KindFunction || x.Prototype() != y.Prototype():
		return false
	}
	l.descend()
	defer l.ascend()
	open[pair] = true
	defer delete(open, pair)
	equal := func(a, b goja.Value) bool { return l.deepEqual(a, b, open) }
	if memory, ok := viewedBytes(x); ok && kind != message.KindObject {
		other, _ := viewedBytes(y)
		return bytes.Equal(memory, other)
	}
	same := true
	switch kind {
	case message.KindArray:
		same = message.Len(x) == message.Len(y)
	case message.KindDate:
		same = x.ToNumber().SameAs(y.ToNumber())
	case message.KindRegExp, message.KindError:
		same = x.String() == y.String()
	case message.KindMap, message.KindSet:
		same = sameInAnyOrder(l.items(x), l.items(y), equal)
	case message.KindOther:
		same = unboxed(x).SameAs(unboxed(y))
	}
	keys := message.Keys(x)
	return same && len(keys) == len(message.Keys(y)) && !slices.ContainsFunc(keys, func(key string) bool {
		return !message.HasOwn(y, key) || !equal(message.Get(x, key), message.Get(y, key))
	})
}

func sameInAnyOrder(these, those []goja.Value, equal func(a, b goja.Value) bool) bool {
	for _, this := range these {
		i := slices.IndexFunc(those, func(that goja.Value) bool { return equal(this, that) })
		if i < 0 {
			return false
		}
		those[i], those = those[0], those[1:]
	}
	return len(those) == 0
}

// Format is util.format.
func (l *Library) Format(args []goja.Value) string {
	var pieces []string
	if len(args) > 1 && goja.IsString(args[0]) {
		var filled string
		filled, args = l.fillTemplate(args[0].String(), args[1:])
		pieces = append(pieces, filled)
	}
	for _, arg := range args {
		text, isString := message.AsString(arg)
		if !isString {
			text = l.newInspector().show(arg)
		}
		pieces = append(pieces, text)
	}
	return strings.Join(pieces, " ")
}

func (l *Library) fillTemplate(template string, args []goja.Value) (string, []goja.Value) {
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		switch {
		case template[i] != '%' || i+1 == len(template):
		case template[i+1] == '%':
			i++
		case len(args) > 0 && strings.IndexByte("sdifjoOc", template[i+1]) >= 0:
			i++
			out.WriteString(l.formatAs(template[i], args[0]))
			args = args[1:]
			continue
		}
		out.WriteByte(template[i])
	}
	return out.String(), args
}

func (l *Library) formatAs(verb byte, v goja.Value) string {
	in := l.newInspector()
	switch {
	case verb == 'c':
		return ""
	case verb == 'j':
		text, err := message.ToJSON(v)
		if errors.Is(err, message.ErrCircular) {
			return "[Circular]"
		}
		l.Check(err)
		return cmp.Or(text, "undefined")
	case verb == 's':
		if goja.IsString(v) || message.KindOf(v) == message.KindObject && native.Option(v, "toString") != l.Builtin("Object", "prototype", "toString") || l.isBuffer(v) {
			return v.String()
		}
		in.depth = 0
	case verb == 'o':
		in.depth = 4
	case verb == 'O', goja.IsBigInt(v):
	case verb == 'd':
		v = v.ToNumber()
	case verb == 'i':
		v = l.Apply(l.Builtin("parseInt"), message.Undefined, v)
	case verb == 'f':
		v = l.Apply(l.Builtin("parseFloat"), message.Undefined, v)
	}
	return in.show(v)
}
