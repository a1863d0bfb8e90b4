package vtable

import (
	"context"
	"sync"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// scope is what names and clauses mean in one session, until the catalog or a setting changes.
type scope struct {
	session *database.Session
	version int64

	mu       sync.Mutex
	tables   map[string]*table
	settings string
	pure     map[string]bool
}

func (e *Extension) scopeOf(session *database.Session) *scope {
	version := session.CatalogVersion()
	s, _ := e.scopes.get(session)
	if s == nil || s.version != version {
		s = &scope{session: session, version: version, tables: map[string]*table{}}
		e.scopes.put(session, s, 1)
	}
	return s
}

// resolve returns nil if name is not a virtual table's.
func (s *scope) resolve(ctx context.Context, name sqltext.Name) (*table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, known := s.tables[name.String()]
	if !known {
		whole, definition, err := s.session.View(ctx, name)
		if err != nil {
			return nil, err
		}
		t = tableOf(whole, definition)
		s.tables[name.String()] = t
	}
	return t, nil
}

// meaning returns what, apart from its text and the table, decides the rows that a clause matches.
func (s *scope) meaning(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings == "" {
		found, err := s.session.Direct(ctx, `SELECT version() || list(value ORDER BY name)::VARCHAR FROM system.main.duckdb_settings()
			WHERE lower(name) IN ('timezone', 'calendar', 'default_collation', 'integer_division', 'ieee_floating_point_ops',
				'old_implicit_casting', 'binary_as_string', 'default_order', 'default_null_order')`)
		if err != nil {
			return "", err
		}
		s.settings = found.First().Text
	}
	return s.settings, nil
}

// arePure reports whether the functions are DuckDB's own, and depend on their arguments alone.
func (s *scope) arePure(ctx context.Context, functions []string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pure == nil && functions != nil {
		// DuckDB calls those named here consistent, though they read the clock, the session or the plan.
		found, err := s.session.Direct(ctx, `SELECT lower(function_name) AS name FROM system.main.duckdb_functions()
			WHERE function_type IN ('scalar', 'macro', 'aggregate') AND NOT starts_with(name, 'current_')
				AND name NOT IN ('age', 'getvariable', 'getenv', 'alias', 'stats', 'vector_type', 'json_serialize_plan')
			GROUP BY name HAVING bool_and(internal AND function_type = 'scalar' AND stability IS NOT DISTINCT FROM 'CONSISTENT')`)
		if err != nil {
			return false, err
		}
		s.pure = map[string]bool{}
		for row := range found.All() {
			s.pure[row.Cell(0).Text] = true
		}
	}
	for _, name := range functions {
		if !s.pure[sqltext.Fold(name)] {
			return false, nil
		}
	}
	return true, nil
}
