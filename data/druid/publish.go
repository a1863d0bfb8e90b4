package druid

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// staged is a run's rows in a temporary table, from which the segments that they replace are known.
type staged struct {
	session *database.Session
	table   string
	// columns are what to store of the rows that have a time.
	columns []string
}

// staging runs query once, and then use, as one transaction. prefix starts the statement that holds the query.
func staging(ctx context.Context, session *database.Session, prefix, query string, params *sqltext.Params, use func(*staged) error) error {
	st := &staged{session: session, table: `temp.main."duckflow ingestion"`}
	return session.Atomically(ctx, func() error {
		if _, err := session.Query(ctx, prefix+" CREATE TEMP TABLE "+st.table+" AS "+query, params); err != nil {
			return err
		}
		if err := use(st); err != nil {
			return err
		}
		return session.Exec(ctx, "DROP TABLE "+st.table)
	})
}

// rows is a query for what is stored.
func (st *staged) rows() string {
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s IS NOT NULL)", strings.Join(st.columns, ", "), st.table, timeColumn)
}

// create makes the table anew. Its rows are in order of time, so that queries for a range skip the rest.
func (st *staged) create(ctx context.Context, verb string, name sqltext.Name) (int64, error) {
	count, err := st.session.Query(ctx, fmt.Sprintf("%s %s AS FROM %s ORDER BY %s", verb, name.NewTable(), st.rows(), timeColumn), nil)
	if err != nil {
		return 0, err
	}
	return count.First().Int, nil
}

// publish adds the rows to a table, in place of those that meet the condition, unless it is empty.
func (st *staged) publish(ctx context.Context, name sqltext.Name, replace string) (added, removed int64, err error) {
	table, err := st.session.Table(ctx, name)
	if err != nil {
		return 0, 0, err
	}
	if table == nil {
		added, err = st.create(ctx, "CREATE", name)
		return added, 0, err
	}
	values, err := st.fit(ctx, table)
	if err != nil {
		return 0, 0, fmt.Errorf("table %s: %w", name, err)
	}
	if replace != "" {
		count, err := st.session.Direct(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s", table.Name, replace))
		if err != nil {
			return 0, 0, err
		}
		removed = count.First().Int
	}
	count, err := st.session.Direct(ctx, fmt.Sprintf("INSERT INTO %s BY NAME SELECT %s FROM %s ORDER BY %s", table.Name, strings.Join(values, ", "), st.rows(), timeColumn))
	if err != nil {
		return 0, 0, err
	}
	return count.First().Int, removed, nil
}

// fit adds and widens the table's columns, where Druid would let segments differ, and returns what to insert.
func (st *staged) fit(ctx context.Context, table *database.Table) (values []string, err error) {
	if at := table.Index(timeColumn); at < 0 || !isTimestamp(table.Columns[at].Type) {
		return nil, fmt.Errorf("it has no TIMESTAMP column %s, so it is not a datasource", timeColumn)
	}
	empty, err := st.session.Direct(ctx, "FROM "+st.rows()+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	for i, name := range empty.Names {
		column := sqltext.QuoteName(name)
		value, change := column, "ADD COLUMN "+column+" "+empty.Types[i].String()
		if at := table.Index(name); at >= 0 {
			if value, change, err = st.convert(ctx, table.Name, column, empty.Types[i], cmp.Or(table.Columns[at].Type, empty.Types[i])); err != nil {
				return nil, err
			}
		}
		if change != "" {
			if err := st.session.Exec(ctx, "ALTER TABLE "+table.Name.String()+" "+change); err != nil {
				return nil, err
			}
		}
		values = append(values, value+" AS "+column)
	}
	return values, nil
}

// convert says how a value of one type goes into a column of another without changing.
func (st *staged) convert(ctx context.Context, table sqltext.Name, column string, from, to *database.Type) (value, change string, err error) {
	asList := fmt.Sprintf("if(%[1]s IS NULL, NULL, [%[1]s])", column)
	switch pair := from.String() + " to " + to.String(); {
	case from.String() == to.String():
		return column, "", nil
	case pair == "VARCHAR to VARCHAR[]":
		return asList, "", nil
	case pair == "VARCHAR[] to VARCHAR":
		return column, fmt.Sprintf("ALTER %s TYPE VARCHAR[] USING %s", column, asList), nil
	case to.JSON:
		return "to_json(" + column + ")", "", nil
	case from.ID == duck.TypeTimestamp && to.ID == duck.TypeTimestampTZ:
		return "timezone('UTC', " + column + ")", "", nil
	}
	lost, err := st.firstLost(ctx, st.rows(), column, from, to)
	if err != nil || lost.Rows == 0 {
		return column, "", err
	}
	if from.ID == duck.TypeDouble && (to.ID == duck.TypeFloat || to.ID == duck.TypeBigInt) {
		if stored, err := st.firstLost(ctx, table.String(), column, to, from); err != nil || stored.Rows == 0 {
			return column, "ALTER " + column + " TYPE DOUBLE", err
		}
	}
	return "", "", fmt.Errorf("column %s is a %s, which cannot hold the %s %.100s; alter its type", column, to, from, lost.First().Text)
}

// firstLost finds a value that a cast would change.
func (st *staged) firstLost(ctx context.Context, rows, column string, from, to *database.Type) (*database.Result, error) {
	return st.session.Direct(ctx, fmt.Sprintf("SELECT %[1]s::VARCHAR FROM %[2]s WHERE TRY_CAST(TRY_CAST(%[1]s AS %[3]s) AS %[4]s) IS DISTINCT FROM %[1]s LIMIT 1", column, rows, to, from))
}

func isTimestamp(t *database.Type) bool {
	return t != nil && strings.HasPrefix(t.String(), "TIMESTAMP")
}
