package moment

import (
	"errors"
	"math"
	"strings"
	"time"

	"duckflow/runtime/message"
)

// call is one call of a moment object's method.
type call struct {
	*Library
	moment
	this *message.Object
	args []message.Value
	err  error
}

type method func(*call) message.Value

func (c *call) arg(i int) message.Value { return message.HostCall{Args: c.args}.Arg(i) }

func (c *call) flag(i int) bool { return c.arg(i).ToBoolean() }

func (c *call) text(i int) string {
	if !c.flag(i) {
		return ""
	}
	return c.arg(i).String()
}

func (c *call) unit(i int) unit { return unitNamed(c.text(i)) }

// other reads an argument as a moment; left out, it is now.
func (c *call) other(i int) moment { return c.convert(c.arg(i), c.current(), false) }

// become changes the object, as Moment.js does, and returns it for the next call.
func (c *call) become(m moment) message.Value {
	store(c.this, m)
	return c.this
}

// count is NaN for an invalid moment.
func (c *call) count(n int) message.Value {
	if !c.valid {
		return message.Number(math.NaN())
	}
	return message.Int(n)
}

func (l *Library) newPrototype() *message.Object {
	prototype := l.realm.NewObject()
	for _, methods := range []map[string]method{outputs(), zones(), arithmetic(), comparisons(), accessors()} {
		for names, run := range methods {
			callable := l.realm.NewCallable(func(this message.Value, args []message.Value) (message.Value, error) {
				m, ok := l.read(this)
				if !ok {
					return nil, errors.New("the method was not called on a moment")
				}
				c := &call{Library: l, moment: m, this: this.(*message.Object), args: args}
				result := run(c)
				return result, c.err
			})
			for name := range strings.FieldsSeq(names) {
				message.SetHidden(prototype, name, callable)
			}
		}
	}
	return prototype
}

// In these tables a key lists the names of a method.

func outputs() map[string]method {
	iso := func(c *call, keepOffset bool) message.Value {
		switch {
		case !c.valid:
			return message.Null
		case keepOffset:
			return message.String(c.format("YYYY-MM-DDTHH:mm:ss.SSSZ"))
		}
		return message.String(string(message.AppendISOTime(nil, c.Time)))
	}
	return map[string]method{
		"format":      func(c *call) message.Value { return message.String(c.format(c.text(0))) },
		"toISOString": func(c *call) message.Value { return iso(c, c.arg(0) == message.True) },
		"toJSON":      func(c *call) message.Value { return iso(c, false) },
		"valueOf":     func(c *call) message.Value { return message.Number(c.millis()) },
		"unix":        func(c *call) message.Value { return message.Number(math.Floor(c.millis() / 1000)) },
		"isValid":     func(c *call) message.Value { return message.Bool(c.valid) },
		"clone":       func(c *call) message.Value { return c.object(c.moment) },
		"toString": func(c *call) message.Value {
			c.moment.locale = c.locales["en"]
			return message.String(c.format("ddd MMM DD YYYY HH:mm:ss [GMT]ZZ"))
		},
		"toDate": func(c *call) (v message.Value) {
			v, c.err = c.realm.Construct("Date", message.Number(c.millis()))
			return v
		},
		"toArray": func(c *call) message.Value {
			var items []message.Value
			for _, n := range c.fields() {
				items = append(items, c.count(n))
			}
			return c.realm.NewArray(items)
		},
		"toObject": func(c *call) message.Value {
			o := c.realm.NewObject()
			for u, n := range c.fields() {
				message.Set(o, unitNames[u][0]+either(unit(u) == date, "", "s"), c.count(n))
			}
			return o
		},
		"locale lang": func(c *call) message.Value {
			if !c.flag(0) {
				return message.String(c.moment.locale.name)
			}
			if c.moment.locale, c.err = c.Library.locale(c.text(0)); c.err != nil {
				return nil
			}
			return c.become(c.moment)
		},
		"from":     func(c *call) message.Value { return message.String(c.from(c.other(0), c.flag(1))) },
		"fromNow":  func(c *call) message.Value { return message.String(c.from(c.current(), c.flag(0))) },
		"to":       func(c *call) message.Value { return c.to(c.other(0), c.flag(1)) },
		"toNow":    func(c *call) message.Value { return c.to(c.current(), c.flag(0)) },
		"calendar": calendar,
	}
}

func (c *call) to(other moment, bare bool) message.Value {
	other.locale = c.moment.locale
	return message.String(other.from(c.moment, bare))
}

// calendar takes a time to compare with, formats, or both.
func calendar(c *call) message.Value {
	base, formats := c.current(), c.arg(1)
	if o, ok := message.AsObject(c.arg(0)); ok && len(c.args) == 1 && !message.Has(o, "_isAMomentObject") {
		formats = o
	} else if c.flag(0) {
		base = c.other(0)
	}
	var text string
	text, c.err = c.calendar(base, func(key string) (layout string) {
		if o, ok := message.AsObject(formats); ok {
			layout, _ = message.AsString(message.Get(o, key))
		}
		return layout
	})
	return message.String(text)
}

func zones() map[string]method {
	return map[string]method{
		"utc":         func(c *call) message.Value { return c.become(c.in(fixedZone(0), c.flag(0))) },
		"local":       func(c *call) message.Value { return c.become(c.in(time.Local, c.flag(0))) },
		"zoneAbbr":    func(c *call) message.Value { return message.String(c.zoneName(false)) },
		"zoneName":    func(c *call) message.Value { return message.String(c.zoneName(true)) },
		"isLocal":     func(c *call) message.Value { return message.Bool(c.valid && c.isLocal()) },
		"isUtcOffset": func(c *call) message.Value { return message.Bool(c.valid && !c.isLocal()) },
		"isUtc isUTC": func(c *call) message.Value { return message.Bool(c.valid && c.isUTC()) },
		"isDST": func(c *call) message.Value {
			return message.Bool(c.valid && c.offset() > min(c.set(month, 0).offset(), c.set(month, 5).offset()))
		},
		"parseZone": func(c *call) message.Value {
			minutes, written := message.AsNumber(message.Get(c.this, "_tzm"))
			return c.become(c.in(fixedZone(int(minutes)), !written))
		},
		"utcOffset": utcOffset,
		"tz": func(c *call) message.Value {
			if name := message.Get(c.this, "_zone"); !c.flag(0) && message.KindOf(name) == message.KindString {
				return name
			} else if !c.flag(0) {
				return nil
			}
			zone, err := c.zone(c.text(0))
			if c.err = err; err != nil {
				return nil
			}
			return c.become(c.in(zone, c.flag(1)))
		},
	}
}

// utcOffset takes minutes, hours if under 16, or text such as +05:30.
func utcOffset(c *call) message.Value {
	if message.IsNullish(c.arg(0)) {
		return c.count(c.offset())
	}
	minutes := message.ToFloat(c.arg(0))
	if text, ok := message.AsString(c.arg(0)); ok {
		found := offsetText.FindAllString(text, -1)
		if found == nil {
			return c.this
		}
		minutes = float64(offsetMinutes(found[len(found)-1]))
	} else if math.Abs(minutes) < 16 {
		minutes *= 60
	}
	if !(math.Abs(minutes) < 100*60) {
		return c.become(c.at(math.NaN()))
	}
	return c.become(c.in(fixedZone(int(minutes)), c.flag(1)))
}

func arithmetic() map[string]method {
	return map[string]method{
		"add":      func(c *call) message.Value { return c.become(c.add(c.duration(), 1)) },
		"subtract": func(c *call) message.Value { return c.become(c.add(c.duration(), -1)) },
		"startOf": func(c *call) message.Value {
			start, _ := c.bounds(c.unit(0))
			return c.become(start)
		},
		"endOf": func(c *call) message.Value {
			_, next := c.bounds(c.unit(0))
			return c.become(next.at(next.millis() - 1))
		},
		"diff": func(c *call) message.Value {
			difference := c.diff(c.other(0), c.unit(1))
			if !c.flag(2) && !math.IsNaN(difference) {
				return message.Int(int64(difference))
			}
			return message.Number(difference)
		},
		"daysInMonth":    func(c *call) message.Value { return c.count(c.fields().daysInMonth()) },
		"isLeapYear":     func(c *call) message.Value { return message.Bool(c.valid && fields{c.Year(), 1}.daysInMonth() == 29) },
		"weeksInYear":    func(c *call) message.Value { return c.count(c.weeks(week).weeksIn(c.Year())) },
		"isoWeeksInYear": func(c *call) message.Value { return c.count(isoWeeks.weeksIn(c.Year())) },
	}
}

// duration reads an amount and a unit, an object of amounts, or a duration as text.
func (c *call) duration() (d duration) {
	amount, name := c.arg(0), c.arg(1)
	if o, ok := message.AsObject(amount); ok {
		for key, part := range message.Entries(o) {
			if !message.IsNullish(part) {
				d.add(message.ToFloat(part), unitNamed(key))
			}
		}
		return d
	}
	if !message.IsNullish(name) && !math.IsNaN(message.ToFloat(name)) {
		amount, name = name, amount // the order of early versions
	}
	switch n := message.ToFloat(amount); {
	case math.IsNaN(n):
		return parseDuration(amount.String())
	case name.ToBoolean():
		d.add(n, unitNamed(name.String()))
	default:
		d.millis = n
	}
	return d
}

// compare says whether m's period of the unit ends before other, holds it, or starts after it.
func (m moment) compare(other moment, u unit) (before, same, after bool) {
	start, next := m.bounds(u)
	t := other.millis()
	return next.millis() <= t, start.millis() <= t && t < next.millis(), t < start.millis()
}

func comparisons() map[string]method {
	test := func(ifBefore, ifSame, ifAfter bool) method {
		return func(c *call) message.Value {
			before, same, after := c.compare(c.other(0), c.unit(1))
			return message.Bool(before && ifBefore || same && ifSame || after && ifAfter)
		}
	}
	return map[string]method{
		"isBefore": test(true, false, false), "isSameOrBefore": test(true, true, false), "isSame": test(false, true, false),
		"isSameOrAfter": test(false, true, true), "isAfter": test(false, false, true),
		"isBetween": func(c *call) message.Value {
			_, atStart, after := c.compare(c.other(0), c.unit(2))
			before, atEnd, _ := c.compare(c.other(1), c.unit(2))
			ends := c.text(3)
			return message.Bool((after || atStart && strings.HasPrefix(ends, "[")) && (before || atEnd && strings.HasSuffix(ends, "]")))
		},
	}
}
