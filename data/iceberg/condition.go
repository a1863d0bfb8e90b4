package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"

	"duckflow/data/isotime"
)

// condition is a filter that has met a schema, in the forms that the planner and DuckDB take.
type condition struct {
	pruning ice.BooleanExpression
	sql     func(*layout) string
}

var operators = map[ice.Operation]string{ice.OpEQ: "=", ice.OpNEQ: "<>", ice.OpLT: "<", ice.OpLTEQ: "<=", ice.OpGT: ">", ice.OpGTEQ: ">="}

// compile moves negation down to the comparisons.
func (f *Filter) compile(columns columnFinder, negated bool) (condition, error) {
	switch {
	case f == nil:
		return condition{ice.AlwaysTrue{}, func(*layout) string { return "true" }}, nil
	case f.op == ice.OpNot:
		return f.others[0].compile(columns, !negated)
	case f.others == nil:
		c, err := f.comparison(columns, negated)
		if err != nil {
			err = fmt.Errorf("icebergFilter on %q: %w", f.column, err)
		}
		return c, err
	}
	parts := make([]condition, len(f.others))
	for i, other := range f.others {
		var err error
		if parts[i], err = other.compile(columns, negated); err != nil {
			return condition{}, err
		}
	}
	word, combine := " OR ", ice.NewOr
	if (f.op == ice.OpAnd) != negated {
		word, combine = " AND ", ice.NewAnd
	}
	pruning := parts[0].pruning
	for _, part := range parts[1:] {
		pruning = combine(pruning, part.pruning)
	}
	return condition{pruning, func(l *layout) string {
		return "(" + strings.Join(mapped(parts, func(part condition) string { return part.sql(l) }), word) + ")"
	}}, nil
}

func (f *Filter) comparison(columns columnFinder, negated bool) (condition, error) {
	field, err := columns.find(f.column)
	if err != nil {
		return condition{}, err
	}
	path := pathTo(columns.schema.Fields(), field.ID)
	if _, nested := field.Type.(ice.NestedType); nested || path == nil {
		return condition{}, errors.New("a struct, a list, a map, and what is in the last two cannot be compared")
	}
	if _, err := sqlType(field.Type); err != nil {
		return condition{}, err
	}
	op := f.op
	if negated {
		op = op.Negate()
	}
	literal, op, err := literalFor(field.Type, op, f.value)
	if err != nil {
		return condition{}, err
	}
	name, _ := columns.schema.FindColumnName(field.ID)
	switch op {
	case ice.OpFalse:
		return condition{ice.AlwaysFalse{}, func(*layout) string { return "false" }}, nil
	case ice.OpNotNull:
		return condition{ice.NotNull(ice.Reference(name)), func(l *layout) string { return "(" + l.value(path) + ") IS NOT NULL" }}, nil
	}
	var pruning ice.BooleanExpression = ice.AlwaysTrue{}
	if !columns.widened(field) {
		pruning = ice.LiteralPredicate(op, ice.Reference(name), literal)
	}
	return condition{pruning, func(l *layout) string {
		sql := fmt.Sprintf("(%s) %s %s", l.value(path), operators[op], cast(sqlLiteral(literal), field.Type))
		if isFloat(field.Type) && (op == ice.OpGT || op == ice.OpGTEQ) {
			// To DuckDB NaN is the largest number, but a file's bounds leave it out.
			return fmt.Sprintf("(%s AND NOT isnan(%s))", sql, l.value(path))
		}
		return sql
	}}, nil
}

func isFloat(t ice.Type) bool { return t.Equals(ice.Float32Type{}) || t.Equals(ice.Float64Type{}) }

// literalFor reads a value as a column's type. One that the type cannot hold, such as 2.5 for an integer or noon for
// a date, changes the comparison into one that passes the same rows.
func literalFor(t ice.Type, op ice.Operation, value any) (ice.Literal, ice.Operation, error) {
	switch value.(type) {
	case []any, map[string]any:
		return nil, op, errors.New("the value must be a string, a number or a boolean")
	}
	steps, counted := scaleOf(t)
	if _, timed := value.(time.Time); timed && !steps.timed {
		return nil, op, fmt.Errorf("interval and timeWindow need a date or timestamp column, and this one is %s", t)
	}
	if !counted {
		literal, err := ice.StringLiteral(fmt.Sprint(value)).To(t)
		if err != nil {
			err = fmt.Errorf("%q is not a %s", fmt.Sprint(value), t)
		}
		return literal, op, err
	}
	exact, err := steps.count(value)
	if err != nil {
		return nil, op, err
	}
	n := new(big.Int).Div(exact.Num(), exact.Denom()) // rounds down
	below := op == ice.OpLT || op == ice.OpLTEQ
	switch outside := n.Cmp(steps.most) > 0 || n.Cmp(steps.least) < 0; {
	case !outside && exact.IsInt():
		return steps.literal(n), op, nil
	case op == ice.OpEQ, op != ice.OpNEQ && outside && below == (n.Sign() < 0):
		return nil, ice.OpFalse, nil
	case op == ice.OpNEQ, outside:
		return nil, ice.OpNotNull, nil
	case below:
		return steps.literal(n), ice.OpLTEQ, nil
	}
	return steps.literal(n), ice.OpGT, nil
}

// scale describes a type whose values are whole numbers of steps.
type scale struct {
	// perUnit is the steps in 1 or, if timed, in a second.
	perUnit     *big.Rat
	timed       bool
	least, most *big.Int
	literal     func(*big.Int) ice.Literal
}

func wholeScale[T interface {
	ice.LiteralType
	~int32 | ~int64
}](perUnit *big.Rat, timed bool, most int64) scale {
	return scale{perUnit, timed, big.NewInt(-most - 1), big.NewInt(most), func(n *big.Int) ice.Literal { return ice.NewLiteral(T(n.Int64())) }}
}

func scaleOf(t ice.Type) (scale, bool) {
	switch t := t.(type) {
	case ice.Int32Type:
		return wholeScale[int32](big.NewRat(1, 1), false, math.MaxInt32), true
	case ice.Int64Type:
		return wholeScale[int64](big.NewRat(1, 1), false, math.MaxInt64), true
	case ice.DateType:
		return wholeScale[ice.Date](big.NewRat(1, 86400), true, math.MaxInt32), true
	case ice.TimestampType, ice.TimestampTzType:
		return wholeScale[ice.Timestamp](big.NewRat(1e6, 1), true, math.MaxInt64), true
	case ice.TimestampNsType:
		return wholeScale[ice.TimestampNano](big.NewRat(1e9, 1), true, math.MaxInt64), true
	case ice.DecimalType:
		most := new(big.Int).Sub(powerOfTen(t.Precision()), big.NewInt(1))
		return scale{new(big.Rat).SetInt(powerOfTen(t.Scale())), false, new(big.Int).Neg(most), most, func(n *big.Int) ice.Literal {
			return ice.DecimalLiteral{Val: decimal128.FromBigInt(n), Scale: t.Scale()}
		}}, true
	}
	return scale{}, false
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

var plainNumber = regexp.MustCompile(`^[-+]?\d{1,80}(\.\d{1,80})?([eE][-+]?\d{1,3})?$`)

// count returns how many steps a value is from zero.
func (s scale) count(value any) (*big.Rat, error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	if !s.timed {
		if !plainNumber.MatchString(text) {
			return nil, fmt.Errorf("%q is not a number", text)
		}
		n, _ := new(big.Rat).SetString(text)
		return n.Mul(n, s.perUnit), nil
	}
	at, given := value.(time.Time)
	if number, ok := value.(json.Number); ok {
		// Druid passes a number on as microseconds. A small one was more likely meant as seconds or milliseconds.
		micros, err := number.Int64()
		if err != nil || micros < 1e14 && micros != 0 {
			return nil, fmt.Errorf("the unit of %s is unclear: write a time as text, such as 2024-05-01T12:00:00Z", text)
		}
		at = time.UnixMicro(micros)
	} else if !given {
		var err error
		if at, err = isotime.ParseInstant(text); err != nil {
			return nil, err
		}
	}
	seconds := new(big.Rat).Add(big.NewRat(at.Unix(), 1), big.NewRat(int64(at.Nanosecond()), 1e9))
	return seconds.Mul(seconds, s.perUnit), nil
}
