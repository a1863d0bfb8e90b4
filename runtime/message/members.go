package message

import "github.com/dop251/goja"

// FirstMembers returns up to limit values of a Set, or [key, value] pairs of a Map.
func FirstMembers(collection *Object, limit int) (members []Value) {
	iterate, ok := goja.AssertFunction(collection.GetSymbol(goja.SymIterator))
	if !ok {
		return nil
	}
	result, _ := iterate(collection)
	iterator, ok := result.(*Object)
	if !ok {
		return nil
	}
	for next, ok := goja.AssertFunction(iterator.Get("next")); ok && len(members) < limit; {
		result, _ := next(iterator)
		step, isStep := result.(*Object)
		if !isStep || Get(step, "done").ToBoolean() {
			break
		}
		members = append(members, Get(step, "value"))
	}
	return members
}

// IsThrown reports whether a recovered panic is an exception that JavaScript could have caught.
func IsThrown(cause any) bool {
	switch cause.(type) {
	case *goja.Exception, Value:
		return true
	}
	return false
}
