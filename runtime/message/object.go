package message

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// Get returns o[key], which may be inherited or undefined.
func Get(o *Object, key string) Value {
	if row, ok := AsRow(o); ok {
		if i := row.columns.find(key); i >= 0 {
			return row.Cell(i)
		}
	}
	return orUndefined(o.Get(key))
}

// Own reads several of an object's own properties, a row's at least cost.
type Own struct {
	object *Object
	row    *Row
}

// OwnOf returns a reader of o's own properties.
func OwnOf(o *Object) Own {
	row, _ := AsRow(o)
	return Own{o, row}
}

// Has reports whether the object has key.
func (o Own) Has(key string) bool {
	if o.row != nil {
		return o.row.Has(key)
	}
	return HasOwn(o.object, key)
}

// Get returns the value under key, or undefined.
func (o Own) Get(key string) Value {
	if o.row != nil {
		return orUndefined(o.row.Get(key))
	}
	if plain := direct.PlainOf(o.object); plain != nil {
		return orUndefined(plain.Own(key))
	}
	if !HasOwn(o.object, key) {
		return Undefined
	}
	return Get(o.object, key)
}

// Has is JavaScript's `key in o`.
func Has(o *Object, key string) bool { return o.Get(key) != nil }

// Set does o[key] = v. As in non-strict code, a frozen object ignores it.
// "__proto__" is an ordinary key, so that data cannot swap a prototype.
func Set(o *Object, key string, v Value) {
	if row, ok := AsRow(o); ok {
		row.Set(key, v)
		return
	}
	if plain := direct.PlainOf(o); plain != nil && v != nil && plain.Set(key, v) {
		return
	}
	if key == "__proto__" {
		_ = o.DefineDataProperty(key, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		return
	}
	_ = o.Set(key, v)
}

// Delete removes o[key].
func Delete(o *Object, key string) { _ = o.Delete(key) }

// Keys returns o's own enumerable keys in order. The caller must not change
// the slice.
func Keys(o *Object) []string {
	if row, ok := AsRow(o); ok {
		return row.Keys()
	}
	if plain, names := plainNames(o); plain != nil {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !plain.IsListed(name) })
	}
	return o.Keys()
}

// plainNames returns nil unless o's keys can be read in place.
func plainNames(o *Object) (*direct.Plain, []string) {
	if plain := direct.PlainOf(o); plain != nil {
		if names, ok := plain.Names(); ok {
			return plain, names
		}
	}
	return nil, nil
}

// Entries iterates over o's own enumerable properties in order.
func Entries(o *Object) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) { eachEntry(o, yield) }
}

func eachEntry(o *Object, yield func(string, Value) bool) {
	if plain, names := plainNames(o); plain != nil {
		var room [8]string
		for _, name := range append(room[:0], names...) { // yield may change o
			if v := plain.Listed(name); v != nil && !yield(name, v) {
				return
			}
		}
		return
	}
	if row, ok := AsRow(o); ok {
		columns := row.columns
		for i, key := range columns.names {
			if v := row.listed(columns, i); v != nil && !yield(key, v) {
				return
			}
		}
		return
	}
	for _, key := range Keys(o) {
		if !yield(key, Get(o, key)) {
			return
		}
	}
}

// Assign copies from's own properties to o, as Object.assign does.
func Assign(o, from *Object) {
	source, isRow := AsRow(from)
	if target, ok := AsRow(o); ok && isRow && (target.columns == source.columns || slices.Equal(target.Keys(), source.Keys())) {
		for i := range source.Keys() {
			target.store(i, source.Cell(i))
		}
		return
	}
	for key, v := range Entries(from) {
		Set(o, key, v)
	}
}

// Len returns an array's length.
func Len(array *Object) int {
	if dense := direct.ArrayOf(array); dense != nil {
		return dense.Len()
	}
	return int(Get(array, "length").ToInteger())
}

// At returns array[i].
func At(array *Object, i int) Value {
	if dense := direct.ArrayOf(array); dense != nil {
		if v := dense.At(i); v != nil {
			return v
		}
	}
	return orUndefined(array.GetIdx(int64(i)))
}

// SetAt does array[i] = v.
func SetAt(array *Object, i int, v Value) { _ = array.Set(strconv.Itoa(i), v) }

// MaxItems is the longest array that is copied. A script can make a sparse one
// of any length at no cost.
const MaxItems = 1 << 25

// ErrTooManyItems reports an array longer than [MaxItems]. [Items] panics with
// it, and the engine turns that into the node's error.
var ErrTooManyItems = fmt.Errorf("RangeError: Invalid array length: the limit is %d", MaxItems)

// Items copies an array's elements into a slice.
func Items(array *Object) []Value {
	length := Len(array)
	if length > MaxItems {
		panic(ErrTooManyItems)
	}
	if dense := direct.ArrayOf(array); dense != nil {
		if items, ok := dense.Items(); ok {
			return append(make([]Value, 0, length), items...)
		}
	}
	items := make([]Value, length)
	for i := range items {
		items[i] = At(array, i)
	}
	return items
}

// SetItems replaces all of an array's elements, and takes over items.
func (r *Realm) SetItems(array *Object, items []Value) error {
	if dense := direct.ArrayOf(array); dense != nil && dense.SetItems(items) {
		return nil
	}
	Set(array, "length", Int(0)) // splice is slow to hand back what it removes
	_, err := r.Invoke(array, "splice", append([]Value{Int(0), Int(0)}, items...)...)
	return err
}

// RemoveAt takes element i out of an array and closes the gap.
func RemoveAt(array *Object, i int) {
	n := Len(array)
	if i < 0 || i >= n {
		return
	}
	for ; i < n-1; i++ {
		SetAt(array, i, At(array, i+1))
	}
	Set(array, "length", Int(n-1))
}

func orUndefined(v Value) Value {
	if v == nil {
		return Undefined
	}
	return v
}

// HasOwn is JavaScript's Object.hasOwn(o, key).
func HasOwn(o *Object, key string) bool {
	if row, ok := AsRow(o); ok {
		return row.Has(key)
	}
	if plain := direct.PlainOf(o); plain != nil {
		return plain.Has(key)
	}
	if o.Get(key) == nil {
		return false
	}
	// Only a root prototype is asked, because another may have getters that throw.
	if proto := o.Prototype(); proto == nil || mayBeIndex(key) || proto.Prototype() == nil && proto.Get(key) == nil {
		return true
	}
	return slices.Contains(o.GetOwnPropertyNames(), key)
}
