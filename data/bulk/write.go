package bulk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// write runs consecutive entries of a batch as one statement or, if keys repeat, as few.
func (w *Writer) write(ctx context.Context, b *batch, entries []entry) error {
	rows := span(entries[0].from, entries[len(entries)-1].to)
	if b.action != sqltext.Insert {
		return w.writeKeyed(ctx, b, entries, rows)
	}
	result, err := w.run(ctx, b, rows, b.shape.Returning)
	if err != nil || w.outcomes == nil {
		return err
	}
	returned := slices.Collect(result.All())
	for _, e := range entries {
		outcome := &w.outcomes[e.ref]
		if outcome.Count += int64(e.to - e.from); b.shape.Returning != "" {
			outcome.Header, outcome.Rows = result.Header, append(outcome.Rows, returned[e.from-rows[0]:e.to-rows[0]]...)
		}
	}
	return nil
}

func (w *Writer) run(ctx context.Context, b *batch, rows []int32, returning string) (*database.Result, error) {
	from, release := b.feed(rows).Open()
	defer release()
	names, values := make([]string, len(b.columns)), make([]string, len(b.columns))
	for cell, column := range b.columns {
		names[cell] = column.Name
		values[cell] = b.expression(cell, unguarded) + " AS " + sqltext.QuoteName(column.Name)
	}
	source := "SELECT " + strings.Join(values, ", ") + " FROM " + from
	var sql string
	switch keys := b.keyNames(); b.action {
	case sqltext.Delete:
		sql = fmt.Sprintf("DELETE FROM %s t USING (%s) g WHERE %s", b.shape.Table, source, equalities(keys, keys))
	case sqltext.Update:
		assignments := names[:len(names)-len(keys)]
		for i, name := range assignments {
			assignments[i] = sqltext.QuoteName(name) + " = g." + sqltext.QuoteName(name)
		}
		sql = fmt.Sprintf("UPDATE %s t SET %s FROM (%s) g WHERE %s", b.shape.Table, strings.Join(assignments, ", "), source, equalities(keys, keys))
	default:
		sql = fmt.Sprintf("%s %s (%s) %s %s", b.shape.Lead, b.shape.Table, sqltext.QuoteNames(names), source, b.shape.Conflict)
	}
	if returning != "" {
		sql += "\nRETURNING " + returning
	}
	return w.session.Direct(ctx, sql)
}

// writeKeyed is for writes that find a row by its key. Each entry has one row.
func (w *Writer) writeKeyed(ctx context.Context, b *batch, entries []entry, rows []int32) error {
	// Only the result tells whether a row was written, unless each overwrites.
	asks := w.outcomes != nil && (b.action != sqltext.Overwrite || b.shape.Returning != "")
	returning := ""
	if asks {
		returning = strings.TrimPrefix(b.shape.Returning+", ", ", ") + sqltext.QuoteNames(b.keyNames())
	}
	err := w.session.Atomically(ctx, func() error {
		for _, round := range b.rounds(rows, asks) {
			result, err := w.run(ctx, b, round, returning)
			if err != nil {
				return err
			}
			if asks {
				w.credit(b, entries, round, result)
			}
		}
		return nil
	})
	if w.outcomes != nil && !asks && err == nil {
		for _, e := range entries {
			w.outcomes[e.ref].Count++
		}
	}
	return err
}

// rounds splits rows so that no key comes twice in one statement, where
// DuckDB would keep the first or fail, and leaves out those that cannot matter.
func (b *batch) rounds(rows []int32, everyResult bool) (rounds [][]int32) {
	type use struct{ count, last int32 }
	uses := make(map[string]use, len(rows))
	for _, row := range rows {
		uses[b.keys[row]] = use{last: row}
	}
	lastWins := (b.action == sqltext.Overwrite || b.action == sqltext.Update) && !everyResult
	for _, row := range rows {
		u := uses[b.keys[row]]
		switch {
		case u.count > 0 && (b.action == sqltext.Ignore || b.action == sqltext.Delete):
			continue
		case lastWins && row != u.last && (u.count > 0 || b.action == sqltext.Update):
			continue
		case int(u.count) == len(rounds):
			rounds = append(rounds, nil)
		}
		rounds[u.count] = append(rounds[u.count], row)
		uses[b.keys[row]] = use{u.count + 1, u.last}
	}
	return rounds
}

// credit gives each returned row, which ends with its key, to the entry that wrote it.
func (w *Writer) credit(b *batch, entries []entry, round []int32, result *database.Result) {
	refs := make(map[string]int, len(round))
	for _, row := range round {
		refs[b.keys[row]] = entries[row-entries[0].from].ref
	}
	var header *database.Header
	if asked := len(result.Names) - len(b.key); asked > 0 {
		header = &database.Header{Names: result.Names[:asked], Types: result.Types[:asked]}
		for _, e := range entries {
			if w.outcomes[e.ref].Header == nil {
				w.outcomes[e.ref].Header = header
			}
		}
	}
	for row := range result.All() {
		outcome := &w.outcomes[refs[keyText(row, len(b.key))]]
		if outcome.Count++; header != nil {
			outcome.Rows = append(outcome.Rows, row)
		}
	}
}
