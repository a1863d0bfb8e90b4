package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// record is a row of the table duckflow_iceberg, which stands beside the table that it speaks of so that one
// transaction can change both.
type record struct {
	table               sqltext.Name
	owner, source, sink string
}

func newRecord(beside sqltext.Name, owner, source, sink string) record {
	return record{sibling(beside, "duckflow_iceberg"), owner, source, sink}
}

func sibling(of sqltext.Name, name string) sqltext.Name {
	return append(slices.Clone(of[:max(len(of)-1, 0)]), name)
}

func (r record) where() string {
	return fmt.Sprintf("%s WHERE node = %s AND source = %s AND sink = %s", r.table, sqltext.Quote(r.owner), sqltext.Quote(r.source), sqltext.Quote(r.sink))
}

// read leaves into as it is if there is no record.
func (r record) read(ctx context.Context, s *database.Session, into any) error {
	if table, err := s.Table(ctx, r.table); table == nil {
		return err
	}
	found, err := s.Direct(ctx, "SELECT state FROM "+r.where())
	if err != nil || found.Rows == 0 {
		return err
	}
	return json.Unmarshal([]byte(found.First().Text), into)
}

func (r record) write(ctx context.Context, s *database.Session, state any) error {
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	values := strings.Join(mapped([]string{r.owner, r.source, r.sink, string(text)}, sqltext.Quote), ", ")
	return s.Atomically(ctx, func() error {
		return s.Exec(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (node VARCHAR, source VARCHAR, sink VARCHAR, state VARCHAR); DELETE FROM %s; INSERT INTO %[1]s VALUES (%[3]s)",
			r.table, r.where(), values))
	})
}

// Bookmark is how far a reader has come in an Iceberg table.
type Bookmark struct {
	Position
	// Schema is the table's at that point.
	Schema *ice.Schema `json:"schema"`

	record record
	into   sqltext.Name
}

// NewBookmark returns a bookmark that is yet to be read. into is the DuckDB table that takes the rows, or nil.
func NewBookmark(reader string, source Name, into sqltext.Name) *Bookmark {
	sink := ""
	if into != nil {
		sink = sqltext.Fold(into[len(into)-1])
	}
	return &Bookmark{record: newRecord(into, reader, source.String(), sink), into: into}
}

// Read fills the bookmark from the database. One whose DuckDB table has been dropped starts again.
func (b *Bookmark) Read(ctx context.Context, s *database.Session) error {
	if b.into != nil {
		if table, err := s.Table(ctx, b.into); table == nil {
			return err
		}
	}
	return b.record.read(ctx, s, b)
}

// Advance stores that the plan's rows have been read.
func (b *Bookmark) Advance(ctx context.Context, s *database.Session, plan *Plan) error {
	if b.Schema != nil && b.Schema.ID == plan.schema.ID && b.equals(plan.Position) {
		return nil
	}
	b.Position, b.Schema = plan.Position, plan.schema
	return b.record.write(ctx, s, b)
}

func (p Position) equals(q Position) bool {
	return p.TableUUID == q.TableUUID && (p.Snapshot == q.Snapshot || p.Snapshot != nil && q.Snapshot != nil && *p.Snapshot == *q.Snapshot)
}
