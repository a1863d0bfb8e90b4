package direct

import (
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
)

// stackRoom is enough for a call that is not deeply nested.
const stackRoom = 64

// Stack lends the interpreter its value stack. goja drops that after each
// outermost call, and grows another in several steps.
type Stack struct {
	inUse *[]goja.Value
	room  [stackRoom]goja.Value
}

// StackOf returns a stack for vm.
func StackOf(vm *goja.Runtime) *Stack {
	stack := reflect.ValueOf(vm).Elem().FieldByName("vm").Elem().FieldByName("stack")
	mustMatch(stack.Type(), reflect.TypeFor[[]goja.Value]())
	return &Stack{inUse: (*[]goja.Value)(unsafe.Pointer(stack.UnsafeAddr()))}
}

// Lend goes before an outermost call.
func (s *Stack) Lend() {
	if *s.inUse == nil {
		*s.inUse = s.room[:0]
	}
}

// Clear follows that call, so that its values can be collected.
func (s *Stack) Clear() {
	if *s.inUse == nil {
		clear(s.room[:])
	}
}
