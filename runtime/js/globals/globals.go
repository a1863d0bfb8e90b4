// Package globals adds to a realm what Node.js has and goja lacks, such as
// Buffer, util and Intl, and guards the built-ins that could kill the process.
package globals

import (
	"math/big"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/js/locale"
	"duckflow/runtime/message"
)

// Library is the globals of one realm.
type Library struct {
	*native.Kit
	now  func() time.Time
	room int
	// nesting counts the calls of recursive built-ins that are under way.
	nesting int
	// lastMatch is nil unless a script reads RegExp.$1.
	lastMatch goja.Value

	catalog       locale.Catalog
	defaultLocale *locale.Locale
	collation     collation
	lastCollator  *collate.Collator
}

// Install adds the globals. The costly ones are built when first read. room is
// the most bytes that one call of a built-in may allocate.
func Install(kit *native.Kit, now func() time.Time, room int) *Library {
	l := &Library{Kit: kit, now: now, room: room}
	l.installGuards()
	l.installBuffer()
	l.installJSON()
	l.installRowSupport()
	l.installLocaleMethods()
	l.Method(l.Builtin("Error"), "captureStackTrace", l.captureStackTrace)
	l.Method(l.Global, "atob", l.atob)
	l.Method(l.Global, "btoa", l.btoa)
	l.Method(l.Global, "structuredClone", l.structuredClone)
	urls := sync.OnceValue(l.newURLClasses)
	for name, build := range map[string]func() goja.Value{
		"Intl":            l.newIntl,
		"util":            l.newUtil,
		"promisify":       func() goja.Value { return l.Builtin("util", "promisify") },
		"TextEncoder":     l.newTextEncoder,
		"TextDecoder":     l.newTextDecoder,
		"URL":             func() goja.Value { return urls().url },
		"URLSearchParams": func() goja.Value { return urls().params },
	} {
		once := sync.OnceValue(build)
		l.Lazy(l.Global, name, func(*goja.Object) goja.Value { return once() })
	}
	return l
}

// PromisifySymbol is util.promisify.custom.
func (l *Library) PromisifySymbol() *goja.Symbol { return l.symbolFor("nodejs.util.promisify.custom") }

func (l *Library) symbolFor(key string) *goja.Symbol {
	return l.Must(l.Invoke(l.Builtin("Symbol"), "for", message.String(key))).(*goja.Symbol)
}

// captureStackTrace is V8's, which classes of errors often call.
func (l *Library) captureStackTrace(c native.Call) goja.Value {
	if o := c.Argument(0).ToObject(l.VM()); !message.HasOwn(o, "stack") {
		message.SetHidden(o, "stack", l.NewError("").Get("stack"))
	}
	return nil
}

// RecordMatches adds RegExp.$1 to $9. It is only for code that reads them,
// because goja's fast paths for regular expressions end when exec is replaced.
func (l *Library) RecordMatches() {
	if l.lastMatch != nil {
		return
	}
	l.lastMatch = message.Null
	l.Wrap(l.Builtin("RegExp", "prototype"), "exec", func(c native.Call, original native.Func) goja.Value {
		match := original(c)
		if match.ToBoolean() {
			l.lastMatch = match
		}
		return match
	})
	for _, group := range strings.Split("123456789", "") {
		l.Getter(l.Builtin("RegExp"), "$"+group, func(native.Call) goja.Value {
			if text := native.Option(l.lastMatch, group); goja.IsString(text) {
				return text
			}
			return message.String("")
		})
	}
}

// unboxed returns the primitive inside new Number(1) and the like, or else v.
func unboxed(v goja.Value) goja.Value {
	if o, ok := v.(*goja.Object); ok {
		if primitive, ok := message.Unboxed(o); ok {
			return primitive
		}
		if exports[*big.Int](o) {
			return message.BigInt(o.Export().(*big.Int))
		}
	}
	return v
}

// items returns what for…of yields.
func (l *Library) items(iterable goja.Value) (items []goja.Value) {
	l.VM().ForOf(iterable, func(item goja.Value) bool {
		items = append(items, item)
		return true
	})
	return items
}
