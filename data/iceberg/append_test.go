package iceberg

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/s3cache"
	"duckflow/data/sqltext"
)

const everyType = `SELECT i::INTEGER AS int, i * 4000000007 AS long, i > 0 AS bool, (i / 8)::FLOAT AS float, i / 3 AS double,
	(i * 1.25)::DECIMAL(9, 2) AS small, (i * 1234567890123456789.5)::DECIMAL(30, 4) AS large, DATE '1970-01-01' + (i * 200)::INTEGER AS date,
	TIME '12:00:00.5' + to_minutes(i) AS time, TIMESTAMP '1970-01-01 00:00:00.25' + to_minutes(i * 40001) AS ts,
	TIMESTAMPTZ '1970-01-01 00:00:00Z' + to_minutes(i * 40001) AS tz, ['', 'NULL', 'a', 'é/b', 'four', 'five5', repeat('ü', 300)][i + 4] AS "a string.",
	md5(i::VARCHAR)::UUID AS uuid, encode(repeat('b', i + 4)) AS binary, [i, NULL] AS list, MAP {'k': [i]} AS map, {'x y': i, 'z': {'t': tz}} AS struct
	FROM (SELECT unnest([-3, -2, -1, 0, 1, 2, 3, NULL])::BIGINT AS i)`

func TestEveryTypeComesBack(t *testing.T) {
	l := newLake(t)
	l.exec("SET TimeZone = 'Asia/Kolkata'")
	assert.EqualValues(t, 8, l.add(everyType, "").Rows)
	assert.Equal(t, l.ask("FROM ("+everyType+") ORDER BY ALL"), l.read(Scan{}))
}

// The planner computes a value's partition by iceberg-go's own transform, so it finds the row only if ours agrees.
func TestPartitionsAgreeWithTheirTransforms(t *testing.T) {
	for column, transforms := range map[string]string{
		"int": "%s|bucket(%s, 97)|truncate(%s, 2)", "long": "bucket(97, %s)|truncate(%s, 10)", "bool": "%s", "double": "%s",
		"small": "%s|truncate(%s, 50)", "large": "%s", "date": "%s|year(%s)|month(%s)|day(%s)|bucket(%s, 97)", "time": "%s|bucket(%s, 97)",
		"ts": "%s|hours(%s)", "tz": "%s|year(%s)|month(%s)|day(%s)|hour(%s)|bucket(%s, 97)",
		"a string.": "%s|bucket(%s, 97)|truncate(%s, 2)", "uuid": "%s|bucket(%s, 97)", "binary": "%s|bucket(%s, 97)|truncate(%s, 2)",
	} {
		for transform := range strings.SplitSeq(transforms, "|") {
			quoted := sqltext.QuoteName(column)
			t.Run(fmt.Sprintf(transform, column), func(t *testing.T) {
				l := newLake(t)
				l.exec("SET TimeZone = 'America/Lima'")
				query := "SELECT " + quoted + " FROM (" + everyType + ")"
				l.add(query, fmt.Sprintf(transform, quoted))
				require.Equal(t, l.ask(query+" ORDER BY ALL"), l.read(Scan{}))
				l.exec("SET TimeZone = 'UTC'")
				for text := range strings.SplitSeq(l.ask(fmt.Sprintf("SELECT DISTINCT %s FROM (%s) WHERE %[1]s IS NOT NULL", quoted, query)), "; ") {
					filter := &Filter{op: ice.OpEQ, column: column, value: text}
					assert.Equal(t, text, strings.Split(l.read(Scan{Filter: filter}), "; ")[0])
					_, plan, _ := l.relation(Scan{Filter: filter})
					assert.Equal(t, 1, plan.Files(), text)
				}
			})
		}
	}
}

func TestNaNDoesNotHideItsRowGroup(t *testing.T) {
	l := newLake(t)
	l.add("SELECT CASE i WHEN 0 THEN 'nan'::DOUBLE ELSE i END AS x FROM range(300000) t(i)", "")
	assert.Equal(t, "5.0", l.read(Scan{Filter: l.filter(`{"type":"equals","filterColumn":"x","filterValue":5}`)}))
}

func TestRowsThatDoNotFitFailTheBatch(t *testing.T) {
	l := newLake(t)
	require.NoError(t, l.registry.create(t.Context(), tableT(), ice.NewSchema(0,
		ice.NestedField{ID: 1, Name: "n", Type: ice.Int32Type{}, Required: true}, ice.NestedField{ID: 2, Name: "at", Type: ice.TimestampType{}},
		ice.NestedField{ID: 3, Name: "list", Type: &ice.ListType{ElementID: 4, Element: ice.Int32Type{}, ElementRequired: true}}), ice.UnpartitionedSpec, nil))
	for query, complaint := range map[string]string{
		"SELECT 2.6 AS n": "cannot hold 2.6", "SELECT '2.6' AS n": "cannot hold 2.6", "SELECT 3000000000 AS n": "cannot hold 3000000000",
		"SELECT NULL AS n": `"n" lacks a required value`, "SELECT 1 AS n, [1, NULL] AS list": `"list" lacks a required value`,
		"SELECT 1 AS n, 'soon' AS at": "cannot hold soon", "SELECT 1 AS n, TIMESTAMP_NS '2024-01-01 00:00:00.000000001' AS at": "cannot hold",
		"SELECT 1 AS n, 2 AS other": `no column "other"`, "SELECT 1; SELECT 2": "one query",
	} {
		_, err := l.Append(t.Context(), l.turn, l.target(""), Batch{Query: query})
		assert.ErrorContains(t, err, complaint, query)
	}
	l.add("SELECT '7' AS N, '2024-01-01T01:00:00+01:00' AS at; -- done", "")
	_, err := l.Append(t.Context(), l.turn, Target{Table: tableT(), AddColumns: true}, Batch{Query: "SELECT 8.0 AS n, {'a': [1]} AS other"})
	require.NoError(t, err)
	assert.Equal(t, "7 2024-01-01 00:00:00 NULL NULL; 8 NULL NULL {'a': [1]}", l.read(Scan{}))

	for text, complaint := range map[string]string{"week(at)": "week(at)", "bucket(n)": "bucket(n)", "bucket(n, 0)": "bucket", "day(at": "cannot read"} {
		_, err := ParsePartitioning(text)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestWritersTogetherLoseNothing(t *testing.T) {
	l := newLake(t)
	var writers sync.WaitGroup
	for w := range 4 {
		other := openLake(t, l.dir)
		writers.Go(func() {
			target := other.target("")
			target.AddColumns = true
			for i := range 5 {
				for _, batch := range []Batch{{Query: fmt.Sprintf("SELECT %d AS n, 1 AS own%d", w*5+i, w)}, {Query: "SELECT 100 AS n", ID: fmt.Sprint("shared ", i)}} {
					_, err := other.Append(t.Context(), other.turn, target, batch)
					assert.NoError(t, err)
				}
			}
		})
	}
	writers.Wait()
	sql, _, err := l.relation(Scan{})
	require.NoError(t, err)
	assert.Equal(t, "25 690 5", l.ask("SELECT count(*), sum(n), count(own3) FROM "+sql))
	for pattern, count := range map[string]int{"data/*": 25, "metadata/*.avro": 50} {
		left, _ := filepath.Glob(l.dir + "/db/t/" + pattern)
		assert.Len(t, left, count, "failed attempts and duplicates leave no %s", pattern)
	}
}

func TestManySmallAppends(t *testing.T) {
	l := openLake(t, t.TempDir()+"/José's 100% lake #1")
	var positions []Position
	for i := range mergeCount + 4 {
		l.add(fmt.Sprintf("SELECT %d AS n, repeat('a', n %% 2) AS site", i), "site")
		if i == 0 || i == mergeCount-2 {
			_, plan, err := l.relation(Scan{})
			require.NoError(t, err)
			positions = append(positions, plan.Position)
		}
	}
	manifests, err := l.table().CurrentSnapshot().Manifests(fileIO{l.storage, t.Context()})
	require.NoError(t, err)
	assert.Len(t, manifests, 5)
	assert.Equal(t, "104", l.table().CurrentSnapshot().Summary.Properties["total-records"])
	assert.NoFileExists(t, l.dir+"/db/t/metadata/v1.metadata.json")
	for rows, scan := range map[string]Scan{
		"104": {}, "103": {After: positions[0]}, "5": {After: positions[1]}, "52": {Filter: &Filter{op: ice.OpEQ, column: "site", value: ""}},
	} {
		sql, _, err := l.relation(scan)
		require.NoError(t, err)
		assert.Equal(t, rows+" "+rows, l.ask("SELECT count(*), count(DISTINCT n) FROM "+sql))
	}
}

func TestAnotherDevicesClockMayBeAhead(t *testing.T) {
	l := newLake(t)
	l.add("SELECT 1 AS n", "")
	path, _ := localPath(l.table().MetadataLocation())
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	ahead := fmt.Sprintf(`$1:%d`, time.Now().Add(time.Hour).UnixMilli())
	require.NoError(t, os.WriteFile(path, regexp.MustCompile(`("timestamp-ms"|"last-updated-ms"):\d+`).ReplaceAll(text, []byte(ahead)), 0o600))
	l.add("SELECT 2 AS n", "")
	assert.Equal(t, "1; 2", l.read(Scan{}))
}

// deaf commits, and loses the answer; once muted, it also cannot load.
type deaf struct {
	registry
	mutes, muted bool
}

func (d *deaf) CommitTable(ctx context.Context, name table.Identifier, r []table.Requirement, u []table.Update) (table.Metadata, string, error) {
	_, _, err := d.registry.CommitTable(ctx, name, r, u)
	d.muted = d.mutes
	return nil, "", errors.Join(err, errors.New("connection reset"))
}

func (d *deaf) LoadTable(ctx context.Context, name table.Identifier) (*table.Table, error) {
	if d.muted {
		return nil, errors.New("connection refused")
	}
	return d.registry.LoadTable(ctx, name)
}

func TestABatchIsNeverAddedTwice(t *testing.T) {
	l := newLake(t)
	sound := l.registry
	l.registry = &deaf{registry: sound}
	assert.EqualValues(t, 1, l.add("SELECT 1 AS n", "").Rows)

	outbox := Outbox{Source: sqltext.Name{"staged"}, Owner: "node"}
	send := func() (Appended, error) {
		claimed, err := outbox.Claim(t.Context(), l.session)
		require.NoError(t, err)
		return l.Send(t.Context(), l.turn, l.target(""), outbox, claimed)
	}
	l.exec("CREATE TABLE staged AS SELECT 2 AS n")
	l.registry = &deaf{registry: sound, mutes: true}
	_, err := send()
	require.ErrorContains(t, err, "staged_sending_node")

	l.registry = sound
	l.exec("INSERT INTO staged VALUES (3)")
	l.add("SELECT 4 AS n", "")
	l.change(func(tx *table.Transaction) error {
		return tx.ExpireSnapshots(table.WithRetainLast(1), table.WithOlderThan(0), table.WithPostCommit(false))
	})
	require.Len(t, l.table().Metadata().Snapshots(), 1)
	done, err := send()
	require.NoError(t, err)
	assert.True(t, done.Duplicate)
	_, err = send()
	require.NoError(t, err)
	assert.Equal(t, "1; 2; 3; 4", l.read(Scan{}))
	claimed, err := outbox.Claim(t.Context(), l.session)
	assert.NoError(t, err)
	assert.Nil(t, claimed)
}

func TestAnS3ServerThatWouldOverwriteIsRefused(t *testing.T) {
	careless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<ListBucketResult/>") }))
	defer careless.Close()
	c, err := Open(Options{Type: "hadoop", Warehouse: "s3://bucket/w", S3: s3cache.Store{Endpoint: careless.URL}, CacheDirectory: t.TempDir()})
	require.NoError(t, err)
	defer c.Close()
	_, err = c.Append(t.Context(), newLake(t).turn, Target{Table: tableT(), Create: true}, Batch{Query: "SELECT 1 AS n"})
	assert.ErrorContains(t, err, "ignores conditional writes")
}
