package iceberg

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/files"
	"duckflow/data/sqltext"
)

func TestFiltersPruneFilesAndFilterRows(t *testing.T) {
	l := newLake(t)
	l.add(`SELECT id, level, "at"::TIMESTAMP AS "at", "at"::DATE AS day, x::DOUBLE AS x, (id / 4)::DECIMAL(9, 2) AS price, {'n': id} AS s FROM (VALUES
		(1, 'info', '2024-01-01 00:00', '1'), (2, 'it''s', '2024-01-01 12:00', 'nan'), (3, 'info', '2024-01-02 00:00', '3'),
		(4, NULL, '2024-01-03 06:00', '4'), (5, 'error', '2024-01-03 12:00', NULL)) v(id, level, "at", x)`, "day(at)")
	for _, c := range []struct {
		filter, ids string
		files       int
	}{
		{`{"type":"equals","filterColumn":"level","filterValue":"it's"}`, "2", 1},
		{`{"type":"equals","filterColumn":"id","filterValue":"3"}`, "3", 1},
		{`{"type":"equals","filterColumn":"id","filterValue":2.5}`, "", 0},
		{`{"type":"equals","filterColumn":"s.n","filterValue":4}`, "4", -1},
		{`{"type":"equals","filterColumn":"price","filterValue":0.5}`, "2", 1},
		{`{"type":"equals","filterColumn":"at","filterValue":"2024-01-01 13:00+01:00"}`, "2", 1},
		{`{"type":"equals","filterColumn":"at","filterValue":1704153600000000}`, "3", 1},
		{`{"type":"not","filter":{"type":"equals","filterColumn":"level","filterValue":"info"}}`, "2; 5", -1},
		{`{"type":"not","filter":{"type":"equals","filterColumn":"id","filterValue":2.5}}`, "1; 2; 3; 4; 5", 3},
		{`{"type":"range","filterColumn":"id","lower":2,"upper":4}`, "2; 3; 4", 3},
		{`{"type":"range","filterColumn":"id","lower":2,"upper":4,"lowerOpen":true,"upperOpen":true}`, "3", 1},
		{`{"type":"range","filterColumn":"id","lower":2.5,"upper":3.5}`, "3", 1},
		{`{"type":"range","filterColumn":"id","lower":-1e30,"upper":1e30}`, "1; 2; 3; 4; 5", 3},
		{`{"type":"range","filterColumn":"id","lower":1e30}`, "", 0},
		{`{"type":"range","filterColumn":"price","lower":0.501}`, "3; 4; 5", 2},
		{`{"type":"range","filterColumn":"x","lower":3.5}`, "4", -1},
		{`{"type":"not","filter":{"type":"range","filterColumn":"x","lower":2,"upper":3}}`, "1; 4", -1},
		{`{"type":"interval","filterColumn":"at","intervals":["2024-01-01/2024-01-02"]}`, "1; 2", 1},
		{`{"type":"interval","filterColumn":"at","intervals":["2024-01-01/PT1H","PT7H/2024-01-03T12:00Z"]}`, "1; 4", 2},
		{`{"type":"interval","filterColumn":"day","intervals":["2024-01-01T01:00/2024-01-02T01:00"]}`, "3", 1},
		{`{"type":"timeWindow","filterColumn":"at"}`, "4; 5", 1},
		{`{"type":"timeWindow","filterColumn":"at","baseTime":"2024-01-01T12:00Z","lookbackDuration":1000,"lookaheadDuration":"PT12H"}`, "2; 3", 2},
		{`{"type":"or","filters":[{"type":"equals","filterColumn":"id","filterValue":1},{"type":"and","filters":[
			{"type":"range","filterColumn":"id","lower":4},{"type":"equals","filterColumn":"level","filterValue":"error"}]}]}`, "1; 5", 2},
	} {
		sql, plan, err := l.relation(Scan{Filter: l.filter(c.filter), Columns: []string{"id"}})
		require.NoError(t, err, c.filter)
		assert.Equal(t, c.ids, l.ask("FROM "+sql+" ORDER BY 1"), c.filter)
		if c.files >= 0 {
			assert.Equal(t, c.files, plan.Files(), c.filter)
		}
	}

	for filter, complaint := range map[string]string{
		`[]`:                                    "must be a JSON object",
		`{"type":"like"}`:                       `"like" is not one of`,
		`{"type":"equals","filterColumn":"id"}`: "needs a filterValue",
		`{"type":"range","filterColumn":"id","lowr":1}`:                                  `no field "lowr"`,
		`{"type":"range","filterColumn":"id","lower":1,"lowerOpen":"yes"}`:               "cannot be a JSON string",
		`{"type":"and","filters":[]}`:                                                    "needs its filters",
		`{"type":"equals","filterColumn":"ID","filterValue":1}`:                          `though there is "id"`,
		`{"type":"equals","filterColumn":"nope","filterValue":1}`:                        `no column "nope"`,
		`{"type":"equals","filterColumn":"id","filterValue":"one"}`:                      "not a number",
		`{"type":"equals","filterColumn":"s","filterValue":1}`:                           "cannot be compared",
		`{"type":"equals","filterColumn":"at","filterValue":1704153600000}`:              "unit",
		`{"type":"interval","filterColumn":"id","intervals":["2024/2025"]}`:              "date or timestamp column",
		`{"type":"interval","filterColumn":"at","intervals":["2024-02-30/2025"]}`:        "not an ISO 8601 time",
		strings.Repeat(`{"type":"not","filter":`, 100) + "{}" + strings.Repeat("}", 100): "nested more than",
	} {
		f, err := ParseFilter([]byte(filter), time.Now())
		if err == nil {
			_, _, err = l.relation(Scan{Filter: f})
		}
		assert.ErrorContains(t, err, complaint, filter)
	}
}

func TestColumnsAreFoundByID(t *testing.T) {
	l := newLake(t)
	l.add(`SELECT 1 AS a, 'x' AS b, 'old' AS c, {'p': 1, 'q': 'one'} AS s, [{'p': 1}, NULL] AS list, MAP {'k': {'p': 1}} AS m`, "")
	l.alter(func(u *table.UpdateSchema) {
		u.RenameColumn([]string{"b"}, "renamed").DeleteColumn([]string{"c"}).RenameColumn([]string{"s", "q"}, "r").
			RenameColumn([]string{"list", "element", "p"}, "z").AddColumn([]string{"m", "value", "w"}, ice.StringType{}, "", false, nil).
			UpdateColumn([]string{"a"}, table.ColumnUpdate{FieldType: ice.Optional[ice.Type]{Valid: true, Val: ice.Int64Type{}}})
	})
	l.alter(func(u *table.UpdateSchema) { u.AddColumn([]string{"c"}, ice.StringType{}, "", false, nil) })
	l.add(`SELECT 5000000000 AS a, 'y' AS renamed, 'new' AS c`, "")
	assert.Equal(t, `1 x {'p': 1, 'r': one} [{'z': 1}, NULL] {k={'p': 1, 'w': NULL}} NULL; 5000000000 y NULL NULL NULL new`, l.read(Scan{}))
	assert.Equal(t, "1", l.read(Scan{Columns: []string{"a"}, Filter: l.filter(`{"type":"equals","filterColumn":"renamed","filterValue":"x"}`)}))
	assert.Equal(t, "x", l.read(Scan{Columns: []string{"renamed"}, Filter: l.filter(`{"type":"range","filterColumn":"a","upper":1}`)}))
}

func TestFilesFromBeforeIceberg(t *testing.T) {
	l := newLake(t)
	l.add("SELECT 1 AS n, 'a' AS site, DATE '2024-01-01' AS day", "site, day")
	file := l.file(ice.EntryContentData, "SELECT 2 AS n", "", map[int]any{1000: "b", 1001: ice.Date(3)}).Build()
	l.change(func(tx *table.Transaction) error {
		return tx.AddDataFiles(t.Context(), []ice.DataFile{file}, nil, table.WithoutAutoNameMapping())
	})
	_, _, err := l.relation(Scan{})
	assert.ErrorContains(t, err, "no field ids")

	l.change(func(tx *table.Transaction) error {
		return tx.SetProperties(ice.Properties{table.DefaultNameMappingKey: `[{"field-id":1,"names":["n"]}]`})
	})
	l.alter(func(u *table.UpdateSchema) { u.RenameColumn([]string{"n"}, "m") })
	assert.Equal(t, "1 a 2024-01-01; 2 b 1970-01-04", l.read(Scan{}))
}

func TestDeletes(t *testing.T) {
	l := newLake(t)
	l.add("SELECT i AS id, 'a' AS site, nullif(i % 3, 0) AS file_row_number FROM range(6) t(i)", "")
	_, plan, err := l.relation(Scan{})
	require.NoError(t, err)
	l.change(func(tx *table.Transaction) error { return tx.UpdateSpec(true).AddIdentity("site").Commit() })
	l.add("SELECT i AS id, site, 1 AS file_row_number FROM range(10, 12) t(i), unnest(['a', 'b']) u(site)", "")
	ids := func() string { return l.read(Scan{Columns: []string{"id", "site"}}) }

	l.addDeletes(l.file(ice.EntryContentPosDeletes, fmt.Sprintf("SELECT '%s' AS file_path, 1::BIGINT AS pos", plan.tasks[0].File.FilePath()),
		"file_path: 2147483546, pos: 2147483545", nil))
	assert.Equal(t, "0 a; 2 a; 3 a; 4 a; 5 a; 10 a; 10 b; 11 a; 11 b", ids(), "by position")

	l.addDeletes(l.file(ice.EntryContentEqDeletes, "SELECT unnest([10, 4])::BIGINT AS id", "id: 1", map[int]any{1000: "b"}).EqualityFieldIDs([]int{1}))
	assert.Equal(t, "0 a; 2 a; 3 a; 4 a; 5 a; 10 a; 11 a; 11 b", ids(), "by equality, in one partition")

	l.addDeletes(l.file(ice.EntryContentEqDeletes, "SELECT NULL::BIGINT AS k", "k: 3", nil).EqualityFieldIDs([]int{3}))
	l.addDeletes(l.file(ice.EntryContentEqDeletes, "SELECT 11::BIGINT AS id", "id: 1", nil).EqualityFieldIDs([]int{1}))
	assert.Equal(t, "2 a; 4 a; 5 a; 10 a", ids(), "by NULL, and in every partition")

	l.add("SELECT 11 AS id, 'b' AS site, 7 AS file_row_number", "")
	l.addDeletes(l.file(ice.EntryContentEqDeletes, "SELECT 2::BIGINT AS id", "id: 1", nil).EqualityFieldIDs([]int{1}))
	l.alter(func(u *table.UpdateSchema) { u.DeleteColumn([]string{"file_row_number"}) })
	assert.Equal(t, "4 a; 5 a; 10 a; 11 b", ids(), "a later row stays, and a dropped column still deletes")
}

func TestAsOf(t *testing.T) {
	l := newLake(t)
	l.add("SELECT 1 AS n", "")
	first := time.UnixMilli(l.table().CurrentSnapshot().TimestampMs)
	for time.Since(first) < 2*time.Millisecond {
		time.Sleep(time.Millisecond)
	}
	l.alter(func(u *table.UpdateSchema) { u.AddColumn([]string{"later"}, ice.StringType{}, "", false, nil) })
	l.add("SELECT 2 AS n, 'x' AS later", "")
	assert.Equal(t, "1", l.read(Scan{AsOf: first}))
	assert.Equal(t, "1 NULL; 2 x", l.read(Scan{AsOf: time.Now().Add(time.Hour)}))
	_, _, err := l.relation(Scan{AsOf: first.Add(-time.Millisecond)})
	assert.ErrorContains(t, err, "its oldest is from")
}

func TestIncrementalLoad(t *testing.T) {
	l := newLake(t)
	load := Load{Scan: Scan{Table: tableT()}, Into: sqltext.Name{"copy"}, Reader: "node"}
	run := func(rows int64) {
		t.Helper()
		loaded, err := l.Load(t.Context(), l.turn, load)
		require.NoError(t, err)
		assert.Equal(t, rows, loaded.Rows)
	}
	l.add("SELECT 1 AS n, {'p': 1} AS s WHERE false", "")
	run(0)
	l.add("SELECT 1 AS n, {'p': 1} AS s", "")
	l.add("SELECT 2 AS n", "")
	run(2)
	run(0)

	l.alter(func(u *table.UpdateSchema) {
		u.RenameColumn([]string{"n"}, "m").RenameColumn([]string{"s", "p"}, "q").AddColumn([]string{"extra"}, ice.StringType{}, "", false, nil)
	})
	l.add("SELECT 3 AS m, 'x' AS extra", "")
	run(1)
	assert.Equal(t, "1 1 NULL; 2 NULL NULL; 3 NULL x", l.ask("SELECT m, s.q, extra FROM copy ORDER BY m"))

	l.add("SELECT 4 AS m", "")
	l.exec("CREATE UNIQUE INDEX once ON copy (m); INSERT INTO copy (m) VALUES (4)")
	_, err := l.Load(t.Context(), l.turn, load)
	require.ErrorContains(t, err, "Duplicate key")
	l.exec("DROP INDEX once; DELETE FROM copy WHERE m = 4")
	run(1) // The position did not move without the rows.

	remove := func(m int32) {
		l.change(func(tx *table.Transaction) error {
			return tx.Delete(t.Context(), ice.EqualTo(ice.Reference("m"), m), nil)
		})
	}
	remove(1)
	_, err = l.Load(t.Context(), l.turn, load)
	require.ErrorIs(t, err, ErrChanged)
	load.SkipChanges = true
	run(0)
	remove(2)
	load.SkipChanges, load.Reload = false, true
	run(2)
	assert.Equal(t, "3; 4", l.ask("SELECT m FROM copy ORDER BY m"))
	l.exec("DROP TABLE copy")
	run(2)

	load.Reader = ""
	_, err = l.Load(t.Context(), l.turn, load)
	require.ErrorContains(t, err, "already exists")
	load.IfExists = files.Append
	run(2)
	assert.Equal(t, "4", l.ask("SELECT count(*) FROM copy"))
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for path, complaint := range map[string]string{"/a.orc": "ORC file", "hdfs://cluster/a.parquet": "HDFS storage"} {
		l := newLake(t)
		l.add("SELECT 1 AS n", "")
		format, _ := ice.FileFormatFromString(strings.Split(path, ".")[1])
		file, err := ice.NewDataFileBuilder(l.table().Spec(), ice.EntryContentData, path, format, nil, nil, nil, 1, 1)
		require.NoError(t, err)
		l.change(func(tx *table.Transaction) error {
			return tx.AddDataFiles(t.Context(), []ice.DataFile{file.Build()}, nil)
		})
		_, _, err = l.relation(Scan{})
		assert.ErrorContains(t, err, complaint)
	}

	l := newLake(t)
	_, _, err := l.relation(Scan{})
	assert.ErrorIs(t, err, ErrNoTable)
	l.add("SELECT unnest([1, 2]) AS n", "")
	l.change(func(tx *table.Transaction) error { return tx.UpgradeFormatVersion(3) })
	l.alter(func(u *table.UpdateSchema) {
		u.AddColumn([]string{"d"}, ice.Int32Type{}, "", false, ice.Int32Literal(7))
	})
	assert.Equal(t, "1 7; 2 7", l.read(Scan{}))
	_, plan, _ := l.relation(Scan{})
	vector, err := ice.NewDataFileBuilder(l.table().Spec(), ice.EntryContentPosDeletes, "/a.puffin", ice.PuffinFile, nil, nil, nil, 1, 9)
	require.NoError(t, err)
	l.addDeletes(vector.ReferencedDataFile(plan.tasks[0].File.FilePath()).ContentOffset(4).ContentSizeInBytes(1))
	_, _, err = l.relation(Scan{})
	assert.ErrorContains(t, err, "deletion vector")

	l = newLake(t)
	require.NoError(t, l.registry.create(t.Context(), tableT(), ice.NewSchema(0, ice.NestedField{ID: 1, Name: "v", Type: ice.VariantType{}}),
		ice.UnpartitionedSpec, ice.Properties{table.PropertyFormatVersion: "3"}))
	_, _, err = l.relation(Scan{})
	assert.ErrorContains(t, err, "type variant")

	for options, complaint := range map[*Options]string{
		{Type: "local", Warehouse: "hdfs://cluster/w"}: "HDFS", {Type: "glue"}: `"glue"`, {Type: "hadoop"}: "warehouse",
		{Type: "rest", URI: "host"}: "http://", {Type: "hive", URI: "host:9083"}: "thrift://",
	} {
		_, err := Open(*options)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestALargeLoadLeavesTheSessionKeepingOrder(t *testing.T) {
	l := newLake(t)
	l.add("SELECT range AS n, n % 2 AS part FROM range(130000)", "part")
	load := Load{Scan: Scan{Table: tableT()}, Into: sqltext.Name{"t"}}
	for _, fails := range []bool{false, true} {
		_, err := l.Load(t.Context(), l.turn, load)
		require.Equal(t, fails, err != nil, err)
		require.Equal(t, "130000 true", l.ask("SELECT count(DISTINCT n), current_setting('preserve_insertion_order') FROM t"))
	}
}
