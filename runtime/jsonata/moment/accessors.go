package moment

import (
	"slices"

	"duckflow/runtime/message"
)

// accessors are get and set, and a method that does both for each unit.
func accessors() map[string]method {
	methods := map[string]method{
		"get": func(c *call) message.Value {
			if u := c.unit(0); u != noUnit {
				return c.count(c.get(u))
			}
			return c.this
		},
		"set": func(c *call) message.Value {
			if amounts, ok := message.AsObject(c.arg(0)); ok {
				return c.become(c.setAll(amounts))
			}
			return c.become(c.setValue(c.unit(0), c.arg(1)))
		},
	}
	for u, names := range unitNames {
		methods[names[0]+" "+names[0]+"s"] = func(c *call) message.Value {
			if message.IsNullish(c.arg(0)) {
				return c.count(c.get(unit(u)))
			}
			return c.become(c.setValue(unit(u), c.arg(0)))
		}
	}
	return methods
}

// setValue also takes the name of a month or a weekday, and ignores what it cannot read.
func (m moment) setValue(u unit, v message.Value) moment {
	n, ok := integer(v)
	if !ok && (u == month || u == day || u == isoWeekday) {
		var length int
		n, length = nameAt(v.String(), m.locale.allNames(u))
		if ok = length > 0; u == isoWeekday && n == 0 {
			n = 7
		}
	}
	if !ok || u == noUnit || message.IsNullish(v) {
		return m
	}
	return m.set(u, n)
}

// setAll sets larger units first, so that a date is not cut short by the old month.
func (m moment) setAll(amounts *message.Object) moment {
	order := []unit{year, weekYear, isoWeekYear, quarter, month, dayOfYear, week, isoWeek, date, day, weekday, isoWeekday, hour, minute, second, millisecond}
	keys := slices.SortedStableFunc(slices.Values(message.Keys(amounts)), func(a, b string) int {
		return slices.Index(order, unitNamed(a)) - slices.Index(order, unitNamed(b))
	})
	for _, key := range keys {
		m = m.setValue(unitNamed(key), message.Get(amounts, key))
	}
	return m
}
