package database_test

import (
	"context"
	"strings"
	"testing"

	"duckflow/data/database"
)

// twice makes TWICE SELECT n mean SELECT 2 * n, and counts what it has run.
type twice struct {
	runs   int
	closed bool
}

func (*twice) Claim(sql string) database.Claim {
	if strings.HasPrefix(sql, "TWICE ") {
		return database.Foreign
	}
	return database.Declined
}

func (e *twice) Run(ctx context.Context, st *database.Statement) error {
	e.runs++
	n, err := st.Query(ctx, strings.TrimPrefix(st.SQL, "TWICE "), st.Params)
	if err != nil {
		return err
	}
	return st.Continue(ctx, "SELECT 2 * "+n.First().String(), nil)
}

func (e *twice) Close() error {
	e.closed = true
	return nil
}

func TestExtensionServesScriptsGuestsAndSnapshots(t *testing.T) {
	ctx, extension := t.Context(), &twice{}
	session := new(database.Pool).Session(database.Options{Dialect: func(database.Options) []database.Extension { return []database.Extension{extension} }})
	if result, err := session.Query(ctx, "CREATE TABLE t AS SELECT 4 n; TWICE FROM t", nil); err != nil || result.First().Int != 8 {
		t.Fatal(result, err)
	}
	if err := session.Exec(ctx, "TWICE FROM t; SELEC 1"); err == nil || extension.runs != 1 {
		t.Fatalf("a script with a syntax error ran: %v", err)
	}
	guest := session.Guest()
	snapshot, err := guest.Snapshot(ctx, "TWICE FROM t", nil)
	if err != nil {
		t.Fatal(err)
	}
	if window, err := snapshot.Next(ctx); err != nil || window.First().Int != 8 {
		t.Fatal(window, err)
	}
	if found, err := database.ExtensionOf[*twice](ctx, guest); found != extension {
		t.Fatal(found, err)
	}
	if _ = guest.Close(); extension.closed {
		t.Fatal("the extension was closed before the database")
	}
	if _ = session.Close(); !extension.closed {
		t.Fatal("the extension outlived the database")
	}
}
