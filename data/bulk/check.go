package bulk

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// Names that no user's column is likely to have.
const (
	rowNumber = `"duckflow row"`
	badCast   = `"duckflow bad cast"`
	given     = `"duckflow rows"`
)

// check returns, for each row, whether writing it may fail. It asks with a
// query that cannot itself fail, since an error would abort the transaction.
func (b *batch) check(ctx context.Context, session *database.Session) ([]bool, error) {
	doubtful := make([]bool, b.rows())
	c := b.newChecker()
	queries := c.constraintQueries()
	if b.key != nil {
		b.checkKeyLiterals(doubtful)
		b.keys = make([]string, b.rows())
		keyNames := b.keyNames()
		queries = []string{fmt.Sprintf("SELECT %s, coalesce(%s, false), %s FROM %s",
			rowNumber, strings.Join(append(c.faults, "false"), " OR "), sqltext.QuoteNames(keyNames), given)}
	}
	if queries == nil {
		return doubtful, nil
	}
	from, release := b.feed(span(0, b.rows())).Open()
	defer release()
	result, err := session.Direct(ctx, fmt.Sprintf("WITH %s AS (SELECT n AS %s, %s FROM %s)\n%s",
		given, rowNumber, strings.Join(c.columns, ", "), from, strings.Join(queries, "\nUNION ALL ")))
	if err != nil {
		return nil, err
	}
	for row := range result.All() {
		n := row.Cell(0).Int
		doubtful[n] = doubtful[n] || b.key == nil || row.Cell(1).Int != 0
		if b.key != nil {
			b.keys[n] = keyText(row, len(b.key))
		}
	}
	return doubtful, nil
}

func (p *plan) keyNames() (names []string) {
	for _, cell := range p.key {
		names = append(names, p.columns[cell].Name)
	}
	return names
}

// keyText joins the last n cells of a row.
func keyText(row database.Row, n int) string {
	if n == 1 {
		return row.Cell(len(row.Names) - 1).String()
	}
	var text []byte
	for i := len(row.Names) - n; i < len(row.Names); i++ {
		start := len(text)
		text = row.Cell(i).AppendText(text)
		text = append(strconv.AppendInt(append(text, '/'), int64(len(text)-start), 10), '/')
	}
	return string(text)
}

// checkKeyLiterals doubts the rows whose key would not be compared as a value
// of its column, and upserts that leave a value to a default.
func (b *batch) checkKeyLiterals(doubtful []bool) {
	for row := range doubtful {
		cells := b.cells[row*len(b.columns):][:len(b.columns)]
		for _, cell := range b.key {
			v := &cells[cell]
			if v.Kind == value.Null || !b.action.Upsert() && v.Kind != value.String && !b.columns[cell].Type.Accepts(v) {
				doubtful[row] = true
			}
		}
		doubtful[row] = doubtful[row] || slices.ContainsFunc(cells, func(v value.Value) bool { return v.Kind == value.Default })
	}
}

// checker builds the rows as the table would get them, as far as that can be known.
type checker struct {
	*batch
	columns []string // the select list
	known   []bool   // for each column of the table
	faults  []string // conditions on one row
}

func (b *batch) newChecker() *checker {
	c := &checker{batch: b, known: make([]bool, len(b.table.Columns))}
	var badCasts []string
	for i, lane := range b.lanes {
		if b.risky[i] {
			badCasts = append(badCasts, fmt.Sprintf("l%d IS NOT NULL AND %s IS NULL", i, try(b.cast(i))))
		}
		// A default may be NULL, too.
		b.nulls[lane.Column] = b.nulls[lane.Column] || lane.Kind == value.Default || b.risky[i]
	}
	if badCasts != nil {
		c.columns, c.faults = append(c.columns, strings.Join(badCasts, " OR ")+" AS "+badCast), append(c.faults, badCast)
	}
	for i := range b.table.Columns {
		c.addColumn(i)
	}
	for _, check := range b.table.Checks {
		if c.knowsAllIn(check) {
			// A check passes if it is NULL, and fails if it cannot be worked out.
			c.faults = append(c.faults, fmt.Sprintf("%s IS NOT TRUE", try("coalesce(CAST("+check+" AS INTEGER) <> 0, true)")))
		}
	}
	return c
}

func try(sql string) string { return "TRY(" + sql + ")" }

func (c *checker) addColumn(i int) {
	column, cell := &c.table.Columns[i], c.cellOf(i)
	var expression string
	switch {
	case cell >= 0:
		expression = c.expression(cell, try)
	case column.Generated || column.Type == nil || c.action == sqltext.Update || c.action == sqltext.Delete:
		return
	case column.Default == "":
		expression = "CAST(NULL AS " + column.Type.String() + ")"
	default:
		expression = "CAST((" + column.Default + ") AS " + column.Type.String() + ")"
	}
	if volatile(expression) {
		return
	}
	name := sqltext.QuoteName(column.Name)
	c.columns, c.known[i] = append(c.columns, expression+" AS "+name), true
	if column.NotNull && (cell < 0 && column.Default == "" || cell >= 0 && c.nulls[cell] && c.shape.Cells[cell].Call == "") {
		c.faults = append(c.faults, name+" IS NULL")
	}
}

func volatile(sql string) bool {
	return sqltext.Calls(sql, "nextval", "currval", "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "error")
}

func (c *checker) knowsAllIn(check string) bool {
	for l := sqltext.Lex(check); l.Kind != sqltext.End; l.Next() {
		if i := c.table.Index(l.Unquoted()); l.IsName() && i >= 0 && !c.known[i] {
			return false
		}
	}
	return !volatile(check)
}

// constraintQueries list the rows of a plain insert that may break a constraint.
func (c *checker) constraintQueries() (queries []string) {
	add := func(format string, args ...any) {
		queries = append(queries, "SELECT "+rowNumber+" FROM "+given+" g "+fmt.Sprintf(format, args...))
	}
	if c.faults != nil {
		add("WHERE %s", strings.Join(c.faults, " OR "))
	}
	for _, key := range c.table.Keys {
		if names := c.names(key); names != nil {
			add("WHERE %s QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s) > 1", allSet(names), sqltext.QuoteNames(names), rowNumber)
			add("SEMI JOIN %s t ON %s", c.table.Name, equalities(names, names))
		}
	}
	for _, parent := range c.table.Parents {
		if names := c.names(parent.Columns); names != nil {
			add("ANTI JOIN %s t ON %s WHERE %s", parent.Table, equalities(names, parent.Referenced), allSet(names))
		}
	}
	return queries
}

// names returns the names of columns, or nil unless all their values are known.
func (c *checker) names(columns []int) (names []string) {
	for _, i := range columns {
		if i < 0 || !c.known[i] {
			return nil
		}
		names = append(names, c.table.Columns[i].Name)
	}
	return names
}

func allSet(names []string) string {
	conditions := make([]string, len(names))
	for i, name := range names {
		conditions[i] = "g." + sqltext.QuoteName(name) + " IS NOT NULL"
	}
	return strings.Join(conditions, " AND ")
}

// equalities compares the columns of the given rows, g, with those of a table, t.
func equalities(ours, theirs []string) string {
	conditions := make([]string, len(ours))
	for i := range ours {
		conditions[i] = "g." + sqltext.QuoteName(ours[i]) + " = t." + sqltext.QuoteName(theirs[i])
	}
	return strings.Join(conditions, " AND ")
}
