package sequence

import (
	"slices"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
)

// stencil stamps out the messages of one sequence.
type stencil struct {
	node       *splitNode
	msg, parts *message.Object
	original   *message.Object
	used       bool
	slab       message.Slab
	numbered   *partsTable // when set, it stands in for parts
}

// stencil copies everything in msg but whole, the value that is being split.
func (n *splitNode) stencil(msg *message.Object, whole message.Value) *stencil {
	realm := n.host.Realm()
	_, _ = n.path.Set(realm, msg, message.Null)
	s := &stencil{node: n, original: msg, msg: realm.CloneMessage(realm.ShallowCopy(msg))}
	_, _ = n.path.Set(realm, msg, whole)
	s.parts = realm.ShallowCopy(hold.Parts(s.msg))
	message.Set(s.msg, "parts", s.parts)
	return s
}

func (s *stencil) send(piece message.Value, index int) {
	host := s.node.host
	_, _ = s.node.path.Set(host.Realm(), s.msg, piece)
	s.used = true
	host.Send(s.stamp(index))
}

func (s *stencil) stamp(index int) *message.Object {
	message.Set(s.msg, "_msgid", message.String(message.NewID()))
	if s.numbered == nil {
		message.Set(s.parts, "index", message.Int(index))
		return s.node.host.Realm().CloneForWire(s.msg)
	}
	msg := s.node.host.Realm().CloneForWire(s.msg)
	message.Set(msg, "parts", s.node.host.Realm().NewTableRow(&s.slab, s.numbered.columns, s.numbered, index))
	return msg
}

// economise prepares for a long array, whose messages are all alive at once.
func (s *stencil) economise() {
	if message.HasOwn(s.parts, "parts") { // each message needs its own copy of those
		return
	}
	s.numbered = &partsTable{columns: message.NewColumns(slices.Concat(message.Keys(s.parts), []string{"index"}))}
	for _, v := range message.Entries(s.parts) {
		s.numbered.shared = append(s.numbered.shared, v)
	}
	message.Set(s.msg, "parts", message.Null)
}

// partsTable is the msg.parts of a sequence, which differ only in their index.
type partsTable struct {
	columns *message.Columns
	shared  []message.Value
}

func (t *partsTable) Cell(index, column int) message.Value {
	if column < len(t.shared) {
		return t.shared[column]
	}
	return message.Int(index)
}

func (t *partsTable) MayBeObject(column int) bool {
	return column < len(t.shared) && message.KindOf(t.shared[column]) >= message.KindObject
}

// last is the message to complete: Node-RED leaves the last piece in it.
func (s *stencil) last() *message.Object {
	if !s.used {
		return s.original
	}
	message.Set(s.msg, "_msgid", message.Undefined)
	return s.msg
}
