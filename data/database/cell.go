package database

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/google/uuid"
	"github.com/twpayne/go-geom/encoding/wkb"
	"github.com/twpayne/go-geom/encoding/wkbcommon"
	"github.com/twpayne/go-geom/encoding/wkt"

	"duckflow/data/value"
)

type hugeInt struct{ lower, upper uint64 }

type interval struct {
	months, days int32
	micros       int64
}

const microsPerDay = 24 * 60 * 60 * 1e6

// value converts one cell. A type that JavaScript lacks becomes the text that
// DuckDB would print and can read again.
func (v *vector) value(row int) value.Value {
	if v.isNull(row) {
		return value.Value{}
	}
	switch v.ID {
	case duck.TypeVarchar:
		if v.JSON {
			return value.Value{Kind: value.JSON, Text: v.textAt(row)}
		}
		return value.OfString(v.textAt(row))
	case duck.TypeDouble:
		return value.OfFloat(at[float64](v, row))
	case duck.TypeFloat:
		return value.OfFloat(float64(at[float32](v, row)))
	case duck.TypeBoolean:
		return value.OfBool(at[bool](v, row))
	case duck.TypeDecimal:
		return v.decimal(row)
	case duck.TypeEnum:
		return value.OfString(v.Names[v.integer(row).Int])
	case duck.TypeGeometry:
		return geometry(v.textAt(row))
	case duck.TypeBlob:
		return value.Value{Kind: value.Blob, Text: v.textAt(row)}
	case duck.TypeDate, duck.TypeTimestamp, duck.TypeTimestampTZ, duck.TypeTimestampS, duck.TypeTimestampMS, duck.TypeTimestampNS:
		return v.instant(row)
	case duck.TypeList, duck.TypeArray, duck.TypeMap, duck.TypeStruct, duck.TypeUnion:
		return v.nested(row)
	case duck.TypeTime, duck.TypeTimeNS, duck.TypeTimeTZ, duck.TypeInterval, duck.TypeUUID, duck.TypeBit:
		return value.OfString(v.printed(row))
	case duck.TypeBigNum:
		return bigNum(v.textAt(row))
	}
	return v.integer(row)
}

func (v *vector) integer(row int) value.Value {
	switch v.storage {
	case duck.TypeBigInt:
		return value.OfInt(at[int64](v, row))
	case duck.TypeInteger:
		return value.OfInt(int64(at[int32](v, row)))
	case duck.TypeSmallInt:
		return value.OfInt(int64(at[int16](v, row)))
	case duck.TypeTinyInt:
		return value.OfInt(int64(at[int8](v, row)))
	case duck.TypeUInteger:
		return value.OfInt(int64(at[uint32](v, row)))
	case duck.TypeUSmallInt:
		return value.OfInt(int64(at[uint16](v, row)))
	case duck.TypeUTinyInt:
		return value.OfInt(int64(at[uint8](v, row)))
	case duck.TypeUBigInt:
		return hugeInt{lower: at[uint64](v, row)}.value(false)
	case duck.TypeHugeInt, duck.TypeUHugeInt:
		return at[hugeInt](v, row).value(v.storage == duck.TypeHugeInt)
	}
	return value.Value{}
}

func (h hugeInt) value(signed bool) value.Value {
	if low := int64(h.lower); int64(h.upper) == low>>63 && (signed || low >= 0) {
		return value.OfInt(low)
	}
	n := new(big.Int).SetUint64(h.upper)
	if signed {
		n.SetInt64(int64(h.upper))
	}
	n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(h.lower))
	return value.OfDigits(n.String())
}

func (v *vector) decimal(row int) value.Value {
	n := v.integer(row)
	switch {
	case v.Scale == 0:
		return n
	case n.Kind == value.Int && v.Scale < 18 && -1e18 < n.Int && n.Int < 1e18:
		return value.Value{Kind: value.Decimal, Int: n.Int, Scale: v.Scale}
	}
	return value.OfDigits(value.WithPoint(n.String(), int(v.Scale)))
}

// bigNum reads three bytes of sign and length, and a magnitude that is inverted if negative.
func bigNum(stored string) value.Value {
	magnitude, sign := []byte(stored[3:]), ""
	if stored[0]&0x80 == 0 {
		sign = "-"
		for i := range magnitude {
			magnitude[i] = ^magnitude[i]
		}
	}
	return value.OfDigits(sign + new(big.Int).SetBytes(magnitude).String())
}

// geometry turns well-known binary, which DuckDB does not cast back, into well-known text.
func geometry(stored string) value.Value {
	shape, err := wkb.Unmarshal([]byte(stored), wkbcommon.WKBOptionEmptyPointHandling(wkbcommon.EmptyPointHandlingNaN))
	if err == nil {
		if text, err := wkt.Marshal(shape); err == nil {
			return value.OfString(strings.ReplaceAll(text, "+Inf", "Inf"))
		}
	}
	return value.Value{Kind: value.Blob, Text: stored}
}

func (v *vector) instant(row int) value.Value {
	var n, infinite int64
	if v.ID == duck.TypeDate {
		n, infinite = int64(at[int32](v, row)), math.MaxInt32
	} else {
		n, infinite = at[int64](v, row), math.MaxInt64
	}
	switch {
	case n == infinite:
		return value.OfString("infinity")
	case n == -infinite:
		return value.OfString("-infinity")
	case v.ID == duck.TypeTimestampNS:
		return value.OfTime(time.Unix(0, n))
	case v.ID == duck.TypeTimestampMS:
		n *= 1e3
	case v.ID == duck.TypeTimestampS:
		n *= 1e6
	case v.ID == duck.TypeDate && max(n, -n) > math.MaxInt64/int64(microsPerDay):
		return value.OfString(time.Unix(n*24*60*60, 0).UTC().Format(time.DateOnly))
	case v.ID == duck.TypeDate:
		n *= microsPerDay
	}
	return value.Value{Kind: value.Time, Int: n}
}

func (v *vector) nested(row int) value.Value {
	switch v.ID {
	case duck.TypeUnion:
		member := at[uint8](v, row)
		held := v.children[member].value(row)
		held.Tag = tagOf(v.Names[member])
		return held
	case duck.TypeArray:
		return value.OfList(v.children[0].values(listEntry{uint64(row * v.Length), uint64(v.Length)}))
	case duck.TypeList:
		return value.OfList(v.children[0].values(at[listEntry](v, row)))
	case duck.TypeMap:
		entries := at[listEntry](v, row)
		keys := make([]string, entries.length)
		for i := range keys {
			keys[i] = v.children[0].value(int(entries.offset) + i).String()
		}
		return value.OfStruct(keys, v.children[1].values(entries))
	}
	fields := make([]value.Value, len(v.children))
	for i := range fields {
		fields[i] = v.children[i].value(row)
	}
	if len(v.Names) > 0 && v.Names[0] == "" {
		return value.OfList(fields) // row(1, 2) has no field names.
	}
	return value.OfStruct(v.Names, fields)
}

func (v *vector) values(part listEntry) []value.Value {
	items := make([]value.Value, part.length)
	for i := range items {
		items[i] = v.value(int(part.offset) + i)
	}
	return items
}

func (v *vector) printed(row int) string {
	switch v.ID {
	case duck.TypeTime:
		return clock(at[uint64](v, row), 1e6)
	case duck.TypeTimeNS:
		return clock(at[uint64](v, row), 1e9)
	case duck.TypeTimeTZ:
		return zonedClock(at[uint64](v, row))
	case duck.TypeInterval:
		return at[interval](v, row).String()
	case duck.TypeUUID:
		var id uuid.UUID
		stored := at[hugeInt](v, row)
		binary.BigEndian.PutUint64(id[:], stored.upper^1<<63)
		binary.BigEndian.PutUint64(id[8:], stored.lower)
		return id.String()
	}
	// A BIT is a count of padding bits, and then the bytes.
	stored := v.textAt(row)
	var bits []byte
	for i := 1; i < len(stored); i++ {
		bits = fmt.Appendf(bits, "%08b", stored[i])
	}
	return string(bits[stored[0]:])
}

func clock(ticks, perSecond uint64) string {
	seconds := ticks / perSecond
	text := fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if fraction := ticks % perSecond; fraction != 0 {
		text += "." + strings.TrimRight(strconv.FormatUint(perSecond+fraction, 10)[1:], "0")
	}
	return text
}

// zonedClock reads 40 bits of microseconds and 24 of offset, counted down from the greatest.
func zonedClock(stored uint64) string {
	const greatestOffset = 16*60*60 - 1
	offset, sign := greatestOffset-int64(stored&(1<<24-1)), "+"
	if offset < 0 {
		offset, sign = -offset, "-"
	}
	return clock(stored>>24, 1e6) + sign + strings.TrimSuffix(strings.TrimSuffix(clock(uint64(offset), 1), ":00"), ":00")
}

func (span interval) String() string {
	var parts []string
	for i, n := range [...]int32{span.months / 12, span.months % 12, span.days} {
		if unit := [...]string{"year", "month", "day"}[i]; n == 1 || n == -1 {
			parts = append(parts, fmt.Sprint(n, " ", unit))
		} else if n != 0 {
			parts = append(parts, fmt.Sprint(n, " ", unit, "s"))
		}
	}
	if span.micros < 0 {
		parts = append(parts, "-"+clock(uint64(-span.micros), 1e6))
	} else if span.micros > 0 || parts == nil {
		parts = append(parts, clock(uint64(span.micros), 1e6))
	}
	return strings.Join(parts, " ")
}
