package timeindex_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/value"
)

// queries makes up queries over the table m.
type queries struct {
	*rand.Rand
	integral bool
	params   []value.Value
}

func (q *queries) pick(choices ...string) string { return choices[q.IntN(len(choices))] }

// instant is on a coarse grid, so that bounds often fall on a file's first or last row.
func (q *queries) instant() time.Time {
	return day.Add(time.Duration(q.IntN(24))*20*time.Minute + time.Duration([]int{0, 0, 0, 1, -1}[q.IntN(5)])*time.Microsecond)
}

func (q *queries) operand() string {
	t := q.instant()
	text := t.Format("'2006-01-02 15:04:05.999999'")
	switch kind := q.IntN(8); {
	case kind == 0 && q.integral:
		q.params = append(q.params, value.OfInt(t.UnixNano()))
		return fmt.Sprint("$", len(q.params))
	case q.integral:
		return fmt.Sprintf(q.pick("%d", "%d + 1", "%d - 1", "(%d + 100)::DOUBLE", "'%d'", "(SELECT %d)"), t.UnixNano())
	case kind == 0:
		q.params = append(q.params, []value.Value{value.OfTime(t), value.OfString(t.Format(time.RFC3339Nano))}[q.IntN(2)])
		return fmt.Sprint("$", len(q.params))
	case kind == 1:
		return q.pick("NULL", "DATE '2026-03-29'", "'infinity'", "TIMESTAMP '9999-01-01'", "'0001-01-01'", "now() + INTERVAL 300 YEAR", "(SELECT TIMESTAMP "+text+")")
	}
	return q.pick(text, text, "TIMESTAMP "+text, "TIMESTAMPTZ "+text, "TIMESTAMP "+text+" - INTERVAL 1 HOUR", t.Format("'2006-01-02 15:04:05")+"+02:00'")
}

func (q *queries) condition(depth int, columns ...string) string {
	column := q.pick(columns...)
	switch kind := q.IntN(10); {
	case depth > 0 && kind < 4:
		return "(" + q.condition(depth-1, columns...) + q.pick(" AND ", " OR ") + q.condition(depth-1, columns...) + ")"
	case depth > 0 && kind == 4:
		return "NOT (" + q.condition(depth-1, columns...) + ")"
	case kind == 5:
		return column + q.pick(" ", " NOT ") + "BETWEEN " + q.operand() + " AND " + q.operand()
	case kind == 6 && q.IntN(2) == 0:
		return column + q.pick(" ", " NOT ") + "IN (" + q.operand() + ", " + q.operand() + ")"
	case kind == 6:
		return q.pick(column+" IS NULL", "hash("+column+") % 2 = 0", column+" IS DISTINCT FROM "+q.operand()+" AND true")
	case kind == 7:
		return q.operand() + q.pick(" < ", " <= ", " > ", " >= ") + column
	}
	return column + q.pick(" < ", " <= ", " > ", " >= ", " = ", " <> ") + q.operand()
}

// source has the columns time, id and other, which is a second time.
func (q *queries) source(depth int) string {
	if depth == 0 || q.IntN(3) == 0 {
		return "m"
	}
	inner := q.source(depth - 1)
	if q.IntN(4) == 0 {
		return "(FROM " + inner + " WHERE " + q.condition(1, "time") + ")"
	}
	return "(" + strings.ReplaceAll(q.pick(
		"SELECT * FROM @", "SELECT other AS time, id, time AS other FROM @", "SELECT * REPLACE (other AS time) FROM @", "FROM @ t(other, id, time)",
		"SELECT * EXCLUDE (time), other AS time FROM @", "SELECT * RENAME (time AS other, other AS time) FROM @", "FROM @ ORDER BY ALL LIMIT 9",
		"SELECT time, count(*) OVER () AS id, other FROM @", "FROM @ QUALIFY rank() OVER (ORDER BY id % 5) = 1",
		"SELECT DISTINCT ON (id % 4) * FROM @ ORDER BY ALL", "SELECT time, sum(id) AS id, max(other) AS other FROM @ GROUP BY ROLLUP (time)",
		"SELECT max(time) AS time, id % 3 AS id, min(other) AS other FROM @ GROUP BY 2", "SELECT time, id, other FROM m UNION ALL SELECT other, id, time FROM @",
		"WITH c AS (FROM @) SELECT x.time, y.id, y.time AS other FROM c x JOIN c y ON x.id = y.id + 1", "WITH c(other, id, time) AS (FROM @) FROM c",
		"WITH m AS (FROM @ ORDER BY ALL DESC LIMIT 20) FROM m", "SELECT y.* FROM m x JOIN @ y ON x.id = y.id + 7",
	), "@", inner) + ")"
}

func (q *queries) query() string {
	q.params = nil
	a := q.source(2) + " a"
	switch q.IntN(8) {
	case 0, 1:
		return "FROM " + a + " WHERE " + q.condition(2, "time", "a.time")
	case 2:
		return "FROM " + a + " WHERE " + q.pick("", "NOT ") + "EXISTS (FROM m b WHERE b.id = a.id + 5 AND " + q.condition(1, "time", "a.time", "b.time") + ")"
	case 3:
		return "FROM " + a + q.pick(" SEMI", " ANTI") + " JOIN m b ON b.id = a.id + 5 AND " + q.condition(1, "a.time", "b.time") + " WHERE " + q.condition(0, "time")
	case 4:
		return "FROM " + a + " ASOF " + q.pick("", "LEFT") + " JOIN m b ON a.id + 3 >= b.id WHERE " + q.condition(1, "a.time", "b.time")
	case 5:
		return "FROM " + a + q.pick(" ", " LEFT", " RIGHT", " FULL") + " JOIN m b USING (time)" + q.pick("", ", m c") + " WHERE " + q.condition(1, "time", "b.time")
	}
	return "FROM " + a + q.pick(" ", " LEFT", " RIGHT", " FULL") + " JOIN " + q.source(1) + " b ON b.id = a.id + 5 AND " +
		q.condition(1, "a.time", "b.time") + " WHERE " + q.pick("true OR ", "") + q.condition(1, "a.time", "b.time")
}

func TestPrunedAndUnprunedQueriesAgree(t *testing.T) {
	testAgreement(t, openMemory, func(d db, _ []string) { d.rows("CALL gigapi_index('m', 'DIR/m')") })
}

// testAgreement compares GIGAPI with the same query on a plain table of the same rows.
func testAgreement(t *testing.T, openDB func(*testing.T) db, index func(d db, paths []string)) {
	for seed, timeType := range []string{"TIMESTAMP", "TIMESTAMPTZ", "BIGINT"} {
		t.Run(timeType, func(t *testing.T) {
			d, q := openDB(t), &queries{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), integral: timeType == "BIGINT"}
			literal := func(t time.Time) string {
				if q.integral {
					return fmt.Sprint(t.UnixNano() + int64(q.IntN(3)-1))
				}
				return t.Format("'2006-01-02 15:04:05.999999'")
			}
			var paths []string
			for file := range 10 {
				start, rows := q.instant(), []string{}
				for row := range 4 {
					at := literal(start.Add(time.Duration(q.IntN(4)) * 20 * time.Minute))
					rows = append(rows, fmt.Sprintf("(%s::%s, %d, %s::%[2]s)", q.pick(at, at, at, at, at, "NULL"), timeType, 4*file+row, literal(q.instant())))
				}
				paths = append(paths, d.save(fmt.Sprintf("m/%d.parquet", file), "FROM (VALUES "+strings.Join(rows, ",")+") t(time, id, other)"))
			}
			index(d, paths)
			plain := open(t, database.Options{}, d.dir)
			plain.rows("CREATE TABLE m AS FROM 'DIR/m/*.parquet'")
			const rounds = 120
			answered := 0
			for round := range rounds {
				if round == rounds*3/4 {
					d.rows("SET TimeZone = 'Europe/Berlin'")
					plain.rows("SET TimeZone = 'Europe/Berlin'")
				}
				sql := q.query()
				want, err := plain.ask(sql, q.params...)
				if err != nil {
					continue
				}
				got, err := d.ask("GIGAPI "+sql, q.params...)
				require.NoError(t, err, sql)
				slices.Sort(want)
				slices.Sort(got)
				require.Equal(t, want, got, "%s\n%v", sql, q.params)
				answered += min(len(want), 1)
			}
			require.Greater(t, answered, rounds/3, "too few queries have rows")
		})
	}
}
