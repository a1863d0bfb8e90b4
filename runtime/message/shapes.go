package message

import (
	"slices"
	"strings"
)

const (
	maxShapeKeys     = 256
	maxShapeBranches = 256
	maxShapes        = 4096
	// After so many objects have found no room, the keys that took it are forgotten.
	maxRefusals = 16 * maxShapes
)

// shapes finds the [Columns] for a list of keys, so that a realm's similar
// objects share one whatever made them.
type shapes struct {
	root    *shape
	budget  *budget
	message *Columns // of a new message
}

// shape is a list of keys, in a tree that branches on the next key.
type shape struct {
	key     string
	latest  *shape
	next    map[string]*shape // once there is a choice
	columns *Columns
}

// columns returns nil if keys do not suit a row.
func (s *shapes) columns(keys []string) *Columns {
	if len(keys) > maxShapeKeys {
		return nil
	}
	s.refresh()
	at := s.root
	for i, key := range keys {
		if at.latest == nil || at.latest.key != key {
			if !s.branch(at, key, keys[:i]) {
				return nil
			}
		}
		at = at.latest
	}
	if at.columns == nil && s.budget.spend(len(keys), true) {
		at.columns = NewColumns(s.path(len(keys)))
		at.columns.budget = s.budget
	}
	return at.columns
}

func (s *shapes) refresh() {
	if s.root == nil || s.budget.refusals > maxRefusals {
		*s = shapes{root: &shape{}, budget: &budget{left: maxShapes}}
	}
}

// branch makes at.latest the shape that has key next.
func (s *shapes) branch(at *shape, key string, before []string) bool {
	next := at.next[key]
	if next == nil {
		if !IsFieldName(key) || slices.Contains(before, key) || !s.budget.spend(1, len(at.next) < maxShapeBranches) {
			return false
		}
		next = &shape{key: strings.Clone(key)}
		if at.latest != nil {
			if at.next == nil {
				at.next = map[string]*shape{at.latest.key: at.latest}
			}
			at.next[next.key] = next
		}
	}
	at.latest = next
	return true
}

// path returns the first n keys of the latest walk, in the tree's own memory.
func (s *shapes) path(n int) []string {
	keys := make([]string, 0, n)
	for at := s.root; len(keys) < n; at = at.latest {
		keys = append(keys, at.latest.key)
	}
	return keys
}

func (s *shapes) ofMessage() *Columns {
	if s.refresh(); s.message == nil {
		s.message = NewColumns([]string{"_msgid"})
		s.message.budget = s.budget
	}
	return s.message
}
