package database

import (
	"math"
	"regexp"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/google/uuid"

	"duckflow/data/value"
)

// IntegerRange returns the part of an integer type's range that lies within int64.
func (t *Type) IntegerRange() (least, most int64, isInteger bool) {
	switch t.ID {
	case duck.TypeBigInt, duck.TypeHugeInt:
		return math.MinInt64, math.MaxInt64, true
	case duck.TypeInteger:
		return math.MinInt32, math.MaxInt32, true
	case duck.TypeSmallInt:
		return math.MinInt16, math.MaxInt16, true
	case duck.TypeTinyInt:
		return math.MinInt8, math.MaxInt8, true
	case duck.TypeUBigInt, duck.TypeUHugeInt:
		return 0, math.MaxInt64, true
	case duck.TypeUInteger:
		return 0, math.MaxUint32, true
	case duck.TypeUSmallInt:
		return 0, math.MaxUint16, true
	case duck.TypeUTinyInt:
		return 0, math.MaxUint8, true
	}
	return 0, 0, false
}

// IsNumber reports whether the type is an integer of fixed width, a float or a decimal.
func (t *Type) IsNumber() bool {
	_, _, integer := t.IntegerRange()
	return integer || t.ID == duck.TypeDouble || t.ID == duck.TypeFloat || t.ID == duck.TypeDecimal
}

// IsInstant reports whether the type is a date or a timestamp.
func (t *Type) IsInstant() bool { return microsPerTic[t.ID] > 0 }

// IsScalar reports whether the type's values are all numbers, booleans or plain text.
func (t *Type) IsScalar() bool {
	return !t.IsInstant() && !t.JSON && t.Children == nil && t.ID != duck.TypeBlob
}

// Accepts reports that casting v to the type cannot fail. It knows only the
// common cases, so false proves nothing.
func (t *Type) Accepts(v *value.Value) bool {
	switch v.Kind {
	case value.Null:
		return true
	case value.Int:
		least, most, isInteger := t.IntegerRange()
		return isInteger && least <= v.Int && v.Int <= most || t.ID == duck.TypeDouble
	case value.Float, value.Decimal:
		return t.ID == duck.TypeDouble
	case value.String:
		return t.ID == duck.TypeVarchar && !t.JSON
	case value.Bool:
		return t.ID == duck.TypeBoolean
	case value.Blob:
		return t.ID == duck.TypeBlob
	case value.Time:
		return t.ID == duck.TypeTimestamp || t.ID == duck.TypeTimestampTZ || t.ID == duck.TypeDate
	}
	return false
}

var (
	plainNumber  = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	clockOrSpan  = regexp.MustCompile(`^-?\d+(:\d\d| (year|month|day))`)
	bitString    = regexp.MustCompile(`^[01]+$`)
	shapeText    = regexp.MustCompile(`^((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)\b`)
	microsPerTic = map[duck.Type]int64{
		duck.TypeDate: microsPerDay, duck.TypeTimestampS: 1e6, duck.TypeTimestampMS: 1e3,
		duck.TypeTimestamp: 1, duck.TypeTimestampTZ: 1, duck.TypeTimestampNS: 1,
	}
)

// Holds reports whether a column of the type would give v back unchanged.
func (t *Type) Holds(v *value.Value) bool {
	switch {
	case t.ID == duck.TypeUnion:
		return slices.ContainsFunc(t.Children, func(member *Type) bool { return member.Holds(v) })
	case v.Kind == value.Time && t.ID == duck.TypeTimestamp:
		return v.Nanos == 0
	case v.Kind == value.Time:
		tic, timed := microsPerTic[t.ID]
		return timed && v.Int%tic == 0 && (v.Nanos == 0 || t.ID == duck.TypeTimestampNS)
	case t.Accepts(v):
		return true
	case t.JSON:
		return v.Kind != value.Blob
	case v.Kind == value.String:
		return t.holdsText(v.Text)
	case v.Nested != nil:
		return t.holdsNested(v)
	case v.Kind == value.Int || v.Kind == value.Decimal || v.Kind == value.Wide || v.Kind == value.Float:
		return t.holdsNumber(v)
	}
	return false
}

func (t *Type) holdsNumber(v *value.Value) bool {
	switch t.ID {
	case duck.TypeFloat:
		f, exact := v.ExactFloat()
		return exact && (float64(float32(f)) == f || math.IsNaN(f))
	case duck.TypeDecimal:
		if v.Kind == value.Decimal && v.Scale == t.Scale && t.Width >= 18 {
			return true
		}
		return t.holdsText(v.String())
	case duck.TypeHugeInt, duck.TypeBigNum:
		return v.Kind != value.Float && v.Scale == 0
	case duck.TypeUHugeInt, duck.TypeUBigInt:
		const most = "18446744073709551615"
		return v.Kind == value.Wide && v.Scale == 0 && v.Text[0] != '-' &&
			(t.ID == duck.TypeUHugeInt || len(v.Text) < len(most) || len(v.Text) == len(most) && v.Text <= most)
	}
	return false
}

func (t *Type) holdsText(text string) bool {
	switch t.ID {
	case duck.TypeDecimal:
		whole, fraction, _ := strings.Cut(text, ".")
		return plainNumber.MatchString(text) &&
			len(strings.TrimLeft(whole, "-0")) <= int(t.Width-t.Scale) && len(strings.TrimRight(fraction, "0")) <= int(t.Scale)
	case duck.TypeBigNum:
		return plainNumber.MatchString(text) && !strings.Contains(text, ".") && len(text) > 38
	case duck.TypeBit:
		return bitString.MatchString(text)
	case duck.TypeGeometry:
		return shapeText.MatchString(text)
	case duck.TypeEnum:
		return slices.Contains(t.Names, text)
	case duck.TypeUUID:
		return uuid.Validate(text) == nil
	case duck.TypeTime, duck.TypeTimeNS, duck.TypeTimeTZ, duck.TypeInterval:
		return clockOrSpan.MatchString(text)
	}
	return t.IsInstant() && strings.TrimPrefix(text, "-") == "infinity"
}

func (t *Type) holdsNested(v *value.Value) bool {
	switch list := v.Kind == value.List; {
	case list && (t.ID == duck.TypeList || t.ID == duck.TypeArray && t.Length == len(v.Items)):
	case !list && (t.ID == duck.TypeMap || t.ID == duck.TypeStruct && slices.Equal(t.Names, v.Keys)):
	default:
		return false
	}
	for i := range v.Items {
		child := t.Children[len(t.Children)-1]
		if t.ID == duck.TypeStruct {
			child = t.Children[i]
		}
		if !child.Holds(&v.Items[i]) {
			return false
		}
	}
	return true
}
