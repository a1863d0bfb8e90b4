package timeseries

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"duckflow/data/bulk"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex"
	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// timeUnits are those of a time that is a number; zero means that its size tells.
var timeUnits = map[string]time.Duration{"": 0, "auto": 0, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

// rowReader makes rows of a message's payload.
type rowReader struct {
	host      node.Host
	records   cells.Records
	timeField string
	unit      time.Duration

	// The latest shape of object: where its time is, and its other names.
	fields *bulk.Fields
	timeAt int
	names  []string
}

func newRowReader(h node.Host, timeField, unitName string) (*rowReader, error) {
	unit, known := timeUnits[unitName]
	if !known {
		return nil, fmt.Errorf("timeUnit is %q, not auto, s, ms, us or ns", unitName)
	}
	return &rowReader{host: h, records: cells.Records{Realm: h.Realm()}, timeField: cmp.Or(strings.TrimSpace(timeField), "time"), unit: unit}, nil
}

func (r *rowReader) read(msg *message.Object) ([]timeindex.Row, error) {
	payload, now := message.Get(msg, "payload"), r.host.Now()
	array, several := message.AsArray(payload)
	if !several {
		row, err := r.single(msg, payload, now)
		if err != nil {
			return nil, fmt.Errorf("msg.payload: %w", err)
		}
		return []timeindex.Row{row}, nil
	}
	items := message.Items(array)
	rows := make([]timeindex.Row, len(items))
	for i, item := range items {
		var err error
		if rows[i], err = r.row(item, now); err != nil {
			return nil, fmt.Errorf("msg.payload[%d]: %w", i, err)
		}
	}
	return rows, nil
}

// single also takes a bare reading, as MQTT gives one.
func (r *rowReader) single(msg *message.Object, payload message.Value, now time.Time) (timeindex.Row, error) {
	if kind := message.KindOf(payload); kind != message.KindNumber && kind != message.KindString && kind != message.KindBool && kind != message.KindBigInt {
		return r.row(payload, now)
	}
	reading, err := cells.FromMessage(r.host.Realm(), payload)
	var topic value.Value
	if given := message.Get(msg, "topic"); message.KindOf(given) == message.KindString {
		topic = value.OfString(cells.Text(given))
	}
	return timeindex.Row{Time: now, Names: []string{"topic", "value"}, Values: []value.Value{topic, reading}}, err
}

func (r *rowReader) row(item message.Value, now time.Time) (row timeindex.Row, err error) {
	if kind := message.KindOf(item); kind != message.KindObject {
		return row, fmt.Errorf("a row must be an object with a property for each column, not %s", kind)
	}
	o, _ := message.AsObject(item)
	fields, values, err := r.records.Append(make([]value.Value, 0, len(r.names)+1), o)
	if err != nil {
		return row, err
	}
	if len(values) == 0 {
		return row, errors.New("the object has no properties to write")
	}
	if fields != r.fields {
		r.fields, r.timeAt, r.names = fields, sqltext.IndexName(fields.Names, r.timeField), fields.Names
		if r.timeAt >= 0 {
			r.names = slices.Concat(r.names[:r.timeAt], r.names[r.timeAt+1:])
		}
	}
	row = timeindex.Row{Time: now, Names: r.names, Values: values}
	if r.timeAt < 0 {
		return row, nil
	}
	if given := values[r.timeAt]; given.Kind != value.Null {
		var ok bool
		if row.Time, ok = r.instant(given); !ok {
			return row, fmt.Errorf("%s is %.60s, not a Date, a number or text such as 2026-01-31T08:00:00Z", r.timeField, given.AppendJSON(nil))
		}
	}
	row.Values = slices.Delete(values, r.timeAt, r.timeAt+1)
	return row, nil
}

// timeLayouts take a fraction after the seconds too. A time with no zone is in UTC, as it is in SQL.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func (r *rowReader) instant(v value.Value) (time.Time, bool) {
	if v.Kind == value.String {
		text := strings.TrimSpace(v.Text)
		spelled := strings.ReplaceAll(strings.Replace(strings.ReplaceAll(strings.TrimSuffix(strings.ToUpper(text), " UTC"), "/", "-"), " ", "T", 1), " ", "")
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, spelled); err == nil {
				return t, true
			}
		}
		// Fewer digits, or 14, would sooner be a date with no separators than a count since 1970.
		if whole, _, _ := strings.Cut(text, "."); r.unit == 0 && (len(whole) < 9 || len(whole) == 14) {
			return time.Time{}, false
		}
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			v = value.OfInt(n)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil {
			v = value.OfFloat(f)
		}
	}
	if v.Kind != value.Int && v.Kind != value.Float {
		return v.Time(), v.Kind == value.Time
	}
	count, _ := v.ExactFloat()
	unit := r.unit
	if unit == 0 { // Each unit covers the years from 1973 on.
		unit = time.Second
		for limit := 1e11; math.Abs(count) >= limit && unit > 1; limit *= 1000 {
			unit /= 1000
		}
	}
	if !(math.Abs(count*float64(unit)) < math.MaxInt64) {
		return time.Time{}, false
	}
	if v.Kind == value.Int {
		return time.Unix(0, v.Int*int64(unit)), true
	}
	whole, fraction := math.Modf(count)
	return time.Unix(0, int64(whole)*int64(unit)).Add(time.Duration(fraction * float64(unit)).Round(time.Microsecond)), true
}
