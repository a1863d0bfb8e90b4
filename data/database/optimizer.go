package database

import (
	"context"
	"strings"

	"duckflow/data/sqltext"
)

// This file steers around the wrong results that DuckDB 1.5.6's optimizer gives.

// Fenced keeps outer filters out of a query. Given files whose types differ,
// DuckDB rounds a filter's constant to each file's own type, so that v < 1.4
// misses an integer 1.
func Fenced(query string) string { return "SELECT * FROM (" + query + ") OFFSET 0" }

// guardJoins comes before each statement. DuckDB applies a join's keys ahead of
// a LIMIT below it, so that a top five is taken from the joined rows alone.
// Joins are slower without that step, so it goes only once a database meets such a LIMIT.
func (c *connection) guardJoins(sql string) error {
	if c.instance.joinsGuarded.Load() || !mayHideLimit(sql) {
		return nil
	}
	const set = "SET disabled_optimizers = concat_ws(',', nullif(current_setting('disabled_optimizers'), ''), 'join_filter_pushdown')"
	_, err := c.execute(context.Background(), set, nil, nil)
	c.instance.joinsGuarded.Store(err == nil)
	return err
}

// mayHideLimit reports whether sql limits a subquery, or defines or attaches what may become one.
func mayHideLimit(sql string) bool {
	l := sqltext.Lex(sql)
	if l.IsAny("ATTACH", "IMPORT") {
		return true
	}
	defines := false
	for depth := 0; l.Kind != sqltext.End; {
		depth, defines = depth+l.Nesting(), defines || l.IsAny("VIEW", "MACRO", "FUNCTION")
		limits := (depth > 0 || defines) && l.IsAny("LIMIT", "OFFSET", "FETCH")
		if l.Next(); limits && !l.Is("0") {
			return true
		}
	}
	return false
}

// guardStoredLimits is guardJoins for the views and macros of a file.
func (c *connection) guardStoredLimits(ctx context.Context) error {
	if strings.HasPrefix(c.instance.path, Memory) || c.instance.storedLimitsSeen.Swap(true) {
		return nil
	}
	const stored = `SELECT 1 FROM (SELECT sql FROM duckdb_views() WHERE NOT internal
		UNION ALL SELECT macro_definition FROM duckdb_functions() WHERE NOT internal) WHERE regexp_matches(sql, ' (LIMIT|OFFSET) ')`
	found := false
	_, err := c.run(ctx, stored, nil, func(*Page) error { found = true; return nil })
	if found {
		_, err = c.run(ctx, "FROM (SELECT 1 LIMIT 1)", nil, nil)
	}
	if err != nil {
		c.instance.storedLimitsSeen.Store(false)
	}
	return err
}
