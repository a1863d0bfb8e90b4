package database

import (
	"context"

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
	return c.disableJoinFilters()
}

func (c *connection) disableJoinFilters() error {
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
	if !sqltext.Mentions(sql, "LIMIT", "OFFSET", "FETCH") {
		return false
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

// storedLimits gives a row if a view or macro of the database has a LIMIT, or
// if that cannot be told. The plan of a copy holds their syntax trees and no
// others, where duckdb_functions() would first describe 3,000 built-in ones.
const storedLimits = `SELECT 1 WHERE regexp_matches(
	json_serialize_plan('COPY FROM DATABASE "' || replace(current_database(), '"', '""') || '" TO temp (SCHEMA)'),
	'^\{"error":true|"type":"LIMIT(_PERCENT)?_MODIFIER"')`

// guardStoredLimits is guardJoins for the views and macros of a file that is being opened.
func (c *connection) guardStoredLimits() error {
	found := false
	_, err := c.execute(context.Background(), storedLimits, nil, func(*Page) error { found = true; return nil })
	if found || err != nil {
		return c.disableJoinFilters()
	}
	return nil
}
