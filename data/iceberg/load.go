package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// Turn runs work when the database is free, and waits for it. What needs the network is done between turns.
type Turn func(work func(context.Context, *database.Session) error) error

// Load copies a scan's rows into a DuckDB table, all or nothing. The table is made if it is missing.
type Load struct {
	Scan
	Into sqltext.Name
	// IfExists is for a table that is there. An incremental load always appends.
	IfExists files.IfExists
	// Reader, if not empty, makes the load incremental, and is whose position is kept.
	Reader string
	// Reload answers [ErrChanged] by replacing the table's rows.
	Reload bool
}

// Loaded is the outcome of a [Load].
type Loaded struct {
	Rows     int64
	Files    int
	Position Position
}

// Load runs a load.
func (c *Catalog) Load(ctx context.Context, turn Turn, l Load) (loaded Loaded, err error) {
	mark := NewBookmark(l.Reader, l.Table, l.Into)
	if l.Reader != "" {
		if err := turn(mark.Read); err != nil {
			return loaded, err
		}
		l.After, l.IfExists = mark.Position, files.Append
	}
	plan, err := c.Plan(ctx, l.Scan)
	if l.Reload && errors.Is(err, ErrChanged) {
		l.After, l.IfExists = Position{}, files.Replace
		plan, err = c.Plan(ctx, l.Scan)
	}
	if err != nil {
		return loaded, err
	}
	parts := plan.Parts()
	first, release, err := parts[0].Relation(ctx)
	if err != nil {
		return loaded, err
	}
	defer release()
	loaded = Loaded{Files: plan.Files(), Position: plan.Position}
	return loaded, turn(func(ctx context.Context, s *database.Session) error {
		defer inAnyOrder(ctx, s, plan)()
		return s.Atomically(ctx, func() error {
			write, err := l.makeRoom(ctx, s, plan, mark.Schema)
			if err != nil {
				return err
			}
			if err := loaded.count(ctx, s, write+first); err != nil {
				return err
			}
			release()
			for _, part := range parts[1:] {
				if err := loaded.insert(ctx, s, l.Into, part); err != nil {
					return err
				}
			}
			if l.Reader == "" {
				return nil
			}
			return mark.Advance(ctx, s, plan)
		})
	})
}

// inAnyOrder lets each thread store the rows that it reads, until restore is called. To keep the order of a
// large plan's files, which means nothing in Iceberg, DuckDB would copy most rows a second time.
func inAnyOrder(ctx context.Context, s *database.Session, plan *Plan) (restore func()) {
	var rows int64
	for _, task := range plan.tasks {
		rows += task.File.Count()
	}
	// A failure in the flow's own transaction would keep the setting from being restored.
	if rows <= database.RowGroupRows || len(plan.tasks) == 1 || s.InTransaction() {
		return func() {}
	}
	_, _ = s.Direct(ctx, "SET SESSION preserve_insertion_order = false")
	return func() { _, _ = s.Direct(context.WithoutCancel(ctx), "RESET SESSION preserve_insertion_order") }
}

func (l *Loaded) count(ctx context.Context, s *database.Session, statement string) error {
	result, err := s.Query(ctx, statement, nil)
	if err == nil {
		l.Rows += result.First().Int
	}
	return err
}

func (l *Loaded) insert(ctx context.Context, s *database.Session, into sqltext.Name, part *Plan) error {
	relation, release, err := part.Relation(ctx)
	if err != nil {
		return err
	}
	defer release()
	return l.count(ctx, s, fmt.Sprintf("INSERT INTO %s BY NAME FROM %s", into, relation))
}

// makeRoom brings the DuckDB table up to date with the plan's columns, and returns the start of the statement
// that fills it. before, which may be nil, is the schema of the last incremental load.
func (l Load) makeRoom(ctx context.Context, s *database.Session, plan *Plan, before *ice.Schema) (string, error) {
	create := fmt.Sprintf("CREATE %s AS FROM ", l.Into.NewTable())
	if l.IfExists != files.Replace && l.IfExists != files.Append {
		return create, nil
	}
	existing, err := s.Table(ctx, l.Into)
	switch {
	case existing == nil:
		return create, err
	case l.IfExists == files.Replace:
		return fmt.Sprintf("CREATE OR REPLACE %s AS FROM ", existing.Name.NewTable()), err
	}
	// Renaming takes two steps, since columns can swap names.
	var first, second []string
	var renamedAway []string
	known := map[int]bool{}
	for _, column := range plan.columns {
		if before == nil {
			break
		}
		old, found := before.FindFieldByID(column.ID)
		if known[column.ID] = found && existing.Index(old.Name) >= 0; !known[column.ID] {
			continue
		}
		name := sqltext.QuoteName(old.Name)
		if !old.Type.Equals(column.Type) {
			typeName, _ := sqlType(column.Type)
			first = append(first, fmt.Sprintf("ALTER %s TYPE %s USING %s", name, typeName, new(layout).convert(name, storedAs(old), column.Type, 0)))
		}
		if old.Name != column.Name {
			first = append(first, fmt.Sprintf(`RENAME %s TO "duckflow field %d"`, name, column.ID))
			second = append(second, fmt.Sprintf(`RENAME "duckflow field %d" TO %s`, column.ID, sqltext.QuoteName(column.Name)))
			renamedAway = append(renamedAway, old.Name)
		}
	}
	for _, column := range plan.columns {
		if !known[column.ID] && (existing.Index(column.Name) < 0 || sqltext.IndexName(renamedAway, column.Name) >= 0) {
			typeName, _ := sqlType(column.Type)
			second = append(second, fmt.Sprintf("ADD COLUMN %s %s", sqltext.QuoteName(column.Name), typeName))
		}
	}
	for _, change := range slices.Concat(first, second) {
		if err := s.Exec(ctx, fmt.Sprintf("ALTER TABLE %s %s", l.Into, change)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("INSERT INTO %s BY NAME FROM ", l.Into), nil
}

// storedAs describes a field as DuckDB holds it after a load.
func storedAs(field ice.NestedField) stored {
	s := stored{id: field.ID, zoned: field.Type.Equals(ice.TimestampTzType{})}
	if nested, ok := field.Type.(ice.NestedType); ok {
		s.children = mapped(nested.Fields(), storedAs)
	}
	return s
}
