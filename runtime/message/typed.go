package message

import "github.com/dop251/goja"

// TypedBytes returns the class and the memory of an ArrayBuffer or a typed array.
func (r *Realm) TypedBytes(o *Object) (class string, memory []byte, ok bool) {
	tag := o.GetSymbol(goja.SymToStringTag)
	if tag == nil || !Has(o, "byteLength") || r.vm.ExportTo(o, &memory) != nil {
		return "", nil, false
	}
	return tag.String(), memory, true
}
