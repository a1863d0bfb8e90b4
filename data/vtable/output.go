package vtable

import (
	"context"
	"fmt"
	"slices"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/parquet"
	"duckflow/data/sqltext"
)

// copyAsQuery spells COPY name TO with a query if name is a virtual table's, so that its target is left out of its files.
func (e *Extension) copyAsQuery(ctx context.Context, st *database.Statement) error {
	l := sqltext.Lex(st.SQL)
	if !l.Take("COPY") {
		return nil
	}
	start := l.Start
	name, columns := l.Name(), "*"
	if listed := l.NameList(); listed != nil {
		columns = sqltext.QuoteNames(listed)
	}
	if name == nil || len(name) > 3 || !l.Is("TO") {
		return nil
	}
	t, err := e.scopeOf(st.Session).resolve(ctx, name)
	if t != nil {
		st.SQL = fmt.Sprintf("%s (SELECT %s FROM %s) %s", st.SQL[:start], columns, name, st.SQL[l.Start:])
	}
	return err
}

// CheckOutput refuses a file that a table reads among others: each export to it would add the others' rows again.
func CheckOutput(ctx context.Context, session *database.Session, name sqltext.Name, path string) error {
	if readable, _ := parquet.IsFile(path); !readable {
		return nil
	}
	view, definition, err := session.View(ctx, name)
	t := tableOf(view, definition)
	if t == nil {
		return err
	}
	paths, err := files.Glob(ctx, session, t.source)
	output := files.Canonical(path)
	if len(paths) > 1 && slices.ContainsFunc(paths, func(read string) bool { return files.Canonical(read) == output }) {
		return fmt.Errorf("the virtual table %s reads %s, so exporting to it would repeat rows; export to another folder, or use the parquet merge node", t.name[2], path)
	}
	return err
}
