package druid

import (
	"context"
	"errors"
	"fmt"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Dialect adds Druid's INSERT and REPLACE, and TABLE(EXTERN(…)), to a database's SQL.
type Dialect struct{}

// indexedPrefix is the time index's, which gets the statement once it is in DuckDB's grammar.
const indexedPrefix = "GIGAPI"

// Claim implements [database.Extension].
func (Dialect) Claim(sql string) database.Claim {
	l := sqltext.Lex(sql)
	if l.Take(indexedPrefix); l.Take("REPLACE", "INTO") {
		return database.Foreign
	}
	if !containsFold(sql, "EXTERN") && !containsFold(sql, "PARTITIONED") {
		return database.Declined
	}
	for inserts, depth := l.Is("INSERT"), 0; l.Kind != sqltext.End; l.Next() {
		if depth += l.Nesting(); l.Take("TABLE", "(", "EXTERN", "(") || inserts && depth == 0 && l.Take("PARTITIONED", "BY") {
			return database.Foreign
		}
	}
	return database.Declined
}

// containsFold spares most statements the lexer. word is in capitals.
func containsFold(sql, word string) bool {
	for i := 0; i+len(word) <= len(sql); i++ {
		if sql[i]&^0x20 == word[0] && sql[i+1]&^0x20 == word[1] && strings.EqualFold(sql[i:i+len(word)], word) {
			return true
		}
	}
	return false
}

// Run implements [database.Extension].
func (Dialect) Run(ctx context.Context, statement *database.Statement) error {
	sql, params, err := named(statement.SQL, statement.Params)
	if err != nil {
		return err
	}
	in, err := parseIngestion(sql)
	if err != nil {
		return err
	}
	t := &translator{ctx: ctx, session: statement.Session, params: params}
	defer t.release()
	if in == nil {
		sql, err := t.translate(sql)
		if err != nil {
			return err
		}
		return statement.Continue(ctx, sql, params)
	}
	count, err := in.run(ctx, t)
	if err != nil {
		return err
	}
	return statement.Continue(ctx, fmt.Sprintf(`SELECT %d::BIGINT AS "Count"`, count), nil)
}

// ingestion is an INSERT or REPLACE.
type ingestion struct {
	table sqltext.Name
	// prefix is indexedPrefix or empty.
	prefix, query string
	// overwrite is the condition of a REPLACE, unless it is of all rows.
	overwrite    string
	overwriteAll bool
	allTime      bool
}

// parseIngestion returns nil for a statement that only reads with EXTERN.
func parseIngestion(sql string) (*ingestion, error) {
	l, in := sqltext.Lex(sql), &ingestion{}
	if l.Take(indexedPrefix) {
		in.prefix = indexedPrefix
	}
	replaces := l.Take("REPLACE", "INTO")
	if !replaces && !l.Take("INSERT", "INTO") {
		return nil, nil
	}
	if in.table = l.Name(); len(in.table) == 2 && sqltext.Fold(in.table[0]) == "druid" {
		in.table = in.table[1:] // Druid's schema of datasources
	}
	if in.table == nil {
		return nil, errors.New("the datasource's name must follow INTO")
	}
	if probe := l; probe.NameList() != nil {
		return nil, errors.New("a Druid ingestion takes no list of columns; name them with AS in the query")
	}
	if in.overwriteAll = replaces && l.Take("OVERWRITE", "ALL"); replaces && !in.overwriteAll {
		if !l.Take("OVERWRITE", "WHERE") {
			return nil, errors.New("REPLACE needs OVERWRITE ALL or OVERWRITE WHERE after the datasource's name")
		}
		in.overwrite = until(&l, sql, "SELECT", "WITH", "FROM")
	}
	in.query = until(&l, sql, "PARTITIONED", "CLUSTERED")
	if !l.Take("PARTITIONED", "BY") {
		return nil, errors.New("a Druid ingestion needs PARTITIONED BY after its query, and before any CLUSTERED BY")
	}
	var err error
	in.allTime, err = parsePartitioning(until(&l, sql, "CLUSTERED"))
	return in, err
}

// until moves to the first of the words that stands outside brackets, or before a query in them.
func until(l *sqltext.Lexer, sql string, words ...string) string {
	start := l.Start
	for depth := 0; l.Kind != sqltext.End; l.Next() {
		if probe := *l; depth == 0 && (l.IsAny(words...) || probe.Take("(") && probe.IsAny(words...)) {
			break
		}
		depth += l.Nesting()
	}
	return sql[start:l.Start]
}

// parsePartitioning only checks the granularity, since a table has no segments.
func parsePartitioning(clause string) (all bool, err error) {
	l := sqltext.Lex(clause)
	if l.Take("ALL", "TIME") {
		return true, nil
	}
	wrapped := l.Take("TIME_FLOOR", "(") || l.Take("FLOOR", "(")
	if wrapped && l.Unquoted() == timeColumn {
		l.Next()
		l.Next()
	}
	g, err := parseGranularity(strings.Replace(strings.ToUpper(l.Unquoted()), "ALL TIME", "ALL", 1))
	if l.Next(); err != nil || wrapped && !l.Take(")") || l.Kind != sqltext.End {
		return false, fmt.Errorf("PARTITIONED BY %s is not a granularity, such as HOUR, DAY, 'PT6H' or ALL", strings.TrimSpace(clause))
	}
	return g.all, nil
}

func (in *ingestion) run(ctx context.Context, t *translator) (count int64, err error) {
	query, queryErr := t.translate(in.query)
	overwrite, err := t.translate(in.overwrite)
	if err = errors.Join(queryErr, err); err != nil {
		return 0, err
	}
	if sqltext.HasPlaceholder(overwrite) {
		return 0, errors.New("OVERWRITE WHERE takes no parameters")
	}
	err = staging(ctx, t.session, in.prefix, query, t.params, func(st *staged) (err error) {
		if err := in.inspect(ctx, st, overwrite); err != nil {
			return err
		}
		if in.overwriteAll {
			count, err = st.create(ctx, "CREATE OR REPLACE", in.table)
		} else {
			count, _, err = st.publish(ctx, in.table, overwrite)
		}
		return err
	})
	return count, err
}

// inspect checks that every row has a time, within what is overwritten.
func (in *ingestion) inspect(ctx context.Context, st *staged, overwrite string) error {
	empty, err := st.session.Direct(ctx, "FROM "+st.table+" LIMIT 0")
	if err != nil {
		return err
	}
	at, change := sqltext.IndexName(empty.Names, timeColumn), ""
	switch {
	case at < 0 && in.allTime:
		change = "ADD COLUMN " + timeColumn + " TIMESTAMP DEFAULT '1970-01-01'"
	case at < 0:
		return fmt.Errorf("the query has no column %s; name one so, or use PARTITIONED BY ALL", timeColumn)
	case !isTimestamp(empty.Types[at]) && empty.Types[at].ID != duck.TypeDate:
		return fmt.Errorf("%s is a %s, and must be a TIMESTAMP; see TIME_PARSE and MILLIS_TO_TIMESTAMP", timeColumn, empty.Types[at])
	case empty.Types[at].ID != duck.TypeTimestamp:
		change = fmt.Sprintf("ALTER %s TYPE TIMESTAMP USING %s", timeColumn, timestampOf("epoch_ms("+timeColumn+")"))
	}
	if change != "" {
		if err := st.session.Exec(ctx, "ALTER TABLE "+st.table+" "+change); err != nil {
			return err
		}
	}
	st.columns = []string{timeColumn}
	for i, name := range empty.Names {
		if i != at {
			st.columns = append(st.columns, sqltext.QuoteName(name))
		}
	}
	inside := timeColumn + " IS NOT NULL"
	if overwrite != "" {
		inside += " AND (" + overwrite + "\n)"
	}
	stray, err := st.session.Direct(ctx, fmt.Sprintf("FROM (SELECT %s FROM %s) WHERE (%s) IS NOT TRUE LIMIT 1", timeColumn, st.table, inside))
	switch {
	case err != nil:
		return fmt.Errorf("OVERWRITE WHERE, which can test only %s: %w", timeColumn, err)
	case stray.Rows > 0 && stray.First().String() == "":
		return fmt.Errorf("a row's %s is NULL; filter such rows out, or give them a time with COALESCE", timeColumn)
	case stray.Rows > 0:
		return fmt.Errorf("a row's %s, %s, is outside OVERWRITE WHERE", timeColumn, stray.First())
	}
	return nil
}
