package message

import "slices"

// ObjectSet is a set of objects, by identity, that allocates nothing while it
// is small. The zero value is empty.
type ObjectSet struct {
	few   [8]*Object
	count int
	many  map[*Object]struct{}
}

// Add puts o in the set and reports whether it is new.
func (s *ObjectSet) Add(o *Object) bool {
	if slices.Contains(s.few[:s.count], o) {
		return false
	}
	if s.count < len(s.few) {
		s.few[s.count] = o
		s.count++
		return true
	}
	if s.many == nil {
		s.many = map[*Object]struct{}{}
	}
	before := len(s.many)
	s.many[o] = struct{}{}
	return len(s.many) > before
}
