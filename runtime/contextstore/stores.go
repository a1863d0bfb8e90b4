// Package contextstore keeps node, flow and global context: in memory, and in
// the files of Node-RED's localfilesystem store. It is used on the engine's loop.
package contextstore

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"duckflow/runtime/message"
)

// Settings are Node-RED's contextStorage and functionGlobalContext. The zero
// value is one store in memory, named "memory".
type Settings struct {
	Stores []Store
	// Default names the store that is used when none is named; "" means the
	// one called "default", or else the first.
	Default string
	// Global builds what global context holds until a flow sets something else.
	Global func(*message.Realm) *message.Object
}

// Store configures one store.
type Store struct {
	Name string
	// Dir is where the store is saved, such as USERDIR/context; "" keeps it in memory.
	Dir string
	// FlushInterval is how long a change may wait to be saved; 0 means 5 seconds.
	FlushInterval time.Duration
}

// Names lists the stores and says which is the default.
func (s Settings) Names() (names []string, fallback string) {
	for _, store := range s.stores() {
		names = append(names, store.Name)
	}
	if s.Default == "" && slices.Contains(names, "default") {
		return names, "default"
	}
	return names, cmp.Or(s.Default, names[0])
}

func (s Settings) stores() []Store {
	if len(s.Stores) == 0 {
		return []Store{{Name: "memory"}}
	}
	return s.Stores
}

// Owner says whose a context is: a node's, a flow's when Node is "", or [Global].
type Owner struct{ Flow, Node string }

// Global is the owner of global context.
func Global() Owner { return Owner{Flow: "global"} }

// Stores is all the context of one engine.
type Stores struct {
	realm    *message.Realm
	logger   *slog.Logger
	stores   []*store
	fallback int
	seed     *message.Object
	contexts map[Owner]*Context
	unknown  map[string]bool // the store names that have been warned of
}

type store struct {
	name  string
	files *files // nil in memory
}

// Open reads the stores that are saved. post runs a function on the loop. After
// an error the result still works, but saves nothing over what it could not read.
func Open(settings Settings, realm *message.Realm, logger *slog.Logger, post func(func()) bool) (*Stores, error) {
	s := &Stores{realm: realm, logger: logger, contexts: map[Owner]*Context{}, unknown: map[string]bool{}}
	if settings.Global != nil {
		s.seed = settings.Global(realm)
	}
	var err error
	names, fallback := settings.Names()
	if s.fallback = slices.Index(names, fallback); s.fallback < 0 {
		s.fallback, err = 0, fmt.Errorf("the default context store %q is not defined", fallback)
	}
	for _, config := range settings.stores() {
		s.stores = append(s.stores, &store{name: config.Name})
	}
	for i, config := range settings.Stores {
		if config.Dir == "" {
			continue
		}
		if failure := s.load(i, config.Dir); failure != nil {
			err = errors.Join(err, fmt.Errorf("context store %q: %w", config.Name, failure))
			continue
		}
		s.stores[i].files = newFiles(config, logger, post)
	}
	return s, err
}

// Of returns a context.
func (s *Stores) Of(owner Owner) *Context {
	c := s.contexts[owner]
	if c == nil {
		c = &Context{stores: s, owner: owner, values: make([]*message.Object, len(s.stores))}
		if owner == Global() {
			c.seed = s.seed
		}
		s.contexts[owner] = c
	}
	return c
}

// Remove deletes, from every store, the contexts whose owner is gone.
func (s *Stores) Remove(gone func(Owner) bool) {
	for owner, c := range s.contexts {
		if !gone(owner) {
			continue
		}
		delete(s.contexts, owner)
		for i, store := range s.stores {
			if store.files != nil && c.values[i] != nil {
				store.files.changed(owner, nil)
			}
		}
	}
}

// Close saves everything and waits for the disk. The loop must have ended, or be the caller.
func (s *Stores) Close() error {
	var err error
	for i, store := range s.stores {
		if store.files == nil {
			continue
		}
		// A flow may have changed an object in place, without setting it again.
		for owner, c := range s.contexts {
			if c.values[i] != nil && c.lent {
				store.files.changed(owner, c.values[i])
			}
		}
		err = errors.Join(err, store.files.close())
	}
	return err
}

// index finds a store. As in Node-RED, an unknown name stands for the default.
func (s *Stores) index(name string) int {
	if name == "" || name == "_" {
		return s.fallback
	}
	if i := slices.IndexFunc(s.stores, func(s *store) bool { return s.name == name }); i >= 0 {
		return i
	}
	if name != "default" && !s.unknown[name] && len(s.unknown) < 100 {
		s.unknown[name] = true
		s.logger.Warn("unknown context store; the default store is used in its place", "store", name)
	}
	return s.fallback
}
