package host

import (
	"encoding/binary"
	"fmt"
	"math"

	"duckflow/runtime/message"
)

// encoder writes records for the child.
type encoder struct {
	*handles
	out   []byte
	start int // of the record
	seen  map[*message.Object]uint32
}

// record adds a record to out. If a value cannot be read or is too large, it adds nothing.
func (e *encoder) record(values ...message.Value) (err error) {
	e.start = len(e.out)
	complete := false
	defer func() {
		if !complete {
			e.out = e.out[:e.start]
		}
		if len(e.seen) > 64 {
			e.seen = nil
		}
		clear(e.seen)
	}()
	e.out = append(e.out, byte(len(values)))
	for _, v := range values {
		if err := e.value(v, 0); err != nil {
			return err
		}
	}
	complete = true
	return nil
}

func (e *encoder) counted(tag byte, count int) {
	e.out = binary.LittleEndian.AppendUint32(append(e.out, tag), uint32(count))
}

func (e *encoder) float(tag byte, f float64) {
	e.out = binary.LittleEndian.AppendUint64(append(e.out, tag), math.Float64bits(f))
}

func (e *encoder) text(tag byte, s string) {
	e.counted(tag, len(s))
	e.out = append(e.out, s...)
}

func (e *encoder) flag(set bool) {
	if set {
		e.out = append(e.out, tagTrue)
	} else {
		e.out = append(e.out, tagFalse)
	}
}

func (e *encoder) value(v message.Value, depth int) error {
	switch kind := message.KindOf(v); kind {
	case message.KindUndefined, message.KindSymbol:
		e.out = append(e.out, tagUndefined)
	case message.KindNull:
		e.out = append(e.out, tagNull)
	case message.KindBool:
		e.flag(v.ToBoolean())
	case message.KindNumber:
		if f := v.ToFloat(); math.Float64bits(float64(int32(f))) == math.Float64bits(f) {
			e.counted(tagInt, int(f))
		} else {
			e.float(tagFloat, f)
		}
	case message.KindBigInt:
		e.text(tagBigInt, v.String())
	case message.KindString:
		e.text(tagString, v.String())
	default:
		if o := v.(*message.Object); !e.repeats(o) {
			if err := e.object(o, kind, depth+1); err != nil {
				return err
			}
		}
	}
	if message.TooLong(len(e.out) - e.start) {
		return fmt.Errorf("a message for Node.js may be at most %d MiB", message.MaxText()>>20)
	}
	return nil
}

// repeats writes a reference if the record already has the object.
func (e *encoder) repeats(o *message.Object) bool {
	index, seen := e.seen[o]
	switch {
	case seen:
		e.counted(tagSeen, int(index))
	case e.seen == nil:
		e.seen = map[*message.Object]uint32{o: 0}
	default:
		e.seen[o] = uint32(len(e.seen))
	}
	return seen
}

func (e *encoder) object(o *message.Object, kind message.Kind, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("a message for Node.js may be nested at most %d levels deep", maxDepth)
	}
	switch kind {
	case message.KindObject:
		return e.instance(o, depth)
	case message.KindArray:
		return e.list(tagArray, message.Items(o), depth)
	case message.KindBuffer:
		bytes, _ := message.AsBytes(o)
		e.counted(tagBuffer, len(bytes))
		e.out = append(e.out, bytes...)
	case message.KindDate:
		milliseconds := math.NaN()
		if t, valid := message.AsTime(o); valid {
			milliseconds = float64(t.UnixMilli())
		}
		e.float(tagDate, milliseconds)
	case message.KindSet:
		return e.list(tagSet, message.FirstMembers(o, math.MaxInt), depth)
	case message.KindMap:
		var flat []message.Value
		for _, pair := range message.FirstMembers(o, math.MaxInt) {
			flat = append(flat, message.Items(pair.(*message.Object))...)
		}
		return e.list(tagMap, flat, depth)
	case message.KindRegExp:
		e.text(tagRegExp, message.Get(o, "source").String())
		e.text(tagString, message.Get(o, "flags").String())
	case message.KindError:
		e.text(tagError, message.Get(o, "name").String())
		e.text(tagString, message.Get(o, "message").String())
		e.text(tagString, message.Get(o, "stack").String())
		return e.properties(o, depth)
	default:
		if name, bytes, ok := e.realm.TypedBytes(o); ok {
			e.text(tagTyped, name)
			e.counted(tagBuffer, len(bytes))
			e.out = append(e.out, bytes...)
		} else {
			e.lendWhole(o, kind == message.KindFunction)
		}
	}
	return nil
}

func (e *encoder) lendWhole(o *message.Object, callable bool) {
	e.counted(tagLent, int(e.lend(o)))
	e.flag(callable)
}

func isPlain(o *message.Object) bool {
	prototype := o.Prototype()
	return prototype == nil || prototype.Prototype() == nil
}

// instance writes an object with its class. What an earlier child lent is only its properties now.
func (e *encoder) instance(o *message.Object, depth int) error {
	if isPlain(o) {
		return e.properties(o, depth)
	}
	if b, ok := message.HostValue[*borrowed](o); ok && b.from == e.handles {
		e.counted(tagReturned, int(b.id))
		return nil
	} else if class, isClass := message.HostValue[borrowedClass](o); isClass && class.from == e.handles {
		e.out = append(e.out, tagInstance)
		e.counted(tagReturned, int(class.id))
	} else if !ok && !isClass {
		e.out = append(e.out, tagInstance)
		e.counted(tagLent, int(e.lend(o.Prototype())))
	}
	return e.properties(o, depth)
}

func (e *encoder) list(tag byte, items []message.Value, depth int) error {
	e.counted(tag, len(items))
	for _, item := range items {
		if err := e.value(item, depth); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) properties(o *message.Object, depth int) error {
	keys := message.Keys(o)
	e.counted(tagObject, len(keys))
	for _, key := range keys {
		e.text(tagString, key)
		if v := message.Get(o, key); depth == 1 && (key == "req" || key == "res") && isOwnExchange(v) {
			if live := v.(*message.Object); !e.repeats(live) {
				e.lendWhole(live, false)
			}
		} else if err := e.value(v, depth); err != nil {
			return err
		}
	}
	return nil
}

// isOwnExchange tells the msg.req or msg.res of a native node, which even a clone shares.
func isOwnExchange(v message.Value) bool {
	o, ok := message.AsObject(v)
	_, whole := message.HostValue[*borrowed](v)
	_, copied := message.HostValue[borrowedClass](v)
	return ok && !isPlain(o) && !whole && !copied
}
