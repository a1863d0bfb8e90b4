// Package dialecttest runs a test's SQL in duckflow's dialect.
package dialecttest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// DB is a session that fails its test on an error.
type DB struct {
	*database.Session
	T require.TestingT
}

// Open returns a session that closes with the test.
func Open(t testing.TB, options database.Options) DB {
	options.Dialect = dialect.Extensions
	session := new(database.Pool).Session(options)
	t.Cleanup(func() { _ = session.Close() })
	return DB{session, t}
}

// Try returns a script's rows, with | between cells and a space between rows.
func (db DB) Try(script string, values ...value.Value) (string, error) {
	var params *sqltext.Params
	if values != nil {
		params = &sqltext.Params{Values: values}
	}
	result, err := db.Query(context.Background(), script, params)
	if err != nil {
		return "", err
	}
	var rows []string
	for row := range result.All() {
		cells := make([]string, len(row.Names))
		for i := range cells {
			if cells[i] = "NULL"; row.Cell(i).Kind != value.Null {
				cells[i] = row.Cell(i).String()
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, " "), nil
}

// Run is Try for a script that must work.
func (db DB) Run(script string, values ...value.Value) string {
	rows, err := db.Try(script, values...)
	require.NoError(db.T, err, script)
	return rows
}

// Gives checks a script's rows.
func (db DB) Gives(script, rows string, values ...value.Value) {
	require.Equal(db.T, rows, db.Run(script, values...), script)
}

// Refuses checks that a script fails, with an error that holds cause.
func (db DB) Refuses(script, cause string) {
	_, err := db.Try(script)
	require.ErrorContains(db.T, err, cause, script)
}
