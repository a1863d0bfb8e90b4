package globals

import (
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// An interrupt does not reach into a built-in, and Go cannot recover from
// running out of memory or stack, so what one call may do is bounded here.
const (
	maxBytes     = 1 << 30
	maxChars     = 1<<29 - 24 // as in V8
	maxItems     = 1 << 25
	matchTimeout = 5 * time.Second
)

// ArrayLengthGuard names a global function that passes on the argument of
// Array(n) if that is not too large. Replacing Array itself would take goja off
// its fast paths, so the compiler inserts the call.
const ArrayLengthGuard = "array length"

// goja offers no way to the expressions that it compiles but this default.
func init() { regexp2.DefaultMatchTimeout = matchTimeout }

func (l *Library) installGuards() {
	l.Method(l.Global, ArrayLengthGuard, func(c native.Call) goja.Value {
		l.checkItems(c.Argument(0))
		return c.Argument(0)
	})
	l.guardArrays()
	l.guardStrings()
	for _, class := range []string{
		"ArrayBuffer", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array", "Uint16Array", "Int32Array", "Uint32Array",
		"Float16Array", "Float32Array", "Float64Array", "BigInt64Array", "BigUint64Array",
	} {
		l.guardConstructor(class)
	}
	for _, method := range []string{"transfer", "transferToFixedLength"} {
		l.guard(l.Builtin("ArrayBuffer", "prototype"), method, func(c native.Call) { l.checkBytes(c.Argument(0).ToFloat()) })
	}
}

// guard makes a built-in method call check first.
func (l *Library) guard(o *goja.Object, method string, check func(native.Call)) {
	l.Wrap(o, method, func(c native.Call, original native.Func) goja.Value {
		check(c)
		return original(c)
	})
}

func (l *Library) checkItems(length goja.Value) {
	if n, _ := message.AsNumber(length); n > maxItems {
		panic(l.Error("RangeError", "", "Invalid array length: the limit is %d", maxItems))
	}
}

func (l *Library) checkChars(n float64) {
	if n > maxChars {
		panic(l.Error("RangeError", "", "Invalid string length: the limit is %d", maxChars))
	}
}

func (l *Library) checkBytes(n float64) {
	if n > maxBytes {
		panic(l.Error("RangeError", "", "Array buffer allocation failed: the limit is %d bytes", maxBytes))
	}
}

// descend counts one level of recursion; the caller defers [Library.ascend].
func (l *Library) descend() {
	if l.nesting >= message.MaxDepth {
		panic(l.Error("RangeError", "", "%s", message.ErrTooDeep))
	}
	l.nesting++
}

func (l *Library) ascend() { l.nesting-- }

func lengthOf(v goja.Value) goja.Value { return native.Option(v, "length") }

func (l *Library) guardArrays() {
	prototype := l.Builtin("Array", "prototype")
	for _, method := range []string{
		"concat", "copyWithin", "entries", "fill", "includes", "indexOf", "keys", "lastIndexOf", "reverse", "sort",
		"toReversed", "toSorted", "toSpliced", "with",
	} {
		l.guard(prototype, method, func(c native.Call) { l.checkItems(lengthOf(c.This)) })
	}
	l.guard(l.Builtin("Array"), "from", func(c native.Call) { l.checkItems(lengthOf(c.Argument(0))) })
	l.guard(l.Builtin("Function", "prototype"), "apply", func(c native.Call) { l.checkItems(lengthOf(c.Argument(1))) })
	l.guard(prototype, "flat", func(c native.Call) {
		depth := 1.0
		if !message.IsUndefined(c.Argument(0)) {
			depth = c.Argument(0).ToFloat()
		}
		l.checkFlat(c.This.ToObject(l.VM()), depth, new(int))
	})
	l.Wrap(prototype, "join", func(c native.Call, original native.Func) goja.Value {
		length := lengthOf(c.This)
		l.checkItems(length)
		if separator, ok := c.Argument(0).(goja.String); ok {
			l.checkChars((length.ToFloat() - 1) * float64(separator.Length()))
		}
		l.descend()
		defer l.ascend()
		return original(c)
	})
}

func (l *Library) checkFlat(array *goja.Object, depth float64, total *int) {
	l.descend()
	defer l.ascend()
	length := message.Len(array)
	*total += length
	l.checkItems(message.Int(*total))
	for i := 0; depth >= 1 && i < length; i++ {
		if nested, ok := message.AsArray(message.At(array, i)); ok {
			l.checkFlat(nested, depth-1, total)
		}
	}
}

func (l *Library) guardStrings() {
	prototype := l.Builtin("String", "prototype")
	l.guard(prototype, "repeat", func(c native.Call) {
		if text, ok := unboxed(c.This).(goja.String); ok {
			l.checkChars(float64(text.Length()) * c.Argument(0).ToFloat())
		}
	})
	for _, method := range []string{"padStart", "padEnd"} {
		l.guard(prototype, method, func(c native.Call) { l.checkChars(c.Argument(0).ToFloat()) })
	}
}

func (l *Library) guardConstructor(name string) {
	original := l.Builtin(name)
	construct, _ := goja.AssertConstructor(original)
	prototype := l.Builtin(name, "prototype")
	itemSize := max(message.Get(original, "BYTES_PER_ELEMENT").ToInteger(), 1)
	guarded := l.Class(name, prototype, func(c goja.ConstructorCall) *goja.Object {
		length := c.Argument(0)
		if _, ok := length.(*goja.Object); ok {
			length = lengthOf(length)
		}
		l.checkBytes(length.ToFloat() * float64(itemSize))
		o, err := construct(c.NewTarget, c.Arguments...)
		l.Check(err)
		return o
	})
	_ = guarded.SetPrototype(original)
	native.Hide(l.Global, name, guarded)
}
