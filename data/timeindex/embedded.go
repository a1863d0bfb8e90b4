package timeindex

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

const (
	embeddedSchema = "duckflow_timeindex"
	filesTable     = embeddedSchema + ".files"
	columnsTable   = embeddedSchema + ".columns"
	createTables   = "CREATE SCHEMA IF NOT EXISTS " + embeddedSchema +
		"; CREATE TABLE IF NOT EXISTS " + filesTable + " (table_name VARCHAR, path VARCHAR, min_time BIGINT, max_time BIGINT)" +
		"; CREATE TABLE IF NOT EXISTS " + columnsTable + " (table_name VARCHAR, position INTEGER, name VARCHAR, type VARCHAR, in_path BOOLEAN)"
)

// embedded is the indexes of a database with no Redis. They are read from
// memory, so that a query in an old transaction never sees a deleted file,
// and written through to tables of the database.
type embedded struct {
	readOnly bool
	writing  sync.Mutex // held while the database is changed
	created  bool

	mu      sync.Mutex
	tables  map[string]*embeddedTable // nil until loaded
	reading map[string]string         // the table of each reader
}

type embeddedTable struct {
	columns []column
	files   map[string]interval
}

// embeddedStore is embedded with the session of one job.
type embeddedStore struct {
	*embedded
	session *database.Session
}

func (s embeddedStore) load(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tables != nil {
		return nil
	}
	tables := map[string]*embeddedTable{}
	columns, err := s.session.Direct(ctx, "FROM "+columnsTable+" ORDER BY position")
	if database.NeverRan(err) {
		s.tables = tables
		return nil
	} else if err != nil {
		return err
	}
	for row := range columns.All() {
		t := tableIn(tables, row.Cell(0).Text)
		t.columns = append(t.columns, column{row.Cell(2).Text, row.Cell(3).Text, row.Cell(4).Int != 0})
	}
	files, err := s.session.Direct(ctx, "FROM "+filesTable)
	if err != nil {
		return err
	}
	for row := range files.All() {
		tableIn(tables, row.Cell(0).Text).files[row.Cell(1).Text] = interval{row.Cell(2).Int, row.Cell(3).Int}
	}
	s.tables = tables
	return nil
}

func tableIn(tables map[string]*embeddedTable, name string) *embeddedTable {
	if tables[name] == nil {
		tables[name] = &embeddedTable{files: map[string]interval{}}
	}
	return tables[name]
}

// view calls f with a table, if it has an index.
func (s embeddedStore) view(ctx context.Context, table string, f func(*embeddedTable)) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tables[sqltext.Fold(table)]; t != nil {
		f(t)
	}
	return nil
}

func (s embeddedStore) list(ctx context.Context, table string, times interval) (found *listing, err error) {
	err = s.view(ctx, table, func(t *embeddedTable) {
		found = &listing{columns: t.columns}
		for path, held := range t.files {
			if held.overlaps(times) {
				found.files = append(found.files, file{path, held})
			}
		}
	})
	return found, err
}

func (s embeddedStore) columns(ctx context.Context, table string) (columns []column, err error) {
	err = s.view(ctx, table, func(t *embeddedTable) { columns = t.columns })
	return columns, err
}

func (s embeddedStore) apply(ctx context.Context, table string, c change) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	var known []column
	var gone, statements, rows []string
	err := s.view(ctx, table, func(t *embeddedTable) {
		known, gone = t.columns, slices.Clone(c.remove)
		for _, f := range c.add {
			if _, listed := t.files[f.path]; listed {
				gone = append(gone, f.path)
			}
		}
	})
	if err != nil {
		return err
	}
	name, columns := sqltext.Quote(sqltext.Fold(table)), withColumns(known, c.columns)
	if len(gone) > 0 {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE table_name = %s AND path IN (SELECT unnest(%s))", filesTable, name, sqltext.QuoteList(gone)))
	}
	for at := len(known); at < len(columns); at++ {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s, %d, %s, %s, %t)",
			columnsTable, name, at, sqltext.Quote(columns[at].Name), sqltext.Quote(columns[at].Type), columns[at].InPath))
	}
	for _, f := range c.add {
		rows = append(rows, fmt.Sprintf("(%s, %s, %d, %d)", name, sqltext.Quote(f.path), f.times.min, f.times.max))
	}
	if rows != nil {
		statements = append(statements, "INSERT INTO "+filesTable+" VALUES "+strings.Join(rows, ","))
	}
	if statements == nil {
		return nil
	}
	return s.commit(ctx, statements, func() {
		t := tableIn(s.tables, sqltext.Fold(table))
		t.columns = columns
		for _, path := range c.remove {
			delete(t.files, path)
		}
		for _, f := range c.add {
			t.files[f.path] = f.times
		}
	})
}

func (s embeddedStore) drop(ctx context.Context, table string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if columns, err := s.columns(ctx, table); columns == nil {
		return err
	}
	where := " WHERE table_name = " + sqltext.Quote(sqltext.Fold(table))
	return s.commit(ctx, []string{"DELETE FROM " + filesTable + where, "DELETE FROM " + columnsTable + where}, func() { delete(s.tables, sqltext.Fold(table)) })
}

// commit runs statements, and then makes the same change in memory.
func (s embeddedStore) commit(ctx context.Context, statements []string, inMemory func()) error {
	if !s.readOnly {
		if !s.created {
			statements = append([]string{createTables}, statements...)
		}
		// Were it cancelled, we could not know whether it had committed.
		if _, err := s.session.Direct(context.WithoutCancel(ctx), "BEGIN;"+strings.Join(statements, ";")+";COMMIT"); err != nil {
			_, _ = s.session.Direct(context.WithoutCancel(ctx), "ROLLBACK")
			return err
		}
		s.created = true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	inMemory()
	return nil
}

func (e *embedded) read(_ context.Context, table string) (done func(), err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.reading == nil {
		e.reading = map[string]string{}
	}
	id := rand.Text()
	e.reading[id] = sqltext.Fold(table)
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.reading, id)
	}, nil
}

func (e *embedded) readers(_ context.Context, table string) (ids []string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, read := range e.reading {
		if read == sqltext.Fold(table) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
