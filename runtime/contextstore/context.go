package contextstore

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/property"
)

// Context is one owner's values in every store. It is a node.Context.
type Context struct {
	// Parent is where a key that starts with "$parent." leads, if anywhere.
	Parent *Context

	stores *Stores
	owner  Owner
	values []*message.Object // by store; nil until something is set
	seed   *message.Object
	lent   bool // a value has been handed out
}

// place is a key resolved to where it points.
type place struct {
	context *Context // nil if it points nowhere
	store   int
	path    message.Path // nil for a plain name
	name    string
}

var errEmptyKey = errors.New("Invalid context key")

func (c *Context) locate(store, key string) (p place, err error) {
	if key == "" {
		return place{}, errEmptyKey
	}
	if key[0] == '#' {
		named, rest := property.SplitStore(key)
		store, key = cmp.Or(store, named), rest
	}
	p = place{context: c, store: c.stores.index(store)}
	for p.context != nil && strings.HasPrefix(key, "$parent.") {
		p.context, key = p.context.Parent, key[len("$parent."):]
	}
	if p.name = key; key == "" || strings.ContainsAny(key, `.[]"' `) {
		p.path, err = message.ParsePath(key)
	}
	return p, err
}

func (p place) in(values *message.Object) message.Value {
	switch {
	case values == nil:
		return message.Undefined
	case p.path == nil:
		return message.Get(values, p.name)
	}
	return p.path.Lookup(values)
}

// Get returns the stored value itself, or undefined.
func (c *Context) Get(store, key string) (message.Value, error) {
	p, err := c.locate(store, key)
	if err != nil || p.context == nil {
		return message.Undefined, err
	}
	p.context.lent = true
	if v := p.in(p.context.values[p.store]); !message.IsUndefined(v) {
		return v, nil
	}
	return p.in(p.context.seed), nil
}

// Set stores v itself; undefined deletes the key.
func (c *Context) Set(store, key string, v message.Value) error {
	p, err := c.locate(store, key)
	if err != nil || p.context == nil {
		return err
	}
	values := p.context.values[p.store]
	if values == nil {
		values = p.context.adopt(p.store, c.stores.realm.NewObject())
	}
	switch {
	case p.path != nil:
		_, err = p.path.Set(c.stores.realm, values, v)
	case message.IsUndefined(v):
		message.Delete(values, p.name)
	default:
		message.Set(values, p.name, v)
	}
	p.context.lent = true
	if files := c.stores.stores[p.store].files; files != nil {
		files.changed(p.context.owner, values)
	}
	return err
}

func (c *Context) adopt(store int, values *message.Object) *message.Object {
	_ = values.SetPrototype(nil) // so that "constructor" is a key like any other
	c.values[store] = values
	return values
}

// Keys lists the names that a store holds, oldest first.
func (c *Context) Keys(store string) []string {
	var seeded []string
	if c.seed != nil {
		seeded = message.Keys(c.seed)
	}
	keys := slices.Clone(seeded)
	if values := c.values[c.stores.index(store)]; values != nil {
		for _, key := range message.Keys(values) {
			if !slices.Contains(seeded, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
