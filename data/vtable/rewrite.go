package vtable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/parquet"
	"duckflow/data/sqltext"
	"duckflow/data/sqltree"
)

const (
	rowid = "rowid"
	// Past this share of a table, reading it in pieces gains nothing.
	maxShare = 0.75
)

// rewriter replaces the virtual tables in one statement.
type rewriter struct {
	*Extension
	st      *database.Statement
	scope   *scope
	splices []sqltext.Splice
	// target is the file that a COPY writes.
	target string
	stored bool
	// found is true if the statement reads a virtual table.
	found bool
	// relied has the layouts whose row numbers the new statement holds.
	relied []*layout
}

func (e *Extension) query(ctx context.Context, st *database.Statement) error {
	if err := e.copyAsQuery(ctx, st); err != nil {
		return err
	}
	sql, foreign := respell(st.SQL)
	queries, err := e.parse(ctx, st.Session, sql)
	if err != nil {
		return err
	}
	r := rewriter{Extension: e, st: st, scope: e.scopeOf(st.Session), target: parquet.CopyTarget(ctx, st), stored: parquet.IsStored(sql)}
	for _, q := range queries {
		if err := r.rewrite(ctx, q); err != nil {
			return err
		}
	}
	if !r.found && !foreign {
		return st.Continue(ctx, st.SQL, st.Params)
	}
	run := func() error {
		err := st.Continue(ctx, sqltext.ApplySplices(sql, r.splices), st.Params)
		for _, l := range r.relied {
			if err == nil {
				err = l.check()
			}
		}
		return err
	}
	if r.relied == nil || sqltext.VerbOf(sql) == sqltext.Query {
		return run()
	}
	return st.Session.Atomically(ctx, run)
}

func (r *rewriter) rewrite(ctx context.Context, q *query) error {
	var numbered []reference
	for _, ref := range q.refs {
		if !r.knows(ref.name[len(ref.name)-1]) {
			continue
		}
		t, err := r.scope.resolve(ctx, ref.name)
		if err != nil {
			return err
		} else if t == nil {
			continue
		}
		r.found = true
		l, err := r.layoutOf(ctx, r.st.Session, t.source)
		if err != nil {
			return fmt.Errorf("virtual table %s: %w", t.name[2], err)
		}
		number := ""
		if q.usesRowid(ref) && !l.has(rowid) {
			if obstacle := q.obstacleTo(ref, l); obstacle != "" {
				return fmt.Errorf("the rowid of %s cannot be used in the same SELECT as %s: select it in a subquery", ref.alias, obstacle)
			}
			number, numbered = rowid, append(numbered, ref)
		}
		scan, err := r.scanOf(ctx, q, ref, t, l, number)
		if err != nil {
			return err
		}
		if scan != "" {
			if scan = " (" + scan + ") "; !ref.aliased {
				scan += "AS " + sqltext.QuoteName(ref.alias) + " "
			}
			r.splices = append(r.splices, q.tokens[ref.from:ref.to].Become(scan))
		}
	}
	for _, star := range q.stars {
		r.splices = append(r.splices, q.hideRowids(star, numbered)...)
	}
	return nil
}

// scanOf returns the query to put in a table's place, or "" if its view will do.
func (r *rewriter) scanOf(ctx context.Context, q *query, ref reference, t *table, l *layout, number string) (string, error) {
	stale := t.shape != l.shape
	if stale {
		refresh(ctx, r.st, t, l)
	}
	withNumber := func(from string) string {
		if number == "" {
			return "FROM " + from
		}
		return "SELECT *, row_number() OVER () AS rowid FROM " + from
	}
	switch {
	case r.stored && number == "":
		return "", nil
	case r.stored:
		return withNumber(ref.name.String()), nil
	case r.target != "" && l.holds(r.target):
		// Showing the glob lets the COPY be made safe like any other.
		return withNumber(fmt.Sprintf("(SELECT %s FROM read_parquet(%s))", l.projection, sqltext.Quote(l.source))), nil
	}
	if ref.filtered && l.numbered() && len(l.groups) > 1 && !q.qualifiesFully(ref) {
		conditions, err := r.scope.conditions(ctx, q, ref, l, r.st.Params)
		if err != nil {
			return "", err
		}
		s := slicer{r.Extension, r.st, t, l, l.everything()}
		if conditions != nil {
			s.narrow(ctx, conditions, q.limited)
		}
		if pieces := l.pieces(s.wanted); l.share(pieces) <= maxShare {
			r.relied = append(r.relied, l)
			return l.filterable(l.scan(pieces, number)), nil
		}
	}
	// The view would read a file twice if the patterns overlap.
	if number != "" || stale || len(l.patterns) > 1 || l.drifted {
		return l.filterable(l.scanAll(number)), nil
	}
	return "", nil
}

func is(name, other string) bool { return sqltext.Fold(name) == sqltext.Fold(other) }

func (q *query) usesRowid(ref reference) bool {
	return slices.ContainsFunc(q.columns, func(names []string) bool {
		last := len(names) - 1
		return is(names[last], rowid) && (last == 0 || is(names[last-1], ref.alias))
	})
}

// qualifiesFully reports a name such as main.demo.x, which a subquery would not answer to.
func (q *query) qualifiesFully(ref reference) bool {
	return slices.ContainsFunc(q.columns, func(names []string) bool { return sqltext.IndexName(names[1:], ref.alias) >= 0 })
}

func (q *query) obstacleTo(ref reference, l *layout) string {
	if !l.has(ref.alias) && slices.ContainsFunc(q.columns, func(names []string) bool { return len(names) == 1 && is(names[0], ref.alias) }) {
		return "its whole row"
	}
	return q.obstacle
}

// hideRowids makes a star leave out the rowids of some tables.
func (q *query) hideRowids(star sqltree.Node, numbered []reference) []sqltext.Splice {
	var hidden []string
	for _, ref := range numbered {
		if of := star.Text("relation_name"); of == "" || is(of, ref.alias) {
			hidden = append(hidden, sqltext.QuoteName(ref.alias)+"."+rowid)
		}
	}
	if hidden == nil {
		return nil
	}
	list, tokens := strings.Join(hidden, ", "), q.tokens
	insert := func(offset int, text string) sqltext.Splice {
		return sqltext.Splice{Start: offset, End: offset, Text: text}
	}
	if star.Location() == 0 {
		return []sqltext.Splice{insert(tokens[q.fromKeyword()].Start, "SELECT * EXCLUDE ("+list+") ")}
	}
	at := q.tokenAt(star.Location())
	for at < len(tokens)-1 && !tokens[at].Is("*") {
		at++
	}
	switch {
	case !tokens.At(at + 1).Is("EXCLUDE"):
		return []sqltext.Splice{insert(tokens[at].End(), " EXCLUDE ("+list+") ")}
	case tokens.At(at + 2).Is("("):
		return []sqltext.Splice{insert(tokens[at+2].End(), list+", ")}
	}
	end := at + 2
	for tokens.At(end + 1).Is(".") {
		end += 2
	}
	return []sqltext.Splice{insert(tokens[at+1].End(), " ("+list+", "), insert(tokens[end].End(), ")")}
}

// fromKeyword returns the position of the query's FROM.
func (q *query) fromKeyword() int {
	at := q.refs[0].from
	for depth := 0; at > 0; at-- {
		if depth == 0 && q.tokens[at].Is("FROM") && !q.tokens[at-1].Is("DISTINCT") {
			break
		}
		depth = min(depth+q.tokens[at].Nesting(), 0)
	}
	return at
}
