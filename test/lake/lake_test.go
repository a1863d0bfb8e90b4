//go:build integration

package lake

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// place is a catalog as duckflow and Trino know it.
type place struct{ name, kind, warehouse, trino string }

func TestLakeIntegration(t *testing.T) {
	l := startLake(t)
	places := []place{
		{"local", "hadoop", l.dir + "/hadoop", "files"}, {"s3", "hadoop", "s3://lake/hadoop", "files"},
		{"rest", "rest", "s3://warehouse", "rest"}, {"hive", "hive", l.dir + "/hive", "hive"},
	}
	l.askTrino(t, "CREATE SCHEMA files.ours_local", "CREATE SCHEMA files.ours_s3")
	for _, p := range places {
		t.Run("they read ours/"+p.name, func(t *testing.T) { l.theyReadOurs(t, p) })
		t.Run("two runtimes/"+p.name, func(t *testing.T) { l.twoRuntimes(t, p) })
	}
	t.Run("we read Trino's/hive", func(t *testing.T) { l.weReadTrinos(t, places[3], "") })
	t.Run("we read Trino's/s3", func(t *testing.T) { l.weReadTrinos(t, places[1], ", location = 's3://lake/hadoop/trino/logs'") })
	t.Run("we read pyiceberg's/local", func(t *testing.T) { l.weReadPyicebergs(t, places[0], fmt.Sprintf("local(%q)", places[0].warehouse)) })
	t.Run("we read pyiceberg's/rest", func(t *testing.T) { l.weReadPyicebergs(t, places[2], "rest()") })
	t.Run("Trino as a source/types", l.trinoTypes)
	t.Run("Trino as a source/parameters", l.trinoParameters)
	t.Run("Trino as a source/cancelling", l.trinoStreamsAndCancels)
	t.Run("Trino as a source/nodes", l.trinoNodes)
	t.Run("the scale-out example", l.scaleOut)
	t.Run("killed while appending", func(t *testing.T) { l.killed(t, places[1]) })
	t.Run("only the given key is used", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", keyID)
		t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
		d := l.device(t, "hadoop", "s3://lake/hadoop")
		d.catalog["credentials"] = object{"keyId": keyID, "secret": "wrong"}
		assert.Contains(t, fails(t, d.command(t, object{"type": "iceberg in", "icebergTable": "a.b", "output": "rows"})), "SignatureDoesNotMatch")
	})
}

// inTrino returns the name by which Trino reads one of our tables.
func (l *lake) inTrino(t *testing.T, p place, table string) string {
	if p.kind == "hadoop" {
		l.askTrino(t, fmt.Sprintf("CALL files.system.register_table('ours_%s', '%s', '%s/ours_%[1]s/%[2]s')", p.name, table, p.location()))
	}
	return fmt.Sprintf("%s.ours_%s.%s", p.trino, p.name, table)
}

func (p place) location() string {
	if strings.HasPrefix(p.warehouse, "/") {
		return "file://" + p.warehouse
	}
	return p.warehouse
}

func (l *lake) theyReadOurs(t *testing.T, p place) {
	const rows = `SELECT i AS id, ['', 'a b', 'é'][i %% 3 + 1] AS "site name", TIMESTAMPTZ '2024-01-01 23:00:00.5Z' + to_hours(i) AS time,
		(i * 1.25)::DECIMAL(9, 2) AS price, (i * 1e20)::DECIMAL(30, 1) AS large, DATE '1969-12-30' + i::INTEGER AS day, md5(i::VARCHAR)::UUID AS uuid,
		[i, NULL] AS list, MAP {'k': i} AS map, {'x': i / 2} AS struct, 'ab'::BLOB AS bytes FROM range(%d, %d) t(i)`
	d, name := l.device(t, p.kind, p.warehouse), "ours_"+p.name+".every"
	run(t, d.command(t, appendQuery(name, fmt.Sprintf(rows, 0, 3), `day(time), bucket(id, 4), "site name"`), appendQuery(name, fmt.Sprintf(rows, 3, 6), "")))

	table := l.inTrino(t, p, "every")
	assert.Equal(t, "1 a b 2024-01-02 00:00:00.500000 UTC 1.25 100000000000000000000.0 1969-12-31 c4ca4238-a0b9-2382-0dcc-509a6f75849b [1 <nil>] map[k:1] [0.5] YWI=",
		l.askTrino(t, "SELECT * FROM "+table+" WHERE id = 1"))
	for where, ids := range map[string]string{
		"true": "0; 1; 2; 3; 4; 5", `"site name" = ''`: "0; 3", "time < TIMESTAMP '2024-01-02 00:00 UTC'": "0", "price > 5 AND large > 0": "5", "id IN (2, 4)": "2; 4",
	} {
		assert.Equal(t, ids, l.askTrino(t, "SELECT id FROM "+table+" WHERE "+where+" ORDER BY id"), where)
	}

	open := fmt.Sprintf("rest().load_table(%q)", name)
	switch p.kind {
	case "hadoop": // by its version-hint.text
		open = fmt.Sprintf("static('%s/ours_%s/every')", p.location(), p.name)
	case "hive":
		open = fmt.Sprintf("static(max(glob('%s/ours_hive*/every/metadata/*.json')))", p.warehouse)
	}
	assert.Equal(t, "4 a b 2024-01-02 03:00:00.500000+00:00 5.00 [4, None] {'x': 2.0}|0; 1; 2; 3; 4; 5",
		l.python(t, "table = "+open, `show(table, "id", "site name", "time", "price", "list", "struct", where="id = 4")`, `print(end="|")`, `show(table, "id")`))
}

func (l *lake) twoRuntimes(t *testing.T, p place) {
	const batches = 12
	var runtimes sync.WaitGroup
	for n := range 2 {
		out := appendQuery("ours_"+p.name+".together", "SELECT $n * 10 + i AS id FROM range(10) t(i)", "")
		cmd := l.device(t, p.kind, p.warehouse).command(t,
			object{"type": "function", "outputs": 1, "func": fmt.Sprintf("for (let i = 0; i < %d; i++) node.send({params: {n: %d + i}});", batches, n*batches)}, out)
		runtimes.Go(func() {
			output, err := cmd.CombinedOutput()
			assert.NoError(t, err, string(output))
		})
	}
	runtimes.Wait()
	assert.Equal(t, fmt.Sprint(20*batches, 20*batches), l.askTrino(t, "SELECT count(*), count(DISTINCT id) FROM "+l.inTrino(t, p, "together")))
}

func (l *lake) weReadTrinos(t *testing.T, p place, location string) {
	d, table := l.device(t, p.kind, p.warehouse), p.trino+".trino.logs"
	agree := func(settings object, where string) {
		t.Helper()
		query := "SELECT id, text, coalesce(extra, '-'), detail.code FROM %s ORDER BY id"
		want := l.askTrino(t, fmt.Sprintf(query, table+where))
		require.NotEmpty(t, want)
		assert.Equal(t, want, d.load(t, "trino.logs", settings, fmt.Sprintf(query, "t")))
	}
	l.askTrino(t, "CREATE SCHEMA "+p.trino+".trino",
		"CREATE TABLE "+table+" (id INTEGER, time TIMESTAMP(6) WITH TIME ZONE, message VARCHAR, detail ROW(code INTEGER)) WITH (format = 'PARQUET', partitioning = ARRAY['day(time)']"+location+")",
		"INSERT INTO "+table+" SELECT n, TIMESTAMP '2024-01-01 00:00 UTC' + n * INTERVAL '6' HOUR, 'm' || cast(n AS VARCHAR), ROW(n * 2) FROM UNNEST(sequence(0, 11)) u(n)")
	beforeChanges := time.Now()
	l.askTrino(t, "DELETE FROM "+table+" WHERE id IN (1, 6)", "UPDATE "+table+" SET message = 'changed' WHERE id = 5",
		"ALTER TABLE "+table+" RENAME COLUMN message TO text", "ALTER TABLE "+table+" ADD COLUMN extra VARCHAR",
		"ALTER TABLE "+table+" ALTER COLUMN id SET DATA TYPE BIGINT", "ALTER TABLE "+table+" SET PROPERTIES partitioning = ARRAY['bucket(id, 2)', 'extra']",
		"INSERT INTO "+table+" VALUES (20, TIMESTAMP '2024-01-02 01:00 UTC', 'late', ROW(1), 'x'), (21, TIMESTAMP '2024-01-05 00:00 UTC', 'later', ROW(2), '')")
	assert.Equal(t, "3", l.askTrino(t, fmt.Sprintf(`SELECT max(element_at(summary, 'total-position-deletes')) FROM %s.trino."logs$snapshots"`, p.trino)))

	agree(nil, "")
	agree(object{"icebergFilter": `{"type": "interval", "filterColumn": "time", "intervals": ["2024-01-02/P1D"]}`}, " WHERE day(time) = 2")
	agree(object{"icebergFilter": `{"type": "equals", "filterColumn": "id", "filterValue": 5}`}, " WHERE id = 5")
	agree(object{"icebergFilter": `{"type": "equals", "filterColumn": "extra", "filterValue": ""}`}, " WHERE extra = ''")
	assert.Equal(t, "12 m9", d.load(t, "trino.logs", object{"read": "asOf", "snapshotTime": beforeChanges.Format(time.RFC3339Nano)}, "SELECT count(*), max(message) FROM t"))

	d, incremental := l.device(t, p.kind, p.warehouse), object{"read": "incremental"}
	agree(incremental, "")
	l.askTrino(t, "INSERT INTO "+table+" VALUES (22, NULL, 'last', ROW(3), 'x')")
	if p.kind == "hive" {
		run(t, l.device(t, p.kind, p.warehouse).command(t, appendQuery("trino.logs", "SELECT 23 AS id, 'ours' AS text, {'code': 4} AS detail", "")))
	} else {
		assert.Contains(t, fails(t, d.command(t, appendQuery("trino.logs", "SELECT 23 AS id", ""))), "another kind of catalog")
	}
	l.askTrino(t, "ALTER TABLE "+table+" EXECUTE optimize")
	agree(incremental, "")

	l.askTrino(t, "ALTER TABLE "+table+" SET PROPERTIES format = 'ORC'", "INSERT INTO "+table+" (id) VALUES (30)")
	assert.Contains(t, fails(t, d.command(t, object{"type": "iceberg in", "icebergTable": "trino.logs", "output": "rows"})), "is an ORC file")
}

func (l *lake) weReadPyicebergs(t *testing.T, p place, catalog string) {
	want := l.python(t, "catalog = "+catalog, `catalog.create_namespace("python")`,
		`rows = lambda ids, name: pa.table({"id": ids, "site": ["a", "b"] * (len(ids) // 2), name: [f"v{i}" for i in ids]})`,
		`table = catalog.create_table("python.t", rows([1, 2], "old").schema)`,
		`table.append(rows([1, 2, 3, 4], "old"))`,
		`table.update_spec().add_identity("site").commit()`,
		`table.update_schema().rename_column("old", "new").commit()`,
		`table.append(rows([5, 6], "new"))`, `table.delete("id = 2")`,
		`show(table, "id", "site", "new")`)
	require.Equal(t, "1 a v1; 3 a v3; 4 b v4; 5 a v5; 6 b v6", want)
	d := l.device(t, p.kind, p.warehouse)
	d.catalog["cacheLimit"] = "16kB" // Less than the table's files and manifests together.
	assert.Equal(t, want, d.load(t, "python.t", nil, "FROM t ORDER BY id"))
	assert.Equal(t, "4; 6", d.load(t, "python.t", object{"icebergFilter": `{"type": "equals", "filterColumn": "site", "filterValue": "b"}`}, "SELECT id FROM t ORDER BY id"))
}

// killed ends a device at ever later moments while it moves rows. Each row that it stored must arrive once.
func (l *lake) killed(t *testing.T, p place) {
	d := l.device(t, p.kind, p.warehouse)
	store := object{"type": "duckdb-sql", "sqlquery": "exec", "sql": `BEGIN; CREATE TABLE IF NOT EXISTS staged (id UUID); CREATE TABLE IF NOT EXISTS ever (id UUID);
		CREATE OR REPLACE TEMP TABLE fresh AS SELECT uuid() AS id FROM range(10); INSERT INTO staged FROM fresh; INSERT INTO ever FROM fresh; COMMIT`}
	move := object{"type": "iceberg out", "icebergTable": "ours_s3.killed", "source": "move", "table": "staged", "create": true}
	began := time.Now()
	run(t, d.command(t, store, move))
	whole := time.Since(began)
	const trials = 25
	for trial := range trials {
		cmd := d.command(t, store, move)
		require.NoError(t, cmd.Start())
		time.Sleep(whole * time.Duration(trials/2+trial) / trials * 3 / 4)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	run(t, d.command(t, store, move))
	assert.Equal(t, "0 0 true", d.load(t, "ours_s3.killed", nil,
		"SELECT (SELECT count(*) FROM (FROM ever EXCEPT ALL FROM t)), (SELECT count(*) FROM (FROM t EXCEPT ALL FROM ever)), (SELECT count(*) >= 20 FROM t)"))
}
