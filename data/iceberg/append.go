package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"duckflow/data/database"
	"duckflow/data/scratch"
	"duckflow/data/sqltext"
)

const parallelUploads = 4

// Target is an Iceberg table that rows are appended to, by column name.
type Target struct {
	Table Name
	// Create makes the table if it is missing, with the rows' columns and this Partitioning.
	Create       bool
	Partitioning Partitioning
	// AddColumns adds the rows' columns that the table lacks.
	AddColumns bool
}

// Batch is rows to append in one snapshot.
type Batch struct {
	Query  string
	Params *sqltext.Params
	// ID, if not empty, keeps the batch from being added again while the table has the snapshot that added it.
	ID string

	// writer, if not empty, appends one batch at a time. The table remembers its latest even after snapshots expire.
	writer string
	// messages is the table that Query reads, if its rows were messages: their types are guesses, and those that do
	// not fit are set aside.
	messages sqltext.Name
}

// Appended is the outcome of an append.
type Appended struct {
	Rows  int64
	Files int
	// Snapshot is nil if nothing was added.
	Snapshot *int64
	// Duplicate means that the table already had the batch.
	Duplicate bool
	// Rejected, if not nil, says which messages were set aside. It is set even if the append then fails.
	Rejected error
}

// Append adds a batch to a table, all or nothing, retrying while other writers get in first.
func (c *Catalog) Append(ctx context.Context, turn Turn, target Target, batch Batch) (done Appended, err error) {
	statements := sqltext.Split(batch.Query)
	if len(statements) != 1 {
		return done, fmt.Errorf("the rows must come from one query, not %d statements", len(statements))
	}
	batch.Query, batch.ID = "(\n"+statements[0]+"\n)", cmp.Or(batch.ID, uuid.NewString())
	var columns []sourceColumn
	if err := turn(func(ctx context.Context, s *database.Session) (err error) {
		columns, err = batch.describe(ctx, s)
		return err
	}); err != nil {
		return done, err
	}
	for {
		t, err := c.prepare(ctx, target, columns)
		if err != nil {
			return done, err
		}
		if _, done.Duplicate = batch.findIn(t); done.Duplicate {
			return done, nil
		}
		if err = c.add(ctx, turn, t, batch, columns, &done); err == nil {
			return done, nil
		}
		// Some catalogs let the later of two writers that both create a table replace the other's.
		if !errors.Is(err, errReplaced) {
			return done, fmt.Errorf("cannot append to %s: %w", target.Table, err)
		}
	}
}

func (c *Catalog) add(ctx context.Context, turn Turn, t *table.Table, batch Batch, columns []sourceColumn, done *Appended) error {
	w, err := newWriter(t, batch, columns)
	if err != nil {
		return err
	}
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return err
	}
	defer remove()
	var written []writtenFile
	if err := turn(func(ctx context.Context, s *database.Session) (err error) {
		if batch.messages != nil {
			rejected, err := w.setAside(ctx, s)
			if done.Rejected = errors.Join(done.Rejected, rejected); err != nil {
				return err
			}
		}
		written, err = w.write(ctx, s, dir)
		return err
	}); err != nil || len(written) == 0 {
		return err
	}
	files, err := c.upload(ctx, w, written)
	if err != nil {
		return err
	}
	d, err := c.newDraft(ctx, w, files)
	if err != nil {
		return err
	}
	if done.Snapshot, err = c.commit(ctx, t, d); err != nil {
		return err
	}
	if done.Duplicate = orZero(done.Snapshot) != d.id; done.Duplicate {
		if done.Snapshot != nil { // another writer's
			c.discard(ctx, slices.Concat(d.written(), d.scratch))
		}
		done.Snapshot = nil
		return nil
	}
	for _, file := range files {
		done.Rows, done.Files = done.Rows+file.Count(), done.Files+1
	}
	return nil
}

func (c *Catalog) upload(ctx context.Context, w *writer, written []writtenFile) ([]ice.DataFile, error) {
	dir := directory(w.table, table.WriteDataPathKey, "data")
	locations := mapped(written, func(writtenFile) string { return dir + "/" + uuid.NewString() + ".parquet" })
	files := make([]ice.DataFile, len(written))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for i, local := range written {
		group.Go(func() error {
			content, err := os.Open(local.path)
			if err != nil {
				return err
			}
			defer content.Close()
			if files[i], err = w.describeFile(content, locations[i], local.partition); err != nil {
				return err
			}
			return c.storage.put(groupCtx, locations[i], io.NewSectionReader(content, 0, files[i].FileSizeBytes()), false)
		})
	}
	if err := group.Wait(); err != nil {
		c.discard(ctx, locations)
		return nil, err
	}
	return files, nil
}

// discard removes files that no snapshot refers to. Any that stay are only litter.
func (c *Catalog) discard(ctx context.Context, locations []string) {
	for _, location := range locations {
		if err := c.storage.remove(ctx, location); err != nil && !errors.Is(err, os.ErrNotExist) {
			return
		}
	}
}

// prepare returns the table, having made it or added columns if the target allows.
func (c *Catalog) prepare(ctx context.Context, target Target, columns []sourceColumn) (*table.Table, error) {
	t, err := c.load(ctx, target.Table)
	if target.Create && errors.Is(err, ErrNoTable) {
		failure := c.create(ctx, target, columns)
		// Another writer may have made it first.
		if t, err = c.load(ctx, target.Table); err != nil && failure != nil {
			return nil, fmt.Errorf("cannot create the Iceberg table %s: %w", target.Table, failure)
		}
	}
	for pause := newBackoff(); err == nil && target.AddColumns; {
		var missing []ice.NestedField
		if missing, err = missingFields(t.Schema(), columns); err != nil || len(missing) == 0 {
			break
		}
		failure, before := addFields(ctx, t, missing), t
		if t, err = c.load(ctx, target.Table); err == nil && failure != nil && (!lostRace(failure, before, t) || !pause.wait(ctx)) {
			return nil, fmt.Errorf("cannot add columns to %s: %w", target.Table, failure)
		}
	}
	return t, err
}

func (c *Catalog) create(ctx context.Context, target Target, columns []sourceColumn) error {
	schema, err := newSchema(columns, target.Partitioning)
	if err != nil {
		return err
	}
	spec, err := target.Partitioning.spec(schema)
	if err != nil {
		return err
	}
	// Frequent small appends would otherwise leave ever more metadata files, each longer than the last.
	return c.registry.create(ctx, target.Table, schema, &spec, ice.Properties{
		table.PropertyFormatVersion: "2", table.MetadataDeleteAfterCommitEnabledKey: "true",
	})
}

func addFields(ctx context.Context, t *table.Table, fields []ice.NestedField) error {
	transaction := t.NewTransaction()
	update := transaction.UpdateSchema(true, false)
	for _, field := range fields {
		update.AddColumn([]string{field.Name}, field.Type, "", false, nil)
	}
	if err := update.Commit(); err != nil {
		return err
	}
	_, err := transaction.Commit(ctx)
	return err
}
