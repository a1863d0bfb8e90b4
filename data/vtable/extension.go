// Package vtable implements CREATE VIRTUAL TABLE … USING parquet(…).
//
// A virtual table is stored as a view, which is its plain scan. A statement
// that needs more, a rowid or only some row groups, has the table's name
// replaced by a subquery.
package vtable

import (
	"context"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Extension is one database's virtual tables.
type Extension struct {
	// names has, folded, every name that may be a virtual table's. It only
	// decides which statements to look into, so it need not shrink.
	names   atomic.Pointer[map[string]bool]
	scanned atomic.Bool // whether names has those of the file

	scopes  cache[*database.Session, *scope]
	parses  cache[string, []*query]
	layouts cache[string, *layout]
	memos   cache[string, memo]
}

// New returns the extension for a database that is being opened.
func New(options database.Options) *Extension {
	e := &Extension{}
	e.names.Store(&map[string]bool{})
	e.scanned.Store(strings.HasPrefix(options.Path, database.Memory))
	e.scopes.limit, e.layouts.limit, e.parses.limit, e.memos.limit = 16, 1<<20, 1<<20, maxMemoBytes
	return e
}

func (e *Extension) remember(name string) {
	for name = sqltext.Fold(name); ; {
		old := e.names.Load()
		if (*old)[name] {
			return
		}
		names := maps.Clone(*old)
		if names[name] = true; e.names.CompareAndSwap(old, &names) {
			return
		}
	}
}

func (e *Extension) knows(name string) bool { return (*e.names.Load())[sqltext.Fold(name)] }

// Claim implements [database.Extension].
func (e *Extension) Claim(sql string) database.Claim {
	if create, ok := parseCreate(sql); ok {
		if create.name != nil {
			e.remember(create.name[len(create.name)-1]) // for the rest of a script that is being checked
		}
		return database.Foreign
	}
	if e.scanned.Load() && !bringsViews(sql) && !e.mentioned(sql) {
		return database.Declined
	}
	if _, foreign := respell(sql); foreign {
		return database.Foreign
	}
	return database.Standard
}

func (e *Extension) mentioned(sql string) bool {
	if len(*e.names.Load()) == 0 {
		return false
	}
	for l := sqltext.Lex(sql); l.Kind != sqltext.End; l.Next() {
		if l.IsName() && e.knows(l.Unquoted()) {
			return true
		}
	}
	return false
}

// bringsViews reports whether a statement can add virtual tables that were made elsewhere.
func bringsViews(sql string) bool {
	l := sqltext.Lex(sql)
	return l.IsAny("ATTACH", "IMPORT") || l.Is("CREATE") && strings.Contains(sql, marker)
}

// Run implements [database.Extension].
func (e *Extension) Run(ctx context.Context, st *database.Statement) error {
	if !e.scanned.Load() {
		if err := e.scan(ctx, st.Session); err != nil {
			return err
		}
	}
	if create, ok := parseCreate(st.SQL); ok {
		return e.create(ctx, st, create)
	}
	switch first := sqltext.Lex(st.SQL); {
	case bringsViews(st.SQL):
		if err := st.Continue(ctx, st.SQL, st.Params); err != nil {
			return err
		}
		return e.scan(ctx, st.Session)
	case !e.mentioned(st.SQL):
		return st.Continue(ctx, st.SQL, st.Params)
	case first.IsAny("DROP", "ALTER"):
		return e.alter(ctx, st)
	}
	return e.query(ctx, st)
}

// scan learns the names of the virtual tables in every attached database.
func (e *Extension) scan(ctx context.Context, session *database.Session) error {
	views, err := session.Direct(ctx, "SELECT view_name FROM system.main.duckdb_views() WHERE contains(sql, '"+marker+"')")
	if err != nil {
		return err
	}
	for row := range views.All() {
		e.remember(row.Cell(0).Text)
	}
	e.scanned.Store(true)
	return nil
}

// cache is a map that empties itself when what was put in it weighs more than limit.
type cache[K comparable, V any] struct {
	mu            sync.Mutex
	entries       map[K]V
	weight, limit int
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, found := c.entries[key]
	return v, found
}

func (c *cache[K, V]) put(key K, v V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.weight += weight; c.entries == nil || c.weight > c.limit {
		c.entries, c.weight = map[K]V{}, weight
	}
	c.entries[key] = v
}
