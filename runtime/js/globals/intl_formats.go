package globals

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/js/locale"
	"duckflow/runtime/message"
)

type dateFields uint8

const (
	dateOnly dateFields = 1 << iota
	timeOnly
	dateAndTime = dateOnly | timeOnly
)

// dateFormat shows the default fields unless the options name a wanted one.
func (l *Library) dateFormat(locales, options goja.Value, wanted, defaults dateFields) *locale.DateFormat {
	number := func(key string) string { return l.choice(options, key, "", "numeric", "2-digit") }
	style := func(key string) string { return l.choice(options, key, "", "full", "long", "medium", "short") }
	o := locale.DateOptions{
		Weekday: l.choice(options, "weekday", "", "narrow", "short", "long"),
		Month:   l.choice(options, "month", "", "numeric", "2-digit", "narrow", "short", "long"),
		Year:    number("year"), Day: number("day"),
		Hour: number("hour"), Minute: number("minute"), Second: number("second"),
		DateStyle: style("dateStyle"), TimeStyle: style("timeStyle"),
		TimeZoneName:     l.choice(options, "timeZoneName", "", "short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"),
		HourCycle:        l.choice(options, "hourCycle", "", "h11", "h12", "h23", "h24"),
		FractionalDigits: l.count(options, "fractionalSecondDigits", 0, 1, 3),
		Zone:             time.Local,
	}
	if hour12 := native.Option(options, "hour12"); hour12.ToBoolean() {
		o.HourCycle = "12"
	} else if !message.IsUndefined(hour12) {
		o.HourCycle = "h23"
	}
	if name := native.Option(options, "timeZone"); !message.IsUndefined(name) {
		var err error
		o.Zone, err = l.catalog.Zone(name.String())
		l.Check(err)
	}
	switch styled := cmp.Or(o.DateStyle, o.TimeStyle) != ""; {
	case styled && (o.HasDate() || o.HasTime() || o.TimeZoneName != ""):
		panic(l.Error("TypeError", "", "dateStyle and timeStyle cannot be used with options for single fields"))
	case wanted == dateOnly && o.TimeStyle != "", wanted == timeOnly && o.DateStyle != "":
		panic(l.Error("TypeError", "", "Invalid option : a style for the part that this method leaves out"))
	case styled, wanted&dateOnly != 0 && o.HasDate(), wanted&timeOnly != 0 && o.HasTime():
		defaults = 0
	}
	if defaults&dateOnly != 0 {
		o.Year, o.Month, o.Day = "numeric", "numeric", "numeric"
	}
	if defaults&timeOnly != 0 {
		o.Hour, o.Minute, o.Second = "numeric", "numeric", "numeric"
	}
	return l.localeOf(locales).DateFormat(o)
}

func (l *Library) dateFormatMethods(locales, options goja.Value) map[string]native.Func {
	f := l.dateFormat(locales, options, dateAndTime, dateOnly)
	parts := func(c native.Call) []locale.Part {
		if message.IsUndefined(c.Argument(0)) {
			return f.Parts(l.now())
		}
		t, valid := message.AsTime(l.New("Date", c.Argument(0).ToNumber()))
		if !valid {
			panic(l.Error("RangeError", "", "Invalid time value"))
		}
		return f.Parts(t)
	}
	return map[string]native.Func{
		"format":        func(c native.Call) goja.Value { return dateText(parts(c)) },
		"formatToParts": func(c native.Call) goja.Value { return l.partsArray(parts(c)) },
		"resolvedOptions": func(native.Call) goja.Value {
			var cycle, hour12 any = "", ""
			if cmp.Or(f.Hour, f.TimeStyle) != "" {
				cycle, hour12 = f.HourCycle, strings.HasPrefix(f.HourCycle, "h1")
			}
			return l.record("locale", f.Locale.Tag.String(), "calendar", "gregory", "numberingSystem", "latn",
				"timeZone", locale.ZoneName(f.Zone), "hourCycle", cycle, "hour12", hour12,
				"weekday", f.Weekday, "year", f.Year, "month", f.Month, "day", f.Day,
				"hour", f.Hour, "minute", f.Minute, "second", f.Second, "timeZoneName", f.TimeZoneName,
				"dateStyle", f.DateStyle, "timeStyle", f.TimeStyle)
		},
	}
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (l *Library) numberFormat(locales, options goja.Value) *locale.NumberFormat {
	o := locale.NumberOptions{
		Style:               l.choice(options, "style", "decimal", "percent", "currency", "unit"),
		CurrencyDisplay:     l.choice(options, "currencyDisplay", "symbol", "narrowSymbol", "code", "name"),
		CurrencySign:        l.choice(options, "currencySign", "standard", "accounting"),
		UnitDisplay:         l.choice(options, "unitDisplay", "short", "narrow", "long"),
		Notation:            l.choice(options, "notation", "standard", "scientific", "engineering", "compact"),
		CompactDisplay:      l.choice(options, "compactDisplay", "short", "long"),
		SignDisplay:         l.choice(options, "signDisplay", "auto", "never", "always", "exceptZero", "negative"),
		TrailingZeroDisplay: l.choice(options, "trailingZeroDisplay", "auto", "stripIfInteger"),
		RoundingMode: l.choice(options, "roundingMode",
			"halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"),
		MinInteger:     l.count(options, "minimumIntegerDigits", 1, 1, 21),
		MinFraction:    l.count(options, "minimumFractionDigits", locale.Unset, 0, 100),
		MaxFraction:    l.count(options, "maximumFractionDigits", locale.Unset, 0, 100),
		MinSignificant: l.count(options, "minimumSignificantDigits", locale.Unset, 1, 21),
		MaxSignificant: l.count(options, "maximumSignificantDigits", locale.Unset, 1, 21),
	}
	switch grouping := native.Option(options, "useGrouping"); {
	case message.IsUndefined(grouping) && o.Notation == "compact", grouping.String() == "min2":
		o.Grouping = "min2"
	case grouping == message.True, grouping.String() == "always":
		o.Grouping = "always"
	case message.IsUndefined(grouping), grouping.ToBoolean():
		o.Grouping = "auto"
	}
	if o.Style == "currency" || o.Style == "unit" {
		name := native.Option(options, o.Style)
		switch {
		case message.IsUndefined(name):
			panic(l.Error("TypeError", "", "The option %[1]s is required with %[1]s style.", o.Style))
		case o.Style == "unit":
			o.Unit = name.String()
		default:
			if o.Currency = strings.ToUpper(name.String()); !currencyCode.MatchString(o.Currency) {
				panic(l.Error("RangeError", "", "Invalid currency code : %s", name))
			}
		}
	}
	f, err := l.localeOf(locales).NumberFormat(o)
	l.Check(err)
	return f
}

func decimalOf(v goja.Value) locale.Decimal {
	if n, ok := message.AsBigInt(unboxed(v)); ok {
		return locale.FromBig(n)
	}
	return locale.FromFloat(v.ToFloat())
}

func (l *Library) numberFormatMethods(locales, options goja.Value) map[string]native.Func {
	f := l.numberFormat(locales, options)
	return map[string]native.Func{
		"format":        func(c native.Call) goja.Value { return message.String(locale.Join(f.Parts(decimalOf(c.Argument(0))))) },
		"formatToParts": func(c native.Call) goja.Value { return l.partsArray(f.Parts(decimalOf(c.Argument(0)))) },
		"resolvedOptions": func(native.Call) goja.Value {
			return l.record("locale", f.Locale.Tag.String(), "numberingSystem", "latn", "style", f.Style,
				"currency", f.Currency, "unit", f.Unit, "minimumIntegerDigits", f.MinInteger,
				"minimumFractionDigits", f.MinFraction, "maximumFractionDigits", f.MaxFraction,
				"minimumSignificantDigits", f.MinSignificant, "maximumSignificantDigits", f.MaxSignificant,
				"notation", f.Notation, "signDisplay", f.SignDisplay, "roundingMode", f.RoundingMode)
		},
	}
}
