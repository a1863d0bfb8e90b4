package globals

import (
	"slices"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// installRowSupport has a row turn plain before a built-in does what goja refuses, or does not check, for a row.
func (l *Library) installRowSupport() {
	onFirst := func(c native.Call, original native.Func) goja.Value {
		message.MakePlain(c.Argument(0))
		return original(c)
	}
	onThis := func(c native.Call, original native.Func) goja.Value {
		message.MakePlain(c.This)
		return original(c)
	}
	for _, name := range []string{"defineProperty", "defineProperties", "freeze", "seal", "preventExtensions", "setPrototypeOf"} {
		l.Wrap(l.Builtin("Object"), name, onFirst)
	}
	for _, name := range []string{"defineProperty", "preventExtensions", "setPrototypeOf", "set"} {
		l.Wrap(l.Builtin("Reflect"), name, onFirst)
	}
	l.Wrap(l.Builtin("Object"), "assign", func(c native.Call, original native.Func) goja.Value {
		if slices.ContainsFunc(native.Rest(c, 1), hasSymbols) {
			message.MakePlain(c.Argument(0))
		}
		return original(c)
	})
	prototype := l.Builtin("Object", "prototype")
	for _, name := range []string{"__defineGetter__", "__defineSetter__"} {
		l.Wrap(prototype, name, onThis)
	}
	accessor := l.Must(l.Invoke(l.Builtin("Object"), "getOwnPropertyDescriptor", prototype, message.String("__proto__"))).(*goja.Object)
	l.Wrap(accessor, "set", onThis)
	_ = prototype.DefineAccessorProperty("__proto__", accessor.Get("get"), accessor.Get("set"), goja.FLAG_TRUE, goja.FLAG_FALSE)
}

func hasSymbols(v goja.Value) bool {
	o, ok := v.(*goja.Object)
	return ok && len(o.Symbols()) > 0
}
