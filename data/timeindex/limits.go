package timeindex

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"duckflow/data/database"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

// limits has, for each operand whose value is known, the times that it could stand for.
type limits map[int]interval

// of returns the times that can satisfy a comparison.
func (l limits) of(c *scope.Condition) interval {
	v, known := l[c.Operand]
	// The ends of the range also stand for all that lies beyond.
	switch saturated := v.min == always.min || v.max == always.max; {
	case !known || c.Op == scope.NotEqual:
		return always
	case c.Op == scope.Equal:
		return v
	case c.Op == scope.Less && !saturated:
		return interval{always.min, v.max - 1}
	case c.Op == scope.Greater && !saturated:
		return interval{v.min + 1, always.max}
	case c.Op == scope.Less || c.Op == scope.AtMost:
		return interval{always.min, v.max}
	}
	return interval{v.min, always.max}
}

// admit reports whether a file with the given times may have a row that satisfies c.
func (l limits) admit(c *scope.Condition, times interval) bool {
	if c == nil {
		return true
	}
	if c.Parts == nil {
		return l.of(c).overlaps(times)
	}
	for _, part := range c.Parts {
		if admitted := l.admit(part, times); admitted == (c.Op == scope.Or) {
			return admitted
		}
	}
	return c.Op == scope.And
}

// hull returns an interval that has every time that can satisfy c.
func (l limits) hull(c *scope.Condition) interval {
	if c == nil {
		return always
	}
	if c.Parts == nil {
		return l.of(c)
	}
	all := l.hull(c.Parts[0])
	for _, part := range c.Parts[1:] {
		if next := l.hull(part); c.Op == scope.Or {
			all = all.hull(next)
		} else {
			all = interval{max(all.min, next.min), min(all.max, next.max)}
		}
	}
	return all
}

// binder gives a plan's operands their values, in the user's session.
type binder struct {
	statement *database.Statement
	expansion *expansion
	plan      *scope.Plan
	// conversions has a format for each time column that DuckDB could not compare with its operand as it is.
	conversions map[scope.Span]string
}

// operand is an expression's value, and what it becomes as each of some types.
type operand struct {
	value.Value
	zoned bool
	casts []value.Value
}

// limits evaluates what some mentions of a table compare its time with. types are those that time has in its files.
func (b *binder) limits(ctx context.Context, mentions []scope.Table, types []string) (limits, error) {
	if types == nil || slices.ContainsFunc(types, func(t string) bool { return !isTimeType(t) }) {
		return nil, nil
	}
	if err := checkTimeTypes(types); err != nil {
		return nil, err
	}
	comparisons := map[int]*scope.Condition{}
	for _, table := range mentions {
		table.Time.Comparisons(func(c *scope.Condition) { comparisons[c.Operand] = c })
	}
	integral, precise := isInteger(types[0]), slices.Contains(types, preciseType)
	if integral {
		types = []string{nanosecondsType, instantType}
	} else if precise {
		types = append(slices.Clone(types), instantType)
	}
	operands := map[int]operand{}
	utc, err := b.evaluate(ctx, slices.Sorted(maps.Keys(comparisons)), types, operands)
	if err != nil {
		return nil, err
	}
	found := limits{}
	for id, o := range operands {
		if integral && o.Kind != value.Time && o.casts[0].Kind == value.Int {
			if found[id] = (interval{o.casts[0].Int, o.casts[0].Int}); o.Kind != value.Int {
				found[id] = found[id].widened(1024) // Beside a DOUBLE, the column is rounded too.
			}
			continue
		}
		times, isTime := o.times()
		if !isTime {
			continue
		}
		switch at := comparisons[id].Written; {
		case integral && (o.zoned || o.Kind != value.Time):
			b.conversions[at] = "make_timestamptz((%s // 1000)::BIGINT)"
		case integral && b.conversions[at] == "":
			b.conversions[at] = "make_timestamp_ns(%s::BIGINT)"
		case precise && o.zoned:
			b.conversions[at] = "make_timestamptz(epoch_us(%s))"
		}
		if integral || precise {
			times = times.widened(int64(time.Microsecond))
		}
		if !utc { // No zone, and no jump of its clocks, moves a time further.
			times = times.widened(int64(26 * time.Hour))
		}
		found[id] = times
	}
	return found, nil
}

func checkTimeTypes(types []string) error {
	if slices.ContainsFunc(types, func(t string) bool { return isInteger(t) != isInteger(types[0]) }) {
		return fmt.Errorf("time cannot be a number in some files and a timestamp in others; it is %s", strings.Join(types, " and "))
	}
	return nil
}

// times spans the operand and its casts, since DuckDB may compare with any of them.
func (o operand) times() (hull interval, isTime bool) {
	hull = interval{always.max, always.min}
	for _, v := range append(o.casts, o.Value) {
		if v.Kind == value.Time {
			n := nanoseconds(v.Time())
			hull, isTime = hull.hull(interval{n, n}), true
		}
	}
	return hull, isTime
}

// evaluate leaves out the operands that may differ from row to row, which TRY refuses.
func (b *binder) evaluate(ctx context.Context, ids []int, types []string, into map[int]operand) (utc bool, err error) {
	if len(ids) == 0 {
		return true, nil
	}
	items := []string{"current_setting('TimeZone') IN ('UTC', 'Etc/UTC')"}
	for _, id := range ids {
		items = append(items, "TRY("+b.plan.Operands[id]+")")
		for _, t := range types {
			items = append(items, "TRY(TRY_CAST("+b.plan.Operands[id]+" AS "+t+"))")
		}
	}
	for i := range items {
		items[i] += fmt.Sprintf(" AS \"operand %d\"", i)
	}
	sql, params := byName("SELECT "+strings.Join(items, ", "), b.expansion.params)
	result, err := b.statement.Query(ctx, sql, params)
	_, fromDuckDB := errors.AsType[*database.Error](err)
	switch {
	case err == nil:
	case ctx.Err() != nil || fromDuckDB && !database.NeverRan(err):
		return false, err
	case len(ids) == 1:
		return true, nil // If it is wrong, the query itself says so.
	default:
		first, err := b.evaluate(ctx, ids[:len(ids)/2], types, into)
		second, otherErr := b.evaluate(ctx, ids[len(ids)/2:], types, into)
		return first && second, errors.Join(err, otherErr)
	}
	row := database.Row{Page: result.Pages[0]}
	for i, id := range ids {
		at := 1 + i*(1+len(types))
		o := operand{Value: row.Cell(at), zoned: result.Types[at].String() == instantType}
		for cast := range types {
			o.casts = append(o.casts, row.Cell(at+1+cast))
		}
		into[id] = o
	}
	return row.Cell(0).Int != 0, nil
}
