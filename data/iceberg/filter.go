package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"duckflow/data/isotime"
)

// maxFilterDepth bounds the nesting of and, or and not.
const maxFilterDepth = 64

// Filter is Druid's icebergFilter. It prunes files and, unlike Druid's, also filters rows. As in SQL, a NULL
// passes neither a comparison nor its negation.
type Filter struct {
	// A filter is a comparison of column with value, or else joins or negates others.
	op     ice.Operation
	others []*Filter
	column string
	value  any // a string, json.Number, bool or time.Time
}

// filterJSON has the fields of every type.
type filterJSON struct {
	Type, FilterColumn                  string
	FilterValue, Lower, Upper, BaseTime any
	LowerOpen, UpperOpen                bool
	Intervals                           []string
	LookbackDuration, LookaheadDuration any
	Filters                             []json.RawMessage
	Filter                              json.RawMessage
}

var filterFields = map[string][]string{
	"equals":     {"filterColumn", "filterValue"},
	"interval":   {"filterColumn", "intervals"},
	"range":      {"filterColumn", "lower", "upper", "lowerOpen", "upperOpen"},
	"timeWindow": {"filterColumn", "baseTime", "lookbackDuration", "lookaheadDuration"},
	"and":        {"filters"},
	"or":         {"filters"},
	"not":        {"filter"},
}

// ParseFilter reads an icebergFilter. No text, or null, gives nil, which passes every row. now is the baseTime of a
// timeWindow that has none.
func ParseFilter(text []byte, now time.Time) (*Filter, error) {
	if text = bytes.TrimSpace(text); len(text) == 0 || string(text) == "null" {
		return nil, nil
	}
	f, err := parseFilter(text, now, 0)
	if err != nil {
		return nil, fmt.Errorf("icebergFilter: %w", err)
	}
	return f, nil
}

func parseFilter(text []byte, now time.Time, depth int) (*Filter, error) {
	if depth > maxFilterDepth {
		return nil, fmt.Errorf("filters are nested more than %d deep", maxFilterDepth)
	}
	j, err := decodeFilter(text)
	if err != nil {
		return nil, err
	}
	switch j.Type {
	case "and", "or", "not":
		return j.combination(now, depth)
	case "equals":
		if j.FilterValue == nil {
			return nil, errors.New("equals needs a filterValue")
		}
		return j.compare(ice.OpEQ, j.FilterValue), nil
	case "range":
		return j.span()
	case "interval":
		return j.intervals()
	}
	return j.timeWindow(now)
}

func decodeFilter(text []byte) (j filterJSON, err error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(text, &given); err != nil {
		return j, fmt.Errorf("a filter must be a JSON object: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](decoder.Decode(&j)); ok {
		return j, fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	fields, known := filterFields[j.Type]
	if !known {
		return j, fmt.Errorf("the type %q is not one of %s", j.Type, strings.Join(slices.Sorted(maps.Keys(filterFields)), ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "type" && !slices.Contains(fields, name) {
			return j, fmt.Errorf("%s has no field %q; it takes %s", j.Type, name, strings.Join(fields, ", "))
		}
	}
	if fields[0] == "filterColumn" && j.FilterColumn == "" {
		return j, fmt.Errorf("%s needs a filterColumn", j.Type)
	}
	return j, nil
}

func (j filterJSON) compare(op ice.Operation, value any) *Filter {
	return &Filter{op: op, column: j.FilterColumn, value: value}
}

func join(op ice.Operation, others ...*Filter) *Filter { return &Filter{op: op, others: others} }

func (j filterJSON) combination(now time.Time, depth int) (*Filter, error) {
	f := join(map[string]ice.Operation{"and": ice.OpAnd, "or": ice.OpOr, "not": ice.OpNot}[j.Type])
	if j.Filter != nil {
		j.Filters = []json.RawMessage{j.Filter}
	}
	if len(j.Filters) == 0 {
		return nil, fmt.Errorf("%s needs its %s", j.Type, filterFields[j.Type][0])
	}
	for _, text := range j.Filters {
		other, err := parseFilter(text, now, depth+1)
		if err != nil {
			return nil, err
		}
		f.others = append(f.others, other)
	}
	return f, nil
}

func (j filterJSON) span() (*Filter, error) {
	f := join(ice.OpAnd)
	if j.Lower != nil {
		f.others = append(f.others, j.compare(map[bool]ice.Operation{false: ice.OpGTEQ, true: ice.OpGT}[j.LowerOpen], j.Lower))
	}
	if j.Upper != nil {
		f.others = append(f.others, j.compare(map[bool]ice.Operation{false: ice.OpLTEQ, true: ice.OpLT}[j.UpperOpen], j.Upper))
	}
	if f.others == nil {
		return nil, errors.New("range needs lower, upper or both")
	}
	return f, nil
}

func (j filterJSON) intervals() (*Filter, error) {
	if len(j.Intervals) == 0 {
		return nil, errors.New("interval needs its intervals")
	}
	f := join(ice.OpOr)
	for _, text := range j.Intervals {
		start, end, err := isotime.ParseInterval(text)
		if err != nil {
			return nil, err
		}
		f.others = append(f.others, join(ice.OpAnd, j.compare(ice.OpGTEQ, start), j.compare(ice.OpLT, end)))
	}
	return f, nil
}

func (j filterJSON) timeWindow(base time.Time) (_ *Filter, err error) {
	if j.BaseTime != nil {
		if base, err = isotime.ParseInstantOrMillis(fmt.Sprint(j.BaseTime)); err != nil {
			return nil, fmt.Errorf("baseTime: %w", err)
		}
	}
	back, backErr := periodOr(j.LookbackDuration, "P1D")
	ahead, aheadErr := periodOr(j.LookaheadDuration, "PT0S")
	return join(ice.OpAnd, j.compare(ice.OpGTEQ, back.Before(base)), j.compare(ice.OpLTEQ, ahead.After(base))), cmp.Or(backErr, aheadErr)
}

// periodOr reads an ISO 8601 period or a number of milliseconds.
func periodOr(given any, fallback string) (isotime.Period, error) {
	if number, ok := given.(json.Number); ok {
		millis, err := number.Int64()
		return isotime.Period{Time: time.Duration(millis) * time.Millisecond}, err
	}
	if given != nil {
		fallback = fmt.Sprint(given)
	}
	return isotime.ParsePeriod(fallback)
}
