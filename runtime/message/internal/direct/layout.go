// Package direct reads and makes goja's values through copies of its struct
// definitions. goja's API allocates several times for each key that it lists
// or sets, which was most of what a node cost.
//
// Only the ordinary cases are handled here: data properties of plain objects,
// and arrays without holes. For the rest, callers go through goja's API. The
// copies are compared with goja's own at start-up, so a version of goja that
// differs fails every test and corrupts nothing.
package direct

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// words is an interface value: its dynamic type, and a pointer to its data.
type words struct{ kind, data unsafe.Pointer }

func wordsOf(v goja.Value) words { return *(*words)(unsafe.Pointer(&v)) }

func (w words) value() goja.Value { return *(*goja.Value)(unsafe.Pointer(&w)) }

// header is goja.Object.
type header struct {
	self        words
	runtime     *goja.Runtime
	weakMapRefs unsafe.Pointer
}

func headerOf(o *goja.Object) *header { return (*header)(unsafe.Pointer(o)) }

func (h *header) object() *goja.Object { return (*goja.Object)(unsafe.Pointer(h)) }

// Plain is goja's baseObject.
type Plain struct {
	class             string
	val               *goja.Object
	prototype         *goja.Object
	extensible        bool
	values            map[unistring.String]goja.Value
	propNames         []unistring.String
	lastSortedPropLen int
	idxPropCount      int
	symValues         unsafe.Pointer
	privateElements   unsafe.Pointer
}

// Array is goja's arrayObject.
type Array struct {
	baseObject     Plain
	values         []goja.Value
	length         uint32
	objCount       int
	propValueCount int
	lengthProp     property
}

// property is goja's valueProperty, which stands in for the value of an
// accessor, or of a property that is hidden or read-only.
type property struct {
	value                                        goja.Value
	writable, configurable, enumerable, accessor bool
	getterFunc, setterFunc                       *goja.Object
}

// dynamic is goja's dynamicObject.
type dynamic struct {
	baseDynamicObject struct{ val, prototype *goja.Object }
	d                 goja.DynamicObject
}

// kinds holds the dynamic types of goja's private implementations.
var kinds = func() (k struct{ plain, array, dynamic, property, integer, float, ascii, utf16, utf8 unsafe.Pointer }) {
	vm := goja.New()
	kindOf := func(o *goja.Object, mirror reflect.Type) unsafe.Pointer {
		mustMatch(reflect.ValueOf(o).Elem().Field(0).Elem().Type().Elem(), mirror)
		return headerOf(o).self.kind
	}
	mustMatch(reflect.TypeFor[goja.Object](), reflect.TypeFor[header]())
	array := vm.NewArray()
	k.plain = kindOf(vm.NewObject(), reflect.TypeFor[Plain]())
	k.array = kindOf(array, reflect.TypeFor[Array]())
	k.dynamic = kindOf(vm.NewDynamicObject(nil), reflect.TypeFor[dynamic]())
	k.property = wordsOf((*Array)(headerOf(array).self.data).baseObject.values["length"]).kind
	primitive := func(v goja.Value, like any) unsafe.Pointer {
		mustMatch(reflect.TypeOf(v), reflect.TypeOf(like))
		return wordsOf(v).kind
	}
	k.integer = primitive(vm.ToValue(1), int64(0))
	k.float = primitive(vm.ToValue(0.5), 0.5)
	k.ascii = primitive(vm.ToValue("a"), "")
	k.utf16 = primitive(goja.StringFromUTF16([]uint16{'é'}), []uint16{})
	k.utf8 = wordsOf(vm.ToValue("é")).kind
	return k
}()

func mustMatch(theirs, ours reflect.Type) {
	if !matches(theirs, ours) {
		panic(fmt.Sprintf("%v no longer has the layout of %v", theirs, ours))
	}
}

func matches(theirs, ours reflect.Type) bool {
	switch kind := theirs.Kind(); {
	case ours == reflect.TypeFor[unsafe.Pointer]():
		return kind == reflect.Pointer || kind == reflect.Map
	case ours == reflect.TypeFor[words]():
		return kind == reflect.Interface
	case ours.PkgPath() == "" && ours.Kind() != reflect.Struct:
		return kind == ours.Kind() && theirs.ConvertibleTo(ours)
	case kind != reflect.Struct || ours.Kind() != reflect.Struct:
		return theirs == ours
	case theirs.NumField() != ours.NumField():
		return false
	}
	for i := range theirs.NumField() {
		if a, b := theirs.Field(i), ours.Field(i); a.Name != b.Name || !matches(a.Type, b.Type) {
			return false
		}
	}
	return true
}

// Maker makes the objects of one runtime, each in as few allocations as it can.
type Maker struct {
	vm                      *goja.Runtime
	objectProto, arrayProto *goja.Object
}

// NewMaker returns a maker for vm.
func NewMaker(vm *goja.Runtime) Maker {
	return Maker{vm, vm.NewObject().Prototype(), vm.NewArray().Prototype()}
}

// Shell is room for a dynamic object within the value that backs it.
type Shell struct {
	header  header
	dynamic dynamic
}

// Dynamic is NewDynamicObject, in the given room.
func (m *Maker) Dynamic(s *Shell, d goja.DynamicObject) *goja.Object {
	o := s.header.object()
	s.header.self, s.header.runtime = words{kinds.dynamic, unsafe.Pointer(&s.dynamic)}, m.vm
	s.dynamic.baseDynamicObject.val, s.dynamic.baseDynamicObject.prototype, s.dynamic.d = o, m.objectProto, d
	return o
}

// Object returns the object that lives in s.
func (s *Shell) Object() *goja.Object { return s.header.object() }

// TurnPlain makes the object an empty plain one, with room for size properties.
func (s *Shell) TurnPlain(size int) *Plain {
	p := &Plain{
		class: plainClass, val: s.Object(), prototype: s.dynamic.baseDynamicObject.prototype, extensible: true,
		values: make(map[unistring.String]goja.Value, size), propNames: make([]unistring.String, 0, size),
	}
	s.header.self = words{kinds.plain, unsafe.Pointer(p)}
	return p
}

// Backing returns what backs a dynamic object, or nil for any other.
func Backing(o *goja.Object) goja.DynamicObject {
	if self := headerOf(o).self; self.kind == kinds.dynamic {
		return (*dynamic)(self.data).d
	}
	return nil
}
