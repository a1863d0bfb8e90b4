package globals

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/js/locale"
	"duckflow/runtime/message"
)

func (l *Library) installLocaleMethods() {
	for name, shown := range map[string]dateFields{"toLocaleString": dateAndTime, "toLocaleDateString": dateOnly, "toLocaleTimeString": timeOnly} {
		l.Method(l.Builtin("Date", "prototype"), name, func(c native.Call) goja.Value {
			if message.KindOf(c.This) != message.KindDate {
				panic(l.Error("TypeError", "", "this is not a Date object."))
			}
			t, valid := message.AsTime(c.This)
			if !valid {
				return message.String("Invalid Date")
			}
			return dateText(l.dateFormat(c.Argument(0), c.Argument(1), shown, shown).Parts(t))
		})
	}
	for _, name := range []string{"toString", "toTimeString"} {
		l.Wrap(l.Builtin("Date", "prototype"), name, l.withZoneName)
	}
	for name, caser := range map[string]func(language.Tag, ...cases.Option) cases.Caser{"toLocaleUpperCase": cases.Upper, "toLocaleLowerCase": cases.Lower} {
		l.Method(l.Builtin("String", "prototype"), name, func(c native.Call) goja.Value {
			return message.String(caser(l.localeOf(c.Argument(0)).Tag).String(c.This.String()))
		})
	}
	for _, class := range []string{"Number", "BigInt"} {
		l.Method(l.Builtin(class, "prototype"), "toLocaleString", func(c native.Call) goja.Value {
			return message.String(locale.Join(l.numberFormat(c.Argument(0), c.Argument(1)).Parts(decimalOf(c.This))))
		})
	}
	l.Method(l.Builtin("String", "prototype"), "localeCompare", func(c native.Call) goja.Value {
		return message.Int(l.collator(c.Argument(1), c.Argument(2)).CompareString(c.This.String(), c.Argument(0).String()))
	})
}

// withZoneName spells out the zone that goja abbreviates at the end of a date.
func (l *Library) withZoneName(c native.Call, original native.Func) goja.Value {
	text := original(c)
	t, valid := message.AsTime(c.This)
	if !valid {
		return text
	}
	date, _, _ := strings.Cut(text.String(), " (")
	return message.String(date + " (" + l.localeOf(message.Undefined).ZoneText(t.Local(), "long") + ")")
}

func (l *Library) newIntl() goja.Value {
	intl := l.NewObject()
	l.intlClass(intl, "DateTimeFormat", l.dateFormatMethods)
	l.intlClass(intl, "NumberFormat", l.numberFormatMethods)
	l.intlClass(intl, "Collator", func(locales, options goja.Value) map[string]native.Func {
		collator := l.collator(locales, options)
		return map[string]native.Func{
			"compare": func(c native.Call) goja.Value {
				return message.Int(collator.CompareString(c.Argument(0).String(), c.Argument(1).String()))
			},
			"resolvedOptions": func(native.Call) goja.Value { return l.record("locale", l.localeOf(locales).Tag.String()) },
		}
	})
	l.Method(intl, "getCanonicalLocales", func(c native.Call) goja.Value {
		tags := requestedTags(c.Argument(0))
		for i, tag := range tags {
			l.findLocale(tag)
			tags[i] = language.Make(tag).String()
		}
		return l.Strings(tags)
	})
	return intl
}

// intlClass adds a class whose methods are bound, as Intl's format and compare are.
func (l *Library) intlClass(intl *goja.Object, name string, methods func(locales, options goja.Value) map[string]native.Func) {
	prototype := l.NewObject()
	class := l.Class(name, prototype, func(c goja.ConstructorCall) *goja.Object {
		// The methods sit on a prototype of their own so that a clone keeps them.
		bound := l.VM().CreateObject(prototype)
		for name, method := range methods(c.Argument(0), c.Argument(1)) {
			l.Method(bound, name, method)
		}
		return l.VM().CreateObject(bound)
	})
	l.Method(class, "supportedLocalesOf", func(c native.Call) goja.Value {
		return l.Strings(slices.DeleteFunc(requestedTags(c.Argument(0)), func(tag string) bool { return l.findLocale(tag) == nil }))
	})
	message.SetHidden(intl, name, class)
}

func requestedTags(locales goja.Value) (tags []string) {
	if tag, ok := message.AsString(locales); ok {
		return []string{tag}
	}
	if list, ok := message.AsArray(locales); ok {
		for _, tag := range message.Items(list) {
			tags = append(tags, tag.String())
		}
	}
	return tags
}

func (l *Library) findLocale(tag string) *locale.Locale {
	found, err := l.catalog.Find(tag)
	l.Check(err)
	return found
}

func (l *Library) localeOf(locales goja.Value) *locale.Locale {
	for _, tag := range requestedTags(locales) {
		if found := l.findLocale(tag); found != nil {
			return found
		}
	}
	if l.defaultLocale == nil {
		l.defaultLocale = l.catalog.Default()
	}
	return l.defaultLocale
}

// choice reads an option that must be one of choices; the first is its default.
func (l *Library) choice(options goja.Value, key string, choices ...string) string {
	v := native.Option(options, key)
	if message.IsUndefined(v) {
		return choices[0]
	}
	text := v.String()
	if text == "" || !slices.Contains(choices, text) {
		panic(l.Error("RangeError", "", "Value %s out of range for options property %s", text, key))
	}
	return text
}

func (l *Library) count(options goja.Value, key string, fallback, low, high int) int {
	v := native.Option(options, key)
	if message.IsUndefined(v) {
		return fallback
	}
	n := v.ToFloat()
	if !(n >= float64(low) && n <= float64(high)) {
		panic(l.Error("RangeError", "", "%s value is out of range.", key))
	}
	return int(n)
}

// record makes an object of keys and values, leaving out "" and locale.Unset.
func (l *Library) record(pairs ...any) *goja.Object {
	o := l.NewObject()
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" && pair[1] != locale.Unset {
			message.Set(o, pair[0].(string), l.VM().ToValue(pair[1]))
		}
	}
	return o
}

func (l *Library) partsArray(parts []locale.Part) goja.Value {
	items := make([]goja.Value, len(parts))
	for i, part := range parts {
		items[i] = l.record("type", part.Type, "value", part.Value)
	}
	return l.NewArray(items)
}

// collation is the options that a collator is made from.
type collation struct {
	locale      *locale.Locale
	sensitivity string
	numeric     bool
}

func (l *Library) collator(locales, options goja.Value) *collate.Collator {
	key := collation{
		l.localeOf(locales),
		l.choice(options, "sensitivity", "variant", "base", "accent", "case"),
		native.Option(options, "numeric").ToBoolean(),
	}
	if key != l.collation {
		settings := map[string][]collate.Option{
			"base":   {collate.Loose},
			"accent": {collate.IgnoreCase},
			"case":   {collate.IgnoreDiacritics},
		}[key.sensitivity]
		if key.numeric {
			settings = append(settings, collate.Numeric)
		}
		l.collation, l.lastCollator = key, collate.New(key.locale.Tag, settings...)
	}
	return l.lastCollator
}

// dateText has plain spaces where the CLDR has narrow ones, as in Node.js.
func dateText(parts []locale.Part) goja.Value {
	return message.String(strings.ReplaceAll(locale.Join(parts), "\u202f", " "))
}
