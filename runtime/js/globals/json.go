package globals

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// installJSON replaces goja's parser and printer with package message's, which
// are faster, bound their depth and print a BigInt.
func (l *Library) installJSON() {
	json := l.Builtin("JSON")
	l.Method(json, "parse", func(c native.Call) goja.Value {
		v := l.Must(l.ParseJSON(message.Text(c.Argument(0))))
		if reviver, ok := native.AsFunc(c.Argument(1)); ok {
			return l.revive(reviver, l.holding(v), "")
		}
		return v
	})
	dates, bigInts := l.Builtin("Date", "prototype"), l.Builtin("BigInt", "prototype")
	dateToJSON := dates.Get("toJSON")
	l.Method(json, "stringify", func(c native.Call) goja.Value {
		v := c.Argument(0)
		// The printer takes no replacer, and does not ask a Date or BigInt for its toJSON.
		if _, replaces := c.Argument(1).(*goja.Object); replaces || dates.Get("toJSON") != dateToJSON || bigInts.Get("toJSON") != nil {
			v = l.newReplacer(c.Argument(1)).value(l.holding(v), "")
		}
		text, err := message.JSONFormat{Indent: indentOf(c.Argument(2))}.Text(v)
		l.Check(err)
		if text == "" {
			return message.Undefined
		}
		return message.String(text)
	})
}

func (l *Library) holding(v goja.Value) *goja.Object {
	holder := l.NewObject()
	message.Set(holder, "", v)
	return holder
}

func indentOf(space goja.Value) string {
	const widest = 10
	if space = unboxed(space); goja.IsNumber(space) {
		return strings.Repeat(" ", clamp(space, 0, widest))
	}
	text, _ := message.AsString(space)
	runes := []rune(text)
	return string(runes[:min(len(runes), widest)])
}

func (l *Library) revive(reviver native.Func, holder *goja.Object, key string) goja.Value {
	v := message.Get(holder, key)
	if o, ok := v.(*goja.Object); ok {
		l.descend()
		defer l.ascend()
		for _, key := range slices.Clone(message.Keys(o)) {
			if revived := l.revive(reviver, o, key); message.IsUndefined(revived) {
				message.Delete(o, key)
			} else {
				message.Set(o, key, revived)
			}
		}
	}
	return reviver(native.Call{This: holder, Arguments: []goja.Value{message.String(key), v}})
}

// replacer copies a value into plain data, applying toJSON and JSON.stringify's
// second argument.
type replacer struct {
	*Library
	replace native.Func
	keys    []string // if not nil, the only ones kept
	open    map[*goja.Object]bool
}

func (l *Library) newReplacer(argument goja.Value) *replacer {
	r := &replacer{Library: l, open: map[*goja.Object]bool{}}
	r.replace, _ = native.AsFunc(argument)
	if list, ok := message.AsArray(argument); ok {
		r.keys = []string{}
		for _, key := range message.Items(list) {
			r.keys = append(r.keys, key.String())
		}
	}
	return r
}

func (r *replacer) value(holder *goja.Object, key string) goja.Value {
	v := message.Get(holder, key)
	if _, isObject := v.(*goja.Object); isObject || goja.IsBigInt(v) {
		if toJSON, ok := goja.AssertFunction(v.ToObject(r.VM()).Get("toJSON")); ok {
			v = r.Must(toJSON(v, message.String(key)))
		}
	}
	if r.replace != nil {
		v = r.replace(native.Call{This: holder, Arguments: []goja.Value{message.String(key), v}})
	}
	v = unboxed(v)
	o, isObject := v.(*goja.Object)
	switch {
	case !isObject:
		return v
	case message.KindOf(o) == message.KindFunction:
		return message.Undefined
	case r.open[o]:
		r.Check(message.ErrCircular)
	}
	r.descend()
	defer r.ascend()
	r.open[o] = true
	defer delete(r.open, o)
	return r.container(o)
}

func (r *replacer) container(o *goja.Object) goja.Value {
	if message.KindOf(o) == message.KindArray {
		r.checkItems(lengthOf(o))
		items := make([]goja.Value, message.Len(o))
		for i := range items {
			items[i] = r.value(o, strconv.Itoa(i))
		}
		return r.NewArray(items)
	}
	keys := r.keys
	if keys == nil {
		keys = slices.Clone(message.Keys(o))
	}
	copied := r.NewObject()
	for _, key := range keys {
		message.Set(copied, key, r.value(o, key))
	}
	return copied
}
