package direct

import (
	"slices"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// ArrayOf returns nil unless o is an array that keeps its elements in a slice.
func ArrayOf(o *goja.Object) *Array {
	if self := headerOf(o).self; self.kind == kinds.array {
		return (*Array)(self.data)
	}
	return nil
}

// Array returns an array that takes over items, none of which is nil.
func (m *Maker) Array(items []goja.Value) *goja.Object {
	all := new(struct {
		header header
		array  Array
		names  [1]unistring.String
	})
	a, o := &all.array, all.header.object()
	all.header.self, all.header.runtime = words{kinds.array, unsafe.Pointer(a)}, m.vm
	all.names[0], a.lengthProp.writable = "length", true
	base := &a.baseObject
	base.class, base.val, base.prototype, base.extensible, base.propNames = "Array", o, m.arrayProto, true, all.names[:]
	base.values = map[unistring.String]goja.Value{"length": words{kinds.property, unsafe.Pointer(&a.lengthProp)}.value()}
	a.adopt(items)
	return o
}

func (a *Array) adopt(items []goja.Value) {
	// goja takes spare capacity for holes.
	a.values, a.length, a.objCount = slices.Clip(items), uint32(len(items)), len(items)
}

// Named returns the array's properties other than its elements.
func (a *Array) Named() *Plain { return &a.baseObject }

// Len returns the array's length.
func (a *Array) Len() int { return int(a.length) }

// At returns element i if it is there and ordinary, or else nil.
func (a *Array) At(i int) goja.Value {
	if uint(i) < uint(len(a.values)) && !isSpecial(a.values[i]) {
		return a.values[i]
	}
	return nil
}

// Items returns the array's own slice, unless it has holes or elements that
// are not ordinary.
func (a *Array) Items() ([]goja.Value, bool) {
	if len(a.values) != a.Len() {
		return nil, false
	}
	for _, v := range a.values {
		if v == nil || isSpecial(v) {
			return nil, false
		}
	}
	return a.values, true
}

// SetItems makes the array take over items, unless it might refuse them.
func (a *Array) SetItems(items []goja.Value) (done bool) {
	if done = a.propValueCount == 0 && a.baseObject.extensible && a.lengthProp.writable; done {
		a.adopt(items)
	}
	return done
}
