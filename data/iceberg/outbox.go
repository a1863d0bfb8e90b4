package iceberg

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Outbox moves the rows of a DuckDB table to Iceberg exactly once. Claim sets them apart under a batch id, in one
// transaction; Send appends them and then drops them. Whatever stops in between, the next Claim finds the same rows
// under the same id.
type Outbox struct {
	Source sqltext.Name
	// Owner keeps the outboxes of one table apart.
	Owner string
	// Messages marks a source that is made afresh for each batch, with types guessed from its values.
	Messages bool
	// Volatile marks a database that will not outlive the process, so Iceberg need not remember it.
	Volatile bool
}

// Claimed is a batch in an outbox.
type Claimed struct {
	Writer string `json:"writer"`
	Batch  string `json:"batch"`
	// Resumed marks one that an earlier Claim made; the source may have more rows.
	Resumed bool `json:"-"`
}

func (o Outbox) table() sqltext.Name {
	source := o.Source[len(o.Source)-1]
	if o.Messages {
		return sibling(o.Source, source+"_sending")
	}
	return sibling(o.Source, source+"_sending_"+o.Owner)
}

// Claim returns the batch to send, or nil if there are no rows.
func (o Outbox) Claim(ctx context.Context, s *database.Session) (claimed *Claimed, err error) {
	if s.InTransaction() {
		return nil, errors.New("rows cannot be moved to Iceberg while a transaction is open, since it could yet be rolled back")
	}
	claimed = &Claimed{Writer: uuid.NewString(), Batch: uuid.NewString()}
	state := newRecord(o.Source, o.Owner, sqltext.Fold(o.Source[len(o.Source)-1]), "Iceberg")
	if err := state.read(ctx, s, claimed); err != nil {
		return nil, err
	}
	if waiting, err := s.Table(ctx, o.table()); waiting != nil || err != nil {
		claimed.Resumed = true
		return claimed, err
	}
	move := fmt.Sprintf("CREATE TABLE %s AS FROM %s; DELETE FROM %[2]s", o.table(), o.Source)
	if o.Messages {
		if source, err := s.Table(ctx, o.Source); source == nil {
			return nil, err
		}
		move = fmt.Sprintf("ALTER TABLE %s RENAME TO %s", o.Source, o.table()[len(o.Source)-1:])
	}
	if rows, err := s.Direct(ctx, fmt.Sprintf("SELECT 1 FROM %s LIMIT 1", o.Source)); err != nil || rows.Rows == 0 {
		return nil, err
	}
	claimed.Batch = uuid.NewString()
	return claimed, s.Atomically(ctx, func() error {
		if err := s.Exec(ctx, move); err != nil {
			return err
		}
		return state.write(ctx, s, claimed)
	})
}

// Drop forgets the claimed batch.
func (o Outbox) Drop(ctx context.Context, s *database.Session) error {
	return s.Exec(ctx, "DROP TABLE IF EXISTS "+o.table().String())
}

// Send appends a claimed batch and drops it.
func (c *Catalog) Send(ctx context.Context, turn Turn, target Target, o Outbox, claimed *Claimed) (Appended, error) {
	batch := Batch{Query: "FROM " + o.table().String(), ID: claimed.Batch}
	if o.Messages {
		batch.messages = o.table()
	}
	if !o.Volatile {
		batch.writer = claimed.Writer
	}
	done, err := c.Append(ctx, turn, target, batch)
	if err == nil {
		return done, turn(o.Drop)
	}
	if !o.Volatile || !o.Messages {
		err = fmt.Errorf("%w (the rows wait in the DuckDB table %s for the next try)", err, o.table())
	}
	return done, err
}
