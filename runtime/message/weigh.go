package message

import (
	"github.com/dop251/goja"

	"duckflow/runtime/message/internal/direct"
)

// What goja's values take, roughly, in bytes.
const (
	slotWeight     = 16
	propertyWeight = 48
	rowWeight      = 200
	objectWeight   = 400
)

const (
	// weighedMembers is how many of an array's or object's members stand for all.
	weighedMembers = 16
	// weighedObjects bounds the work, and ends a walk round a cycle.
	weighedObjects = 64
)

// Weigh estimates, from a sample, the bytes that v keeps alive. What v shares
// with other values counts in full. Like cloning, it may run getters.
func (r *Realm) Weigh(v Value) (bytes int) {
	w := weigher{}
	_ = r.vm.Try(func() { bytes = w.value(v) })
	return bytes
}

type weigher struct {
	seen  [weighedObjects]*Object
	count int
}

func (w *weigher) value(v Value) int {
	switch v := v.(type) {
	case goja.String:
		return slotWeight + direct.Size(v)
	case *Object:
		if w.count == len(w.seen) {
			return rowWeight
		}
		for _, seen := range w.seen[:w.count] {
			if seen == v {
				return 0
			}
		}
		w.seen[w.count] = v
		w.count++
		return w.object(v)
	}
	return 0
}

func (w *weigher) object(o *Object) int {
	if row, ok := AsRow(o); ok {
		return rowWeight + w.members(len(row.Keys()), slotWeight, func(i int) Value {
			if v := row.Stored(i); v != nil {
				return v
			}
			return row.table.Cell(row.at, row.SourceColumn(i))
		})
	}
	switch objectKind(o) {
	case KindBuffer:
		b, _ := AsBytes(o)
		return objectWeight + len(b)
	case KindArray:
		return rowWeight + w.members(Len(o), slotWeight, func(i int) Value { return At(o, i) })
	case KindMap, KindSet:
		first := FirstMembers(o, weighedMembers)
		return objectWeight + w.members(int(Get(o, "size").ToInteger()), propertyWeight, func(i int) Value {
			if len(first) == 0 {
				return nil
			}
			return first[i%len(first)]
		})
	case KindObject:
		keys := Keys(o)
		return objectWeight + w.members(len(keys), propertyWeight, func(i int) Value {
			if keys[i] == "req" || keys[i] == "res" { // these are made when read
				return nil
			}
			return o.Get(keys[i])
		})
	case KindOther:
		if size, ok := AsNumber(Get(o, "byteLength")); ok {
			return objectWeight + int(size)
		}
	}
	return objectWeight
}

// members weighs n values, each in a place of the given size.
func (w *weigher) members(n, place int, at func(i int) Value) int {
	samples, sum := min(n, weighedMembers), 0
	for i := range samples {
		sum += w.value(at(i * n / samples))
	}
	return n*place + int(min(float64(sum)*float64(n)/float64(max(samples, 1)), 1<<40))
}
