package direct

import (
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

const plainClass = "Object"

var mapType = reflect.TypeFor[map[string]any]()

// PlainOf returns nil unless o is a plain object or an instance of a plain class.
func PlainOf(o *goja.Object) *Plain {
	if self := headerOf(o).self; self.kind == kinds.plain && (*Plain)(self.data).class == plainClass {
		return (*Plain)(self.data)
	}
	return nil
}

// Object returns the object that p is the inside of.
func (p *Plain) Object() *goja.Object { return p.val }

// Plain returns an empty object with room for size properties.
func (m *Maker) Plain(size int) *Plain {
	return m.plain(size, make(map[unistring.String]goja.Value, size))
}

func (m *Maker) plain(size int, values map[unistring.String]goja.Value) *Plain {
	all := new(struct {
		header header
		plain  Plain
		names  [4]unistring.String
	})
	p := &all.plain
	all.header.self, all.header.runtime = words{kinds.plain, unsafe.Pointer(p)}, m.vm
	p.class, p.val, p.prototype, p.extensible, p.values = plainClass, all.header.object(), m.objectProto, true, values
	if p.propNames = all.names[:0]; size > len(all.names) {
		p.propNames = make([]unistring.String, 0, size)
	}
	return p
}

// Put adds or replaces a property of an object that no script has seen yet.
func (p *Plain) Put(key string, v goja.Value) {
	name, before := unistring.NewFromString(key), len(p.values)
	if p.values[name] = v; len(p.values) > before {
		p.propNames = append(p.propNames, name)
	}
}

// Has reports whether the object has key as its own.
func (p *Plain) Has(key string) bool { return p.probe(key) != nil }

// probe is for a key that is mostly absent, which a few names show sooner than the map.
func (p *Plain) probe(key string) goja.Value {
	name := unistring.NewFromString(key)
	if len(p.propNames) <= 8 && !slices.Contains(p.propNames, name) {
		return nil
	}
	return p.values[name]
}

// Own returns the object's own value under key, or nil. It may run a getter.
func (p *Plain) Own(key string) goja.Value {
	v := p.probe(key)
	if isSpecial(v) {
		return p.val.Get(key)
	}
	return v
}

// Set does o[key] = v, unless that might run a setter or be refused.
func (p *Plain) Set(key string, v goja.Value) (done bool) {
	name := unistring.NewFromString(key)
	if old := p.values[name]; old != nil {
		if isSpecial(old) {
			return false
		}
	} else {
		// While a script lists the keys, goja keeps a mark in their last spare place.
		names := p.propNames
		marked := cap(names) > len(names) && names[:cap(names)][cap(names)-1] != ""
		if marked || !p.extensible || p.mayInherit(key) {
			return false
		}
		p.propNames = append(p.propNames, name)
	}
	p.values[name] = v
	return true
}

// mayInherit asks only a root prototype, because another may have getters.
func (p *Plain) mayInherit(key string) bool {
	proto := p.prototype
	return proto != nil && (proto.ExportType() != mapType || proto.Prototype() != nil || proto.Get(key) != nil)
}

func isSpecial(v goja.Value) bool { return wordsOf(v).kind == kinds.property }

// Names returns the object's own keys, hidden ones too, until it next changes.
// It reports false if goja would first have to sort or decode them.
func (p *Plain) Names() ([]string, bool) {
	for i, name := range p.propNames {
		if name != "" && (name[0] >= utf8.RuneSelf || name[0]-'0' <= 9 && i >= p.lastSortedPropLen) {
			return nil, false
		}
	}
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(p.propNames))), len(p.propNames)), true
}

// Listed returns the value under one of [Plain.Names], or nil if that is hidden
// or gone. It may run a getter.
func (p *Plain) Listed(name string) goja.Value {
	v := p.values[unistring.String(name)]
	switch {
	case !isSpecial(v):
		return v
	case (*property)(wordsOf(v).data).enumerable:
		return p.val.Get(name)
	}
	return nil
}

// IsListed reports whether one of [Plain.Names] is enumerable.
func (p *Plain) IsListed(name string) bool {
	v := p.values[unistring.String(name)]
	return !isSpecial(v) || (*property)(wordsOf(v).data).enumerable
}

// Values fills into with the values under [Plain.Names], unless one is not an ordinary property.
func (p *Plain) Values(into []goja.Value) (done bool) {
	for i, name := range p.propNames {
		if into[i] = p.values[name]; isSpecial(into[i]) {
			return false
		}
	}
	return true
}

// Nested is a property whose value is an object.
type Nested struct {
	name  unistring.String
	Value *goja.Object
}

// Copy returns a shallow copy of p, and appends the objects in it to nested. It
// returns nil if p has a property that is not ordinary.
func (m *Maker) Copy(p *Plain, nested []Nested) (*Plain, []Nested) {
	for _, name := range p.propNames {
		v := p.values[name]
		if o, ok := v.(*goja.Object); ok {
			nested = append(nested, Nested{name, o})
		} else if isSpecial(v) {
			return nil, nil
		}
	}
	c := m.plain(len(p.propNames), maps.Clone(p.values))
	c.propNames = append(c.propNames, p.propNames...)
	c.lastSortedPropLen, c.idxPropCount = p.lastSortedPropLen, p.idxPropCount
	if p.prototype != nil {
		c.prototype = p.prototype
	}
	return c, nested
}

// Replace gives a property of a copy another value.
func (p *Plain) Replace(at Nested, v goja.Value) { p.values[at.name] = v }
