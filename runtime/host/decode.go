package host

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"duckflow/runtime/message"
)

// decoder reads the child's records. It panics on a batch that is damaged.
type decoder struct {
	*handles
	in   []byte
	seen []*message.Object
	// keys spares the allocation of the names that every message repeats.
	keys map[string]string
}

const maxKeys = 4096

// record appends the values of the next record to values.
func (d *decoder) record(values []message.Value) []message.Value {
	for range d.take(1)[0] {
		values = append(values, d.value())
	}
	clear(d.seen)
	d.seen = d.seen[:0]
	return values
}

func (d *decoder) take(size int) []byte {
	taken := d.in[:size]
	d.in = d.in[size:]
	return taken
}

func (d *decoder) count() uint32  { return binary.LittleEndian.Uint32(d.take(4)) }
func (d *decoder) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))) }
func (d *decoder) sized() []byte  { return d.take(int(d.count())) }

// tagged is sized for a value whose tag is known.
func (d *decoder) tagged() []byte {
	d.take(1)
	return d.sized()
}

func (d *decoder) keep(o *message.Object) *message.Object {
	d.seen = append(d.seen, o)
	return o
}

func (d *decoder) construct(class string, args ...message.Value) *message.Object {
	o, err := d.realm.Construct(class, args...)
	if err != nil { // Such as a pattern that only V8 understands.
		o = d.realm.NewError(err.Error())
	}
	return d.keep(o)
}

func (d *decoder) value() message.Value {
	switch tag := d.take(1)[0]; tag {
	case tagUndefined:
		return message.Undefined
	case tagNull:
		return message.Null
	case tagFalse, tagTrue:
		return message.Bool(tag == tagTrue)
	case tagInt:
		return message.Int(int(int32(d.count())))
	case tagFloat:
		return message.Number(d.float())
	case tagString:
		return message.String(string(d.sized()))
	case tagBigInt:
		n, _ := new(big.Int).SetString(string(d.sized()), 10)
		return message.BigInt(n)
	case tagObject:
		return d.properties(d.keep(d.realm.NewObject()))
	case tagArray:
		array := d.keep(d.realm.NewArray(nil)) // Its items may refer to it.
		_ = d.realm.SetItems(array, d.items())
		return array
	case tagBuffer:
		return d.keep(d.realm.NewBuffer(bytes.Clone(d.sized())))
	case tagDate:
		return d.construct("Date", message.Number(d.float()))
	case tagSeen:
		return d.seen[d.count()]
	default:
		return d.rare(tag)
	}
}

func (d *decoder) rare(tag byte) *message.Object {
	switch tag {
	case tagMap:
		collection := d.construct("Map")
		for items := d.items(); len(items) > 0; items = items[2:] {
			_, _ = d.realm.Invoke(collection, "set", items[0], items[1])
		}
		return collection
	case tagSet:
		collection := d.construct("Set")
		for _, item := range d.items() {
			_, _ = d.realm.Invoke(collection, "add", item)
		}
		return collection
	case tagRegExp:
		return d.construct("RegExp", message.String(string(d.sized())), d.value())
	case tagError:
		name := message.String(string(d.sized()))
		failure := d.construct("Error", d.value())
		message.SetHidden(failure, "name", name)
		message.SetHidden(failure, "stack", d.value())
		d.take(1)
		return d.properties(failure)
	case tagTyped:
		class := string(d.sized())
		memory := message.Get(d.realm.NewBuffer(bytes.Clone(d.tagged())), "buffer").(*message.Object)
		if class == "ArrayBuffer" {
			return d.keep(memory)
		}
		return d.construct(class, memory)
	case tagLent:
		return d.keep(d.standIn(d.count(), string(d.tagged())))
	case tagReturned:
		return d.keep(d.returned())
	case tagInstance:
		var instance *message.Object
		if d.take(1)[0] == tagLent {
			instance = d.instances.New(borrowedClass{d.borrow(d.count())})
		} else {
			instance = d.realm.NewInstance(d.returned())
		}
		d.take(1)
		return d.properties(d.keep(instance))
	}
	panic(fmt.Errorf("a value is of the unknown kind %d", tag))
}

func (d *decoder) returned() *message.Object {
	id := d.count()
	if d.lent[id] == nil {
		panic(fmt.Errorf("object %d was never lent", id))
	}
	return d.lent[id]
}

func (d *decoder) items() []message.Value {
	items := make([]message.Value, min(int(d.count()), len(d.in)))
	for i := range items {
		items[i] = d.value()
	}
	return items
}

func (d *decoder) properties(o *message.Object) *message.Object {
	for range d.count() {
		spelt := d.tagged()
		key, known := d.keys[string(spelt)]
		if !known {
			if key = string(spelt); len(d.keys) < maxKeys && len(key) <= 64 {
				d.keys[key] = key
			}
		}
		message.Set(o, key, d.value())
	}
	return o
}
