package cells

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"unicode/utf8"

	"duckflow/data/value"
	"duckflow/runtime/message"
)

// maxDepth is well inside the nesting that DuckDB's parser allows.
const maxDepth = 200

var errTooDeep = fmt.Errorf("the value contains itself, or is nested more than %d levels deep", maxDepth)

// FromMessage returns v as a SQL value that shares no memory that JavaScript can change.
func FromMessage(realm *message.Realm, v message.Value) (value.Value, error) {
	return convert(realm, v, 0)
}

func convert(realm *message.Realm, v message.Value, depth int) (value.Value, error) {
	var scalar value.Value
	if loadScalar(&scalar, v) {
		return scalar, nil
	}
	switch kind := message.KindOf(v); kind {
	case message.KindUndefined, message.KindNull:
		return value.Value{}, nil
	case message.KindBool:
		return value.OfBool(v.ToBoolean()), nil
	case message.KindBigInt:
		if n, _ := v.Export().(*big.Int); n.BitLen() > 127 {
			return value.OfString(v.String()), nil // past HUGEINT; a column casts from text as exactly
		}
		return value.OfDigits(v.String()), nil
	case message.KindDate:
		if t, valid := message.AsTime(v); valid {
			return value.OfTime(t), nil
		}
		return value.Value{}, errors.New("an Invalid Date cannot be stored")
	case message.KindBuffer:
		b, _ := message.AsBytes(v)
		return value.Value{Kind: value.Blob, Text: string(b)}, nil
	case message.KindFunction, message.KindSymbol:
		return value.Value{}, fmt.Errorf("a %s cannot be stored", kind)
	case message.KindRegExp, message.KindError:
		return value.OfString(Text(v)), nil
	default:
		if depth == maxDepth {
			return value.Value{}, errTooDeep
		}
		return convertNested(realm, v.(*message.Object), kind, depth+1)
	}
}

// loadScalar puts a number or a string into a zero value, and reports false for anything else.
func loadScalar(into *value.Value, v message.Value) bool {
	if f, ok := message.AsNumber(v); ok {
		if n := int64(f); math.Abs(f) <= message.MaxSafeInteger && float64(n) == f {
			into.Kind, into.Int = value.Int, n
		} else {
			into.Kind, into.Int = value.Float, int64(math.Float64bits(f))
		}
		return true
	}
	text, ok := message.AsString(v)
	if ok {
		into.Kind, into.Text = value.String, validText(text)
	}
	return ok
}

// Text returns String(v) as the valid UTF-8 that DuckDB needs.
func Text(v message.Value) string { return validText(message.Text(v)) }

func validText(text string) string {
	if !utf8.ValidString(text) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return text
}

func convertNested(realm *message.Realm, o *message.Object, kind message.Kind, depth int) (value.Value, error) {
	var keys []string
	var members []message.Value
	switch {
	case message.KindOf(message.Get(o, "toJSON")) == message.KindFunction:
		replaced, err := realm.Invoke(o, "toJSON")
		if err != nil {
			return value.Value{}, err
		}
		return convert(realm, replaced, depth)
	case kind == message.KindArray, kind == message.KindOther && message.Has(o, "BYTES_PER_ELEMENT"):
		members = message.Items(o)
	case kind == message.KindSet:
		members = message.FirstMembers(o, math.MaxInt)
	case kind == message.KindMap:
		keys = []string{}
		for _, pair := range message.FirstMembers(o, math.MaxInt) {
			keys, members = append(keys, Text(message.At(pair.(*message.Object), 0))), append(members, message.At(pair.(*message.Object), 1))
		}
	case kind == message.KindOther && message.Has(o, "then"):
		return value.Value{}, errors.New("a Promise cannot be stored; await it")
	default:
		keys = []string{}
		for key, member := range message.Entries(o) {
			if k := message.KindOf(member); k != message.KindUndefined && k != message.KindFunction {
				keys, members = append(keys, key), append(members, member)
			}
		}
	}
	items := make([]value.Value, len(members))
	for i, member := range members {
		var err error
		if items[i], err = convert(realm, member, depth); err != nil {
			return value.Value{}, err
		}
	}
	if keys == nil {
		return value.OfList(items), nil
	}
	return value.OfStruct(keys, items), nil
}

// AppendProperties appends the values of an object's properties, and returns
// their keys, which the caller must not change. An undefined value has the kind Default.
// A cell of a query's row that was not changed is taken as DuckDB gave it.
func AppendProperties(realm *message.Realm, into []value.Value, o *message.Object) ([]string, []value.Value, error) {
	row, isRow := message.AsRow(o)
	var keys []string
	var source *page
	var at int
	if isRow {
		source, at = sourceOf(row)
		keys = row.Keys()
	} else {
		keys = message.Keys(o)
	}
	start := len(into)
	into = append(into, make([]value.Value, len(keys))...)
	for i, key := range keys {
		var member message.Value
		v := &into[start+i]
		column := math.MaxInt
		switch {
		case !isRow || i >= len(row.Keys()) || row.Keys()[i] != key: // a toJSON may have changed the row
			member = message.Get(o, key)
		case source != nil && row.Stored(i) == nil:
			source.Load(v, at, row.SourceColumn(i))
			continue
		default:
			member, column = row.Cell(i), row.SourceColumn(i)
		}
		if message.IsUndefined(member) {
			v.Kind = value.Default
		} else if !loadScalar(v, member) {
			var err error
			if *v, err = convert(realm, member, 0); err != nil {
				return nil, nil, fmt.Errorf("property %q: %w", key, err)
			}
			if source != nil {
				_, isRow = message.AsRow(o)
			}
		}
		if source != nil && column < len(source.Types) && source.Types[column].NeedsFit() {
			// JavaScript has no UNION tags, and sorts keys, so a cell that was only read has lost something.
			if read, err := convert(realm, source.Cell(at, column), 0); err == nil && reflect.DeepEqual(read, *v) {
				*v = source.Value(at, column)
			}
		}
	}
	return keys, into, nil
}

// FitToSource readies the values of a query's row for columns like those that they were read from.
func FitToSource(o *message.Object, values []value.Value) {
	row, isRow := message.AsRow(o)
	if !isRow {
		return
	}
	if source, _ := sourceOf(row); source != nil {
		for i := range values {
			if column := row.SourceColumn(i); column < len(source.Types) {
				if t := source.Types[column]; t.NeedsFit() && t.Holds(&values[i]) {
					values[i] = t.Fit(values[i])
				}
			}
		}
	}
}
