package message

import (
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
	c := &Columns{names: slices.Clip(names)}
	if len(names) > 12 {
		c.index = make(map[string]int, len(names))
		for i, name := range names {
			c.index[name] = i
		}
	}
	return c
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

// toggled returns the list with key added or removed, or nil if no row should have that.
func (c *Columns) toggled(key string) *Columns {
	for i := range c.changed {
		if c.changed[i].key == key {
			return c.changed[i].to
		}
	}
	if c.budget == nil {
		c.budget = &budget{left: maxDerived}
	}
	at := c.find(key)
	if !c.budget.spend(len(c.names), c.changes < maxChanges && len(c.changed) < maxBranches && (at >= 0 || IsFieldName(key))) {
		return nil
	}
	key = strings.Clone(key) // it may be a part of a long text
	var next *Columns
	if at < 0 {
		next = NewColumns(append(c.names, key))
	} else {
		next = NewColumns(slices.Concat(c.names[:at], c.names[at+1:]))
	}
	next.changes, next.budget = c.changes+1, c.budget
	c.changed = append(c.changed, change{key, next})
	return next
}

// IsFieldName reports whether a row with this key lists it where a plain object would.
func IsFieldName(key string) bool { return len(key) <= maxKeyLength && !mayBeIndex(key) }

// mayBeIndex reports whether an object might list key before its other keys.
func mayBeIndex(key string) bool {
	return key != "" && isDigit(key[0]) && strings.Trim(key, "0123456789") == ""
}
