package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// IfExists says what an import does to a table that is already there.
type IfExists string

// The choices.
const (
	Fail    IfExists = "fail"
	Append  IfExists = "append"
	Replace IfExists = "replace"
)

// Import reads files into a table, in one statement: all rows arrive, or none.
type Import struct {
	Source
	Table    sqltext.Name
	IfExists IfExists
}

// Run returns DuckDB's count of the rows.
func (im Import) Run(ctx context.Context, session *database.Session) (*database.Result, error) {
	table, err := session.Table(ctx, im.Table)
	if err != nil {
		return nil, err
	}
	var target []column
	statement := fmt.Sprintf("CREATE %s AS ", im.Table.NewTable())
	switch {
	case table == nil:
	case im.IfExists == Replace:
		statement = fmt.Sprintf("CREATE OR REPLACE %s AS ", table.Name.NewTable())
	case im.IfExists == Append:
		statement = fmt.Sprintf("INSERT INTO %s BY NAME ", table.Name)
		if target, err = describe(ctx, session, table.Name.String()); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("the table %s already exists; set ifExists to append or replace", im.Table)
	}
	for im.MayGuess = !session.InTransaction(); ; im.MayGuess = false {
		relation, err := im.relationFor(ctx, session, target)
		if err != nil {
			return nil, database.WithoutSQL(err)
		}
		result, err := session.Query(ctx, statement+"FROM ("+relation.SQL+")", nil)
		if relation.Close(); !relation.Guessed || !IsAboutRows(err) {
			return result, database.WithoutSQL(err)
		}
	}
}

// IsAboutRows reports whether a closer look at the files may avoid err, or explain it.
func IsAboutRows(err error) bool {
	failure, ok := errors.AsType[*database.Error](err)
	return ok && !failure.Retryable() && !strings.HasPrefix(failure.Message, "Constraint Error")
}
