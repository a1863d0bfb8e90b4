package comms

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"duckflow/runtime/message"
)

// A value that is larger or deeper is cut short, so that showing it costs the
// loop a bounded time whatever a message holds.
const (
	maxShownBytes = 512 << 10
	maxShownDepth = 64
	maxShownKey   = 1000
)

// Shown is a value as the editor's debug and context sidebars take it.
type Shown struct {
	Msg    string `json:"msg"`
	Format string `json:"format"`
}

// Show encodes v, with at most limit characters of a string or items of a list.
// It must run on the loop.
func Show(v message.Value, limit int) (shown Shown) {
	defer func() {
		// A getter or a proxy may throw. Any other panic, such as an interrupt, goes on.
		if cause := recover(); cause != nil {
			if !message.IsThrown(cause) {
				panic(cause)
			}
			shown = Shown{`{"message":"reading the value threw an error"}`, "error"}
		}
	}()
	switch kind := message.KindOf(v); kind {
	case message.KindUndefined, message.KindNull:
		return Shown{"(undefined)", kind.String()}
	case message.KindString:
		return Shown{shorten(v.String(), limit), fmt.Sprintf("string[%d]", textLength(v.String()))}
	case message.KindBuffer:
		data, _ := message.AsBytes(v)
		return Shown{hex.EncodeToString(data[:min(len(data), limit/2)]), fmt.Sprintf("buffer[%d]", len(data))}
	case message.KindFunction:
		return Shown{"[function]", "function"}
	case message.KindRegExp:
		return Shown{v.String(), "regexp"}
	case message.KindBool, message.KindNumber, message.KindBigInt, message.KindSymbol, message.KindDate:
		return Shown{v.String(), kind.String()}
	}
	e := encoder{limit: limit}
	e.value(v)
	return Shown{string(e.out), formatOf(v.(*message.Object))}
}

func formatOf(o *message.Object) string {
	switch message.KindOf(o) {
	case message.KindArray:
		return fmt.Sprintf("array[%d]", message.Len(o))
	case message.KindSet:
		return fmt.Sprintf("set[%d]", message.Get(o, "size").ToInteger())
	case message.KindMap:
		return "map"
	case message.KindError:
		return "error"
	}
	if isTypedArray(o) {
		return fmt.Sprintf("array[%d]", message.Len(o))
	}
	return "Object"
}

func isTypedArray(o *message.Object) bool {
	return message.KindOf(o) == message.KindOther && message.Has(o, "BYTES_PER_ELEMENT")
}

// textLength counts UTF-16 units, as JavaScript does.
func textLength(text string) (length int) {
	for _, c := range text {
		if length++; c > 0xFFFF {
			length++
		}
	}
	return length
}

func shorten(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "..."
		}
	}
	return text
}

// encoder writes JSON in which {"__enc__": true, "type": …} stands for what JSON cannot hold.
type encoder struct {
	limit int
	out   []byte
	open  []*message.Object
}

func (e *encoder) raw(text string)    { e.out = append(e.out, text...) }
func (e *encoder) quoted(text string) { e.out = message.AppendQuoted(e.out, shorten(text, e.limit)) }
func (e *encoder) full() bool         { return len(e.out) > maxShownBytes }

// tagged writes a stand-in; data may be nil and length negative.
func (e *encoder) tagged(kind string, length int, data func()) {
	e.raw(`{"__enc__":true,"type":"` + kind + `"`)
	if data != nil {
		e.raw(`,"data":`)
		data()
	}
	if length >= 0 {
		e.raw(`,"length":` + strconv.Itoa(length))
	}
	e.raw("}")
}

func (e *encoder) value(v message.Value) {
	asText := func() { e.quoted(v.String()) }
	switch kind := message.KindOf(v); kind {
	case message.KindNull, message.KindBool:
		e.raw(v.String())
	case message.KindString, message.KindSymbol:
		asText()
	case message.KindUndefined, message.KindFunction:
		e.tagged(kind.String(), -1, nil)
	case message.KindBigInt:
		e.tagged("bigint", -1, asText)
	case message.KindRegExp:
		e.tagged("regexp", -1, asText)
	case message.KindNumber:
		if f := v.ToFloat(); math.IsNaN(f) || math.IsInf(f, 0) {
			e.tagged("number", -1, asText)
		} else {
			e.out = message.AppendNumber(e.out, f)
		}
	case message.KindDate:
		text, _ := message.ToJSON(v)
		e.raw(cmp.Or(text, "null"))
	case message.KindBuffer:
		data, _ := message.AsBytes(v)
		e.tagged("Buffer", len(data), func() { e.items(len(data), func(i int) message.Value { return message.Int(int(data[i])) }) })
	default:
		e.container(v.(*message.Object), kind)
	}
}

func (e *encoder) container(o *message.Object, kind message.Kind) {
	switch {
	case slices.Contains(e.open, o):
		e.raw(`"[Circular ~]"`)
		return
	case len(e.open) >= maxShownDepth:
		e.raw(`"[nested too deeply to show]"`)
		return
	}
	e.open = append(e.open, o)
	switch {
	case kind == message.KindArray || isTypedArray(o):
		e.array(o)
	case kind == message.KindError:
		keys := slices.DeleteFunc([]string{"name", "message", "code", "cause", "stack"}, func(key string) bool { return !message.Has(o, key) })
		e.tagged("error", -1, func() { e.fields(keys, func(i int) message.Value { return message.Get(o, keys[i]) }) })
	case kind == message.KindSet || kind == message.KindMap:
		e.collection(o, kind)
	default:
		keys := message.Keys(o)
		e.fields(keys, func(i int) message.Value { return message.Get(o, keys[i]) })
	}
	e.open = e.open[:len(e.open)-1]
}

func (e *encoder) array(o *message.Object) {
	const prefix = `{"__enc__":true,"type":"array","data":`
	start, length := len(e.out), message.Len(o)
	if e.items(length, func(i int) message.Value { return message.At(o, i) }) < length {
		e.out = slices.Insert(e.out, start, []byte(prefix)...)
		e.raw(`,"length":` + strconv.Itoa(length) + "}")
	}
}

func (e *encoder) collection(o *message.Object, kind message.Kind) {
	size, members := int(message.Get(o, "size").ToInteger()), message.FirstMembers(o, e.limit)
	if kind == message.KindSet {
		e.tagged("set", size, func() { e.items(len(members), func(i int) message.Value { return members[i] }) })
		return
	}
	keys := make([]string, len(members))
	for i, pair := range members {
		keys[i] = message.At(pair.(*message.Object), 0).String()
	}
	e.tagged("map", size, func() {
		e.fields(keys, func(i int) message.Value { return message.At(members[i].(*message.Object), 1) })
	})
}

// items returns how many it had room for.
func (e *encoder) items(length int, item func(int) message.Value) (written int) {
	e.raw("[")
	for ; written < min(length, e.limit) && !e.full(); written++ {
		if written > 0 {
			e.raw(",")
		}
		e.value(item(written))
	}
	e.raw("]")
	return written
}

func (e *encoder) fields(keys []string, field func(int) message.Value) {
	e.raw("{")
	for i, key := range keys {
		if i > 0 {
			e.raw(",")
		}
		if e.full() {
			e.raw(fmt.Sprintf(`"...":"%d more"`, len(keys)-i))
			break
		}
		e.out = message.AppendQuoted(e.out, shorten(key, maxShownKey))
		e.raw(":")
		e.value(field(i))
	}
	e.raw("}")
}
