package message

import (
	"math"
	"slices"
	"strings"
)

// Past these bounds an object's keys are data rather than field names, and it
// is better off plain.
const (
	maxKeyLength = 128
	maxChanges   = 64 // one after another, to a list of keys
	maxBranches  = 16 // different changes to one list
	maxDerived   = 512
)

// Columns is a key list that many rows share.
type Columns struct {
	names   []string
	index   map[string]int // only for lists too long to scan
	labels  []string       // the names as JSON has them, made on first use
	origins []int          // each key's place in the original list, once a key has been removed
	changed []change
	changes int // since the original list
	budget  *budget
}

// change leads to the list that has key added or, if it is there, removed.
type change struct {
	key string
	to  *Columns
}

// budget bounds the lists that are kept for one family of rows.
type budget struct{ left, refusals int }

// spend pays for a list of so many keys.
func (b *budget) spend(keys int, allowed bool) bool {
	if !allowed || b.left <= 0 {
		b.refusals++
		return false
	}
	b.left -= 1 + keys/32
	return true
}

// NewColumns returns a key list; names must be distinct.
func NewColumns(names []string) *Columns {
	return &Columns{names: slices.Clip(names), index: indexOf(names)}
}

func indexOf(names []string) (index map[string]int) {
	if len(names) > 12 {
		index = make(map[string]int, len(names))
		for i, name := range names {
			index[name] = i
		}
	}
	return index
}

// Names returns the keys in order. The caller must not change them.
func (c *Columns) Names() []string { return c.names }

func (c *Columns) find(key string) int {
	if c.index == nil {
		return slices.Index(c.names, key)
	}
	if i, ok := c.index[key]; ok {
		return i
	}
	return -1
}

// origin returns the place that key number i had in the original list. For a key added since, that is past the end.
func (c *Columns) origin(i int) int {
	switch {
	case c.origins == nil:
		return i
	case i < len(c.origins):
		return c.origins[i]
	}
	return math.MaxInt
}

// toggled returns the list with key added or removed, or nil if no row should
// have that. To insist is to take a list of one's own when no more can be shared.
func (c *Columns) toggled(key string, insist bool) *Columns {
	for i := range c.changed {
		if c.changed[i].key == key {
			return c.changed[i].to
		}
	}
	if c.budget == nil {
		c.budget = &budget{left: maxDerived}
	}
	at := c.find(key)
	suits := c.changes < maxChanges && (at >= 0 || IsFieldName(key))
	shared := c.budget.spend(len(c.names), suits && len(c.changed) < maxBranches)
	if !shared && (!insist || !suits || len(c.names) > maxShapeKeys) {
		return nil
	}
	key = strings.Clone(key) // it may be a part of a long text
	next := &Columns{origins: c.origins, changes: c.changes + 1, budget: c.budget}
	if at < 0 {
		next.names = slices.Clip(append(c.names, key))
	} else {
		next.names, next.origins = slices.Clip(slices.Concat(c.names[:at], c.names[at+1:])), make([]int, 0, len(c.names)-1)
		for i := range c.names {
			if i != at {
				next.origins = append(next.origins, c.origin(i))
			}
		}
	}
	if shared {
		next.index, c.changed = indexOf(next.names), append(c.changed, change{key, next})
	}
	return next
}

// IsFieldName reports whether a row with this key lists it where a plain object would.
func IsFieldName(key string) bool { return len(key) <= maxKeyLength && !mayBeIndex(key) }

// mayBeIndex reports whether an object might list key before its other keys.
func mayBeIndex(key string) bool {
	return key != "" && isDigit(key[0]) && strings.Trim(key, "0123456789") == ""
}
