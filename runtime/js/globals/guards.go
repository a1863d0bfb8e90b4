package globals

import (
	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// An interrupt does not reach into a built-in, and Go cannot recover from
// running out of memory or stack, so what one call may do is bounded here.
const (
	maxChars  = 1<<29 - 24 // as in V8
	itemBytes = 16
)

// These name global functions that pass on their argument if it is not too
// large. The compiler inserts the calls; a script cannot spell the names.
const (
	// ArrayLengthGuard is for Array(n). Replacing Array itself would take goja off its fast paths.
	ArrayLengthGuard = "array length"
	// StringLengthGuard is for +, which makes a string of any length at no cost until it is read.
	StringLengthGuard = "string length"
)

// goja offers no way to the expressions that it compiles but this default.
func init() { regexp2.DefaultMatchTimeout = message.MatchTimeout }

func (l *Library) installGuards() {
	l.Method(l.Global, ArrayLengthGuard, func(c native.Call) goja.Value {
		l.checkItems(c.Argument(0))
		return c.Argument(0)
	})
	l.Method(l.Global, StringLengthGuard, func(c native.Call) goja.Value {
		l.checkChars(float64(charsOf(c.Argument(0))))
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
	limit := min(l.room/itemBytes, message.MaxItems)
	if n, _ := message.AsNumber(length); n > float64(limit) {
		panic(l.Error("RangeError", "", "Invalid array length: the limit is %d", limit))
	}
}

func (l *Library) checkChars(n float64) {
	if n > l.mostChars() {
		panic(l.Error("RangeError", "", "Invalid string length: the limit is %.0f", l.mostChars()))
	}
}

func (l *Library) mostChars() float64 { return float64(min(l.room, maxChars)) }

// charsOf is 0 for anything but a string.
func charsOf(v goja.Value) int {
	if text, ok := v.(goja.String); ok {
		return text.Length()
	}
	return 0
}

func (l *Library) checkBytes(n float64) {
	if n > float64(l.room) {
		panic(l.Error("RangeError", "", "Array buffer allocation failed: the limit is %d bytes", l.room))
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
		"copyWithin", "entries", "every", "fill", "filter", "find", "findIndex", "findLast", "findLastIndex", "flatMap", "forEach",
		"includes", "indexOf", "keys", "lastIndexOf", "map", "reduce", "reduceRight", "reverse", "shift", "slice", "some", "sort",
		"splice", "toLocaleString", "toReversed", "toSorted", "toSpliced", "unshift", "values", "with",
	} {
		l.guard(prototype, method, func(c native.Call) { l.checkItems(lengthOf(c.This)) })
	}
	// Spreading, and whatever else iterates, comes this way.
	_ = prototype.DefineDataPropertySymbol(goja.SymIterator, prototype.Get("values"), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	l.guard(prototype, "concat", func(c native.Call) {
		total := lengthOf(c.This).ToInteger()
		for _, argument := range c.Arguments {
			if array, ok := message.AsArray(argument); ok {
				total += int64(message.Len(array))
			}
		}
		l.checkItems(message.Int(total))
	})
	for method, list := range map[string]int{"apply": 2, "construct": 1} {
		l.guard(l.Builtin("Reflect"), method, func(c native.Call) { l.checkItems(lengthOf(c.Argument(list))) })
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
		if array, ok := message.AsArray(c.This); ok {
			count := int(length.ToInteger())
			total := (count - 1) * charsOf(c.Argument(0))
			for i := range count {
				total += charsOf(message.At(array, i))
			}
			l.checkChars(float64(total))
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
	l.guard(prototype, "concat", func(c native.Call) {
		total := charsOf(c.This)
		for _, argument := range c.Arguments {
			total += charsOf(argument)
		}
		l.checkChars(float64(total))
	})
	l.guard(prototype, "split", func(c native.Call) {
		if separator := c.Argument(0); goja.IsString(separator) && charsOf(separator) == 0 && message.IsUndefined(c.Argument(1)) {
			l.checkItems(message.Int(charsOf(c.This)))
		}
	})
	l.guardReplace(prototype, "replace")
	l.guardReplace(prototype, "replaceAll")
}

// guardReplace counts the matches first, if enough of them could make too long a string.
func (l *Library) guardReplace(prototype *goja.Object, method string) {
	l.Wrap(prototype, method, func(c native.Call, original native.Func) goja.Value {
		each := float64(charsOf(c.Argument(1)))
		if float64(charsOf(c.This)+1)*each > l.mostChars() && !native.Option(c.Argument(0), "sticky").ToBoolean() {
			total := 0.0
			original(native.Call{This: c.This, Arguments: []goja.Value{c.Argument(0), l.VM().ToValue(func(native.Call) goja.Value {
				total += each
				l.checkChars(total)
				return message.String("")
			})}})
		}
		return original(c)
	})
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
	message.SetHidden(l.Global, name, guarded)
}
