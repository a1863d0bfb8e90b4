package vtable

import (
	"context"
	"encoding/json"
	"fmt"
	"sort"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// The bounds of a shadow table; the oldest rows go first.
const (
	shadowName    = "_parquet_slices"
	maxMemos      = 1000
	maxMemoBytes  = 8 << 20
	maxClauseText = 1000
)

// memo has the row groups in which a clause matched, by the id of each file
// that it was tried on. It never changes. An empty one marks a clause that has been seen.
type memo map[string][]int

// condition is some of a WHERE, which depends on the table's row alone.
type condition struct {
	sql string
	key string
}

// slicer narrows the scan of one table in one statement.
type slicer struct {
	*Extension
	st     *database.Statement
	table  *table
	layout *layout
	wanted selection
}

// narrow drops the groups in which the conditions cannot all hold.
//
// Trying a condition on its own can cost far more than the query, which other
// conditions or a LIMIT may cut short. So at first sight only all of them
// together are tried, and only without a LIMIT; the rest waits until it is seen again.
func (s *slicer) narrow(ctx context.Context, conditions []condition, limited bool) {
	var whole condition
	for _, c := range conditions {
		whole = condition{whole.sql + " AND (" + c.sql + ")", whole.key + c.key}
	}
	if len(conditions) == 1 {
		whole = conditions[0]
	} else {
		whole = condition{strings.TrimPrefix(whole.sql, " AND "), digest(whole.key)}
	}
	known, seen := s.recall(ctx, whole.key)
	if s.apply(known) {
		return
	}
	for _, c := range conditions {
		if len(conditions) > 1 {
			known, seen := s.recall(ctx, c.key)
			s.use(ctx, c, known, seen, s.layout.everything())
		}
	}
	s.use(ctx, whole, known, seen || !limited, s.wanted)
}

func (s *slicer) use(ctx context.Context, c condition, known memo, learn bool, candidates selection) {
	switch {
	case s.apply(known):
	case learn:
		s.apply(s.learn(ctx, c, known, candidates))
	default:
		s.memos.put(c.key, memo{}, 100)
	}
}

// apply drops the groups that m rules out, and reports whether it covers every file.
func (s *slicer) apply(m memo) (complete bool) {
	complete = true
	for i, g := range s.layout.groups {
		matched, tried := m[s.layout.files[g.file].id]
		at := sort.SearchInts(matched, g.inFile)
		s.wanted[i] = s.wanted[i] && (!tried || at < len(matched) && matched[at] == g.inFile)
		complete = complete && tried
	}
	return complete
}

// learn tries a condition on the files that known lacks. It cannot hold outside candidates.
func (s *slicer) learn(ctx context.Context, c condition, known memo, candidates selection) memo {
	l, untried := s.layout, make(selection, len(candidates))
	learned := make(memo, len(l.files))
	for _, f := range l.files {
		learned[f.id] = known[f.id]
	}
	for i, g := range l.groups {
		_, tried := known[l.files[g.file].id]
		untried[i] = candidates[i] && !tried
	}
	matched, err := s.try(ctx, c, untried)
	if ctx.Err() != nil || l.check() != nil {
		return known
	}
	for i, g := range l.groups {
		// A condition may fail on rows that others keep from it, and so rule nothing out.
		if id := l.files[g.file].id; untried[i] && (err != nil || matched[i]) {
			learned[id] = append(learned[id], g.inFile)
		}
	}
	if err == nil || isTheConditionsFault(err) {
		s.keep(ctx, c, learned)
	}
	return learned
}

func isTheConditionsFault(err error) bool {
	return !database.NeverRan(err) && !database.IsRetryable(err)
}

// try returns the groups, among some, in which the condition holds for a row.
func (s *slicer) try(ctx context.Context, c condition, among selection) (selection, error) {
	l, where := s.layout, c.sql
	if s.st.Session.InTransaction() {
		// An error would abort the transaction. TRY hides the condition from the statistics.
		where = fmt.Sprintf("TRY((%s) IS TRUE) IS NOT FALSE", where)
	}
	// A bucket no longer than a group overlaps two at most, which its first and last match tell apart.
	const mostBuckets, row = 1 << 16, "duckflow row"
	bucket := l.rows
	for _, g := range l.groups[:len(l.groups)-1] {
		bucket = min(bucket, g.rows)
	}
	found, err := s.st.Query(ctx, fmt.Sprintf("SELECT min(%s) - 1, max(%[1]s) - 1 FROM (%s) AS %s WHERE %s GROUP BY %[1]s // %[5]d",
		sqltext.QuoteName(row), l.filterable(l.scan(l.pieces(among), row)), tableAlias, where, max(bucket, l.rows/mostBuckets, 1)), s.st.Params.Named())
	if err != nil {
		return nil, err
	}
	matched := make(selection, len(l.groups))
	for span := range found.All() {
		first, last := span.Cell(0).Int, span.Cell(1).Int
		at := sort.Search(len(l.groups), func(i int) bool { return l.groups[i].first+l.groups[i].rows > first })
		for ; at < len(l.groups) && l.groups[at].first <= last; at++ {
			matched[at] = true
		}
	}
	return matched, nil
}

func (t *table) shadow() string { return sqltext.Name{t.name[0], "main", shadowName}.String() }

func (s *slicer) recall(ctx context.Context, key string) (m memo, seen bool) {
	if m, seen = s.memos.get(key); seen {
		return m, true
	}
	// There may be no shadow table yet, an error that leaves a transaction alive.
	found, err := s.st.Session.Direct(ctx, fmt.Sprintf("SELECT row_groups FROM %s WHERE key = '%s'", s.table.shadow(), key))
	if err != nil || json.Unmarshal([]byte(found.First().Text), &m) != nil {
		return nil, false
	}
	s.memos.put(key, m, len(found.First().Text))
	return m, true
}

// keep stores a memo in memory and, if the database can be written, in its shadow table.
func (s *slicer) keep(ctx context.Context, c condition, m memo) {
	text, _ := json.Marshal(m)
	s.memos.put(c.key, m, len(text))
	session := s.st.Session
	if session.InTransaction() {
		if s.table.name[0] == "temp" {
			return
		}
		// The user's transaction must not come to write, or to conflict, because it read.
		session = session.Guest()
		defer session.Close()
	}
	create, shadow := "CREATE TABLE IF NOT EXISTS "+s.table.shadow(), s.table.shadow()
	if s.table.name[0] == "temp" {
		create = "CREATE TEMP TABLE IF NOT EXISTS " + shadowName
	}
	shown := strings.ReplaceAll(c.sql, tableAlias+".", "")
	_ = session.Atomically(ctx, func() error {
		_, err := session.Direct(ctx, fmt.Sprintf(`%s (source VARCHAR, clause VARCHAR, row_groups VARCHAR, learned TIMESTAMPTZ, key VARCHAR);
			DELETE FROM %s WHERE key = '%s' OR key IN (SELECT key FROM %[2]s WINDOW newer AS (ORDER BY learned DESC, key)
				QUALIFY row_number() OVER newer >= %[4]d OR sum(strlen(row_groups)) OVER newer > %[5]d);
			INSERT INTO %[2]s VALUES (%[6]s, left(%[7]s, %[8]d), '%[9]s', now(), '%[3]s')`,
			create, shadow, c.key, maxMemos, maxMemoBytes-len(text), sqltext.Quote(s.table.source), sqltext.Quote(shown), maxClauseText, text))
		return err
	})
}

// forget removes what the shadow table has on a dropped table's files.
func forget(ctx context.Context, session *database.Session, t *table) {
	_, _ = session.Direct(ctx, fmt.Sprintf("DELETE FROM %s WHERE source = %s", t.shadow(), sqltext.Quote(t.source)))
}
