package timeindex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

func (j *job) query(ctx context.Context, statement *database.Statement) error {
	e, err := j.expand(ctx, statement)
	if err != nil {
		return err
	}
	if e.indexed == nil {
		return statement.Continue(ctx, e.sql, e.params)
	}
	if isKept(e.sql) {
		return errors.New("a view, macro or prepared statement would keep today's list of files: run the GIGAPI query itself each time")
	}
	plan, err := j.plan(ctx, e.sql)
	if err != nil {
		return err
	}
	run := func() error {
		// DuckDB opens a query's files to prepare it and again to run it, unless their reader has a parameter.
		yes, params := "true", e.params
		if params == nil && sqltext.VerbOf(e.sql) == sqltext.Query && !sqltext.HasPlaceholder(e.sql) {
			yes = "$1"
		}
		sql, err := j.rewrite(ctx, statement, e, plan, yes)
		if err != nil {
			return err
		}
		if yes == "$1" && sqltext.HasPlaceholder(sql) {
			params = &sqltext.Params{Values: []value.Value{value.OfBool(true)}}
		}
		return statement.Continue(ctx, sql, params)
	}
	if len(plan.Operands) == 0 {
		return run()
	}
	// Within a transaction, now() is the same when files are chosen and when they are read.
	return statement.Session.Atomically(ctx, run)
}

func isKept(sql string) bool {
	l := sqltext.Lex(sql)
	if !l.Take("CREATE") {
		return l.Is("PREPARE")
	}
	for l.IsAny("OR", "REPLACE", "TEMP", "TEMPORARY", "RECURSIVE") {
		l.Next()
	}
	return l.IsAny("VIEW", "MACRO", "FUNCTION")
}

func (j *job) plan(ctx context.Context, sql string) (plan *scope.Plan, err error) {
	const mostPlans, longest = 256, 16 << 10
	if plan = recall(j.Extension, j.plans, sql); plan != nil {
		return plan, nil
	}
	if plan, err = scope.Read(ctx, j.session, sql); err == nil && len(sql) <= longest {
		remember(j.Extension, j.plans, mostPlans, sql, plan)
	}
	return plan, err
}

func substitute(table scope.Table, source string) edit {
	if !table.Aliased {
		source += " AS " + sqltext.QuoteName(table.Name[len(table.Name)-1])
	}
	return edit{table.Written, source}
}

// rewrite puts files in place of each indexed table. They stay on disk until the job ends.
func (j *job) rewrite(ctx context.Context, statement *database.Statement, e *expansion, plan *scope.Plan, yes string) (string, error) {
	var keys []string
	mentions := map[string][]scope.Table{}
	for _, table := range plan.Tables {
		if slices.ContainsFunc(e.indexed, func(s scope.Span) bool { return s.Start <= table.Written.Start && table.Written.End <= s.End }) {
			key := keyOf(table.Name)
			if mentions[key] == nil {
				keys = append(keys, key)
			}
			mentions[key] = append(mentions[key], table)
		}
	}
	var edits []edit
	b := &binder{statement: statement, plan: plan, expansion: e, conversions: map[scope.Span]string{}}
	for _, key := range keys {
		found, limits, err := j.find(ctx, b, key, mentions[key])
		if err != nil {
			return "", err
		}
		if found == nil {
			continue
		}
		slices.SortFunc(found.files, func(a, b file) int {
			return cmp.Or(cmp.Compare(a.times.min, b.times.min), strings.Compare(a.path, b.path))
		})
		for _, table := range mentions[key] {
			var paths []string
			for _, f := range found.files {
				if limits.admit(table.Time, f.times) {
					paths = append(paths, f.path)
				}
			}
			local, err := j.local(ctx, paths)
			if err != nil {
				return "", err
			}
			edits = append(edits, substitute(table, sourceOf(found.columns, paths, readingWith(local, yes))))
		}
	}
	for span, format := range b.conversions {
		edits = append(edits, edit{span, fmt.Sprintf(format, e.sql[span.Start:span.End])})
	}
	return edited(e.sql, edits), nil
}

// find lists a table once for all its mentions, so that they see the same rows. It returns nil if there is no index.
func (j *job) find(ctx context.Context, b *binder, key string, mentions []scope.Table) (*listing, limits, error) {
	done, err := j.store.read(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	j.cleanup = append(j.cleanup, done)
	columns, err := j.store.columns(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	// What an operand means depends on the type of time, which a listing can turn out to change.
	for types := typesOf(columns, scope.TimeColumn); ; {
		limits, err := b.limits(ctx, mentions, types)
		if err != nil {
			return nil, nil, fmt.Errorf("table %s: %w", key, err)
		}
		times := limits.hull(mentions[0].Time)
		for _, table := range mentions[1:] {
			times = times.hull(limits.hull(table.Time))
		}
		found, err := j.store.list(ctx, key, times)
		if found == nil {
			return nil, nil, err
		}
		if err := j.adoptForeign(ctx, found); err != nil {
			return nil, nil, err
		}
		listed := typesOf(found.columns, scope.TimeColumn)
		if slices.Equal(listed, types) {
			return found, limits, nil
		}
		if types = listed; times == always {
			limits, err := b.limits(ctx, mentions, types)
			return found, limits, err
		}
	}
}

// sourceOf returns a subquery with the rows of some files and the columns of all, so that pruning changes neither names nor types.
func sourceOf(columns []column, paths []string, reader string) string {
	var layers [][]string // a name's first type is in the first, and so on
	var fromPaths []string
	seen := map[string]int{}
	for _, c := range columns {
		name := sqltext.Fold(c.Name)
		if c.InPath {
			if seen[name] > 0 || slices.ContainsFunc(columns, func(other column) bool { return !other.InPath && sqltext.Fold(other.Name) == name }) {
				continue
			}
			if len(typesOf(columns, name)) > 1 {
				c.Type = "VARCHAR"
			}
			fromPaths = append(fromPaths, pathColumn(c, paths))
		}
		if seen[name] == len(layers) {
			layers = append(layers, nil)
		}
		layers[seen[name]] = append(layers[seen[name]], "NULL::"+c.Type+" AS "+sqltext.QuoteName(c.Name))
		seen[name]++
	}
	var selects []string
	for _, layer := range layers {
		selects = append(selects, "SELECT "+strings.Join(layer, ", ")+" WHERE false")
	}
	if paths != nil {
		scan := "SELECT " + strings.Join(append([]string{"*"}, fromPaths...), ", ") + " FROM " + reader
		if len(layers) > 1 {
			scan = "(" + database.Fenced(scan) + ")"
		}
		selects = append(selects, scan)
	}
	return "(" + strings.Join(selects, " UNION ALL BY NAME ") + ")"
}

// pathColumn does what hive_partitioning would, which cannot see the folders of a cached copy.
func pathColumn(c column, paths []string) string {
	items := make([]value.Value, len(paths))
	for i, path := range paths {
		names, values := partitionsOf(path)
		if at := sqltext.IndexName(names, c.Name); at >= 0 && !isNullPartition(values[at]) {
			items[i] = value.OfString(values[at])
		}
	}
	return fmt.Sprintf("(%s::%s[])[file_index::BIGINT + 1] AS %s", sqltext.AppendLiteral(nil, value.OfList(items)), c.Type, sqltext.QuoteName(c.Name))
}
