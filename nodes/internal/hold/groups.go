package hold

import (
	"container/list"
	"fmt"
	"iter"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Group is one unfinished sequence, with whatever its node keeps for it.
type Group[T any] struct {
	State T
	id    string
	size  int
	place *list.Element
}

// Groups keeps unfinished sequences by id. Past the limit it gives up the
// oldest, so that sequences that lost a part cannot block new ones for good.
type Groups[T any] struct {
	limit Limit
	evict func(state *T, why error)
	byID  map[string]*Group[T]
	byAge list.List
	size  int
}

// NewGroups returns an empty set; evict reports each group that is given up.
func NewGroups[T any](h node.Host, evict func(state *T, why error)) *Groups[T] {
	return &Groups[T]{limit: LimitOf(h), evict: evict, byID: map[string]*Group[T]{}}
}

// Find returns the group with the given id, or nil.
func (gs *Groups[T]) Find(id string) *Group[T] { return gs.byID[id] }

// Open starts a group under an id that has none.
func (gs *Groups[T]) Open(id string) *Group[T] {
	g := &Group[T]{id: id}
	gs.byID[id], g.place = g, gs.byAge.PushBack(g)
	return g
}

// Oldest returns the group that was opened first, or nil.
func (gs *Groups[T]) Oldest() *Group[T] {
	if first := gs.byAge.Front(); first != nil {
		return first.Value.(*Group[T])
	}
	return nil
}

// Remove forgets a group.
func (gs *Groups[T]) Remove(g *Group[T]) {
	delete(gs.byID, g.id)
	gs.byAge.Remove(g.place)
	gs.size -= g.size
}

// Drain removes and yields every group, oldest first.
func (gs *Groups[T]) Drain() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for g := gs.Oldest(); g != nil; g = gs.Oldest() {
			if gs.Remove(g); !yield(&g.State) {
				return
			}
		}
	}
}

// Resize records that g holds size values now that it has the added one, and
// reports false if g had to be given up. declared is the length that g should
// reach; see [Limit.Extend].
func (gs *Groups[T]) Resize(g *Group[T], size int, declared float64, added message.Value) bool {
	room := gs.limit.count + roomFor(declared)
	gs.size += size - g.size
	g.size = size
	gs.limit.note(added, gs.size-1)
	// One value is in memory already, however large it is.
	for gs.size > room || gs.size > 1 && gs.limit.hogs(gs.size) {
		victim := gs.Oldest()
		if size > room {
			victim = g
		}
		outcome := fmt.Sprintf("an unfinished sequence of %d was dropped", victim.size)
		why := gs.limit.tooMany(outcome)
		if gs.size <= room {
			why = gs.limit.tooLarge(gs.size, outcome)
		}
		gs.Remove(victim)
		if gs.evict(&victim.State, why); victim == g {
			return false
		}
	}
	return true
}

// Complete completes each message.
func Complete(h node.Host, msgs []*message.Object) {
	for _, msg := range msgs {
		h.Done(msg, nil)
	}
}

// Fail fails the last message of a sequence and completes the others.
func Fail(h node.Host, msgs []*message.Object, err error) {
	last := len(msgs) - 1
	h.Done(msgs[last], err)
	Complete(h, msgs[:last])
}
