package trino

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// Batches start small, so that the first rows go on early, and then grow.
const (
	firstBatch = 256
	batchRows  = 32 << 10
	batchBytes = 4 << 20
)

// relay reads to the end. With a nil use the rows are dropped.
func relay(ctx context.Context, rows driver.Rows, use func(query string) error) error {
	b := newBatch(rows)
	if len(b.types) == 0 {
		use = nil
	}
	row := make([]driver.Value, len(b.types))
	for limit := firstBatch; ctx.Err() == nil; {
		err := rows.Next(row)
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, sql.ErrNoRows); {
		case ended && use != nil && (len(b.feed.Rows) > 0 || limit == firstBatch):
			return b.flush(use)
		case ended:
			return nil
		case err != nil:
			return err
		case use == nil:
			continue
		}
		if err := b.add(row); err != nil {
			return err
		}
		if len(b.feed.Rows) == limit || b.bytes >= batchBytes {
			if err := b.flush(use); err != nil {
				return err
			}
			limit = min(limit*4, batchRows)
		}
	}
	return nil
}

// batch gathers rows for DuckDB to read.
type batch struct {
	names     []string
	types     []*dataType
	selection string
	feed      database.Feed
	bytes     int
}

func newBatch(rows driver.Rows) *batch {
	b := &batch{names: rows.Columns()}
	var items []string
	for i, name := range b.names {
		t := columnType(rows, i)
		lane := database.Lane{Column: i, Kind: t.lane()}
		b.types, b.feed.Lanes = append(b.types, t), append(b.feed.Lanes, lane)
		items = append(items, t.cast(lane.Expression(i))+" AS "+sqltext.QuoteName(name))
	}
	b.selection, b.feed.Width = strings.Join(items, ", "), len(b.names)
	return b
}

func (b *batch) add(row []driver.Value) error {
	for i, cell := range row {
		v, err := b.types[i].value(cell)
		if err != nil {
			return fmt.Errorf("column %s: %w", b.names[i], err)
		}
		if v = v.Flat(); v.Kind != value.Null && v.Kind != b.feed.Lanes[i].Kind {
			return fmt.Errorf("column %s: a %T is not expected for the type %s", b.names[i], cell, b.types[i].name)
		}
		b.feed.Cells, b.bytes = append(b.feed.Cells, v), b.bytes+v.Size()
	}
	b.feed.Rows = append(b.feed.Rows, int32(len(b.feed.Rows)))
	return nil
}

func (b *batch) flush(use func(query string) error) error {
	from, release := b.feed.Open()
	defer release()
	err := use("SELECT " + b.selection + " FROM " + from)
	b.feed.Cells, b.feed.Rows, b.bytes = b.feed.Cells[:0], b.feed.Rows[:0], 0
	return err
}
