package host

import (
	"runtime"

	"duckflow/runtime/message"
)

// A pipe carries batches: a length, then records. A record is a byte that
// counts its values, the first of which names it. A value is a tag and what the
// tag's comment says. Lengths, counts and ids are 32-bit little-endian numbers.
// child/codec.cjs is the other end.
const (
	tagUndefined byte = iota
	tagNull
	tagFalse
	tagTrue
	tagInt      // 32 bits
	tagFloat    // 64 bits
	tagString   // length, UTF-8
	tagBigInt   // length, digits
	tagBuffer   // length, bytes
	tagDate     // milliseconds as a float
	tagArray    // count, values
	tagObject   // count, then a string and a value for each
	tagSeen     // the number of an earlier object of the record
	tagMap      // as an array of keys and values in turn
	tagSet      // as an array
	tagRegExp   // length, source; a string of flags
	tagError    // length, name; strings for message and stack; an object
	tagTyped    // length, class name; a buffer
	tagLent     // id of the sender's object; from us whether it is a function, from the child a description
	tagReturned // id of the receiver's object
	tagInstance // a prototype, as tagLent or tagReturned with an id alone; an object
)

const (
	headerSize = 4
	// maxDepth keeps a message within the child's stack.
	maxDepth = 1000
	maxBatch = 1 << 30
)

// handles are the objects that cannot be copied, which each side lends to the
// other until the borrower has collected its stand-in. They belong to the loop.
type handles struct {
	realm    *message.Realm
	lent     map[uint32]*message.Object
	lastLent uint32
	// release is called, on any goroutine, with the id of a collected stand-in.
	release   func(id uint32)
	standIns  *message.HostClass[*borrowed]
	instances *message.HostClass[borrowedClass]
}

// borrowed is an object of the child's. The loop cannot wait for the child, so
// a native node sees only what the child said of it.
type borrowed struct {
	from       *handles
	id         uint32
	json, text message.Value
}

// borrowedClass is the prototype of an instance whose properties were copied.
type borrowedClass struct{ *borrowed }

func newHandles(realm *message.Realm, release func(id uint32)) *handles {
	h := &handles{
		realm: realm, lent: map[uint32]*message.Object{}, release: release,
		standIns: message.NewHostClass[*borrowed](realm), instances: message.NewHostClass[borrowedClass](realm),
	}
	h.standIns.Method("toJSON", func(b *borrowed, _ message.HostCall) (message.Value, error) { return b.json, nil })
	h.standIns.Method("toString", func(b *borrowed, _ message.HostCall) (message.Value, error) { return b.text, nil })
	return h
}

func (h *handles) lend(o *message.Object) uint32 {
	h.lastLent = h.lastLent%(1<<31-1) + 1
	h.lent[h.lastLent] = o
	return h.lastLent
}

func (h *handles) borrow(id uint32) *borrowed {
	b := &borrowed{from: h, id: id, json: message.Undefined, text: message.String("[Object]")}
	runtime.AddCleanup(b, h.release, id)
	return b
}

// standIn makes the object that native nodes get for one of the child's.
func (h *handles) standIn(id uint32, description string) *message.Object {
	b := h.borrow(id)
	o := h.standIns.New(b)
	parsed, _ := h.realm.ParseJSON(description)
	if described, ok := message.AsObject(parsed); ok {
		if fields, ok := message.AsObject(message.Get(described, "fields")); ok {
			message.Assign(o, fields)
			b.json, b.text = message.Get(described, "json"), message.Get(described, "text")
		}
	}
	return o
}
