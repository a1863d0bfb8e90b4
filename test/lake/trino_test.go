//go:build integration

package lake

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/trino"
	"duckflow/data/value"
)

func (l *lake) connect(t *testing.T) *trino.Cluster {
	cluster, err := trino.New(trino.Options{URL: l.trino, Session: map[string]string{"query_max_run_time": "10m"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	return cluster
}

// firstRow gives each column of a result's first row as its DuckDB type and its value.
func firstRow(t *testing.T, cluster *trino.Cluster, sql string, values ...value.Value) (cells []string) {
	t.Helper()
	result, err := database.Collect(1<<30, func(take database.PageFunc) (*database.Header, error) {
		return cluster.Stream(t.Context(), sql, &sqltext.Params{Values: values}, take)
	})
	require.NoError(t, err)
	for row := range result.All() {
		for i, columnType := range result.Types {
			cells = append(cells, columnType.String()+" "+row.Cell(i).String())
		}
		break
	}
	return cells
}

func (l *lake) trinoTypes(t *testing.T) {
	var expressions, want []string
	for _, c := range [][2]string{
		{"true", "BOOLEAN true"}, {"TINYINT '-1'", "TINYINT -1"}, {"9223372036854775807", "BIGINT 9223372036854775807"},
		{"REAL '1.5'", "FLOAT 1.5"}, {"nan()", "DOUBLE NaN"}, {"NULL", "VARCHAR "}, {"CAST(NULL AS ARRAY(DATE))", "DATE[] "},
		{"DECIMAL '12345678901234567890.12'", "DECIMAL(22,2) 12345678901234567890.12"},
		{"'it''s é'", "VARCHAR it's é"}, {"X'00ff'", `BLOB \x00\xFF`}, {`JSON '{"a":[1]}'`, `JSON {"a":[1]}`},
		{"UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'", "UUID 12151fd2-7586-11e9-8f9e-2a86e4085a59"},
		{"IPADDRESS '10.0.0.1'", "VARCHAR 10.0.0.1"}, {"INTERVAL '2' DAY", "VARCHAR 2 00:00:00.000"},
		{"DATE '1500-02-03'", "DATE 1500-02-03T00:00:00.000Z"}, {"TIME '01:02:03.456'", "TIME 01:02:03.456"}, {"TIME '01:02:03+05:30'", "TIMETZ 01:02:03+05:30"},
		{"TIMESTAMP '2024-03-05 06:07:08.123456'", "TIMESTAMP 2024-03-05T06:07:08.123456Z"},
		{"TIMESTAMP '2024-03-05 06:07:08 Asia/Tokyo'", "TIMESTAMPTZ 2024-03-04T21:07:08.000Z"},
		{"ARRAY[1.50, NULL]", "DECIMAL(3,2)[] [1.50,null]"}, {"ARRAY[infinity(), 1e0]", "DOUBLE[] [Infinity,1]"}, {"ARRAY[X'00ff']", `BLOB[] ["\\x00\\xFF"]`},
		{"ARRAY[ARRAY[9007199254740993], ARRAY[]]", "BIGINT[][] [[9007199254740993],[]]"}, {`ARRAY[JSON '{"a":1}']`, `JSON[] [{"a":1}]`},
		{"ARRAY[TIMESTAMP '2024-03-05 06:07:08.5 Asia/Tokyo', TIMESTAMP '2024-03-05 06:07:08 -01:00']", `TIMESTAMPTZ[] ["2024-03-04T21:07:08.500Z","2024-03-05T07:07:08.000Z"]`},
		{"MAP(ARRAY[1], ARRAY[DATE '2024-01-02'])", `MAP(INTEGER, DATE) {"1":"2024-01-02T00:00:00.000Z"}`},
		{"CAST(MAP() AS MAP(VARCHAR, DOUBLE))", `MAP(VARCHAR, DOUBLE) {}`},
		{`CAST(ROW(1, ARRAY[ROW(TIMESTAMP '2024-01-02 03:04:05 UTC', DATE '2024-01-02')]) AS ROW("a b" INTEGER, day ARRAY(ROW(time TIMESTAMP(0) WITH TIME ZONE, d DATE))))`,
			`STRUCT("a b" INTEGER, "day" STRUCT("time" TIMESTAMPTZ, "d" DATE)[]) {"a b":1,"day":[{"time":"2024-01-02T03:04:05.000Z","d":"2024-01-02T00:00:00.000Z"}]}`},
		{"ROW('x', INTERVAL '1' DAY)", `STRUCT("field0" VARCHAR, "field1" VARCHAR) {"field0":"x","field1":"1 00:00:00.000"}`},
	} {
		expressions, want = append(expressions, c[0]), append(want, c[1])
	}
	assert.Equal(t, want, firstRow(t, l.connect(t), "SELECT "+strings.Join(expressions, ", ")))
}

func (l *lake) trinoParameters(t *testing.T) {
	cluster := l.connect(t)
	assert.Equal(t, []string{`VARCHAR '); DROP TABLE t; --\`, "INTEGER 7", "BOOLEAN true", "BOOLEAN true", `BLOB \x00`, "INTEGER -5"},
		firstRow(t, cluster, "SET SESSION query_priority = 2;\nSELECT $1, 2 -$2, $3 = TIMESTAMP '1970-01-01 00:00:01.5', contains($4, 2), $5, $2;",
			value.OfString(`'); DROP TABLE t; --\`), value.OfInt(-5), value.OfTime(time.UnixMilli(1500)), value.OfList([]value.Value{value.OfInt(2)}), value.Value{Kind: value.Blob, Text: "\x00"}))
	_, err := cluster.Stream(t.Context(), "SELECT 1 / n FROM (VALUES 0) t(n)", nil, nil)
	assert.EqualError(t, err, "Trino: DIVISION_BY_ZERO: Division by zero")
}

func (l *lake) trinoStreamsAndCancels(t *testing.T) {
	cluster := l.connect(t)
	const endless = "SELECT a, b, c FROM UNNEST(sequence(1, 9999)) x(a), UNNEST(sequence(1, 9999)) y(b), UNNEST(sequence(1, 9999)) z(c)"
	ctx, cancel := context.WithCancelCause(t.Context())
	stopped, rows := errors.New("stopped"), 0
	_, err := cluster.Stream(ctx, endless, nil, func(page *database.Page) error {
		if rows += page.Rows; rows > 100_000 {
			cancel(stopped)
		}
		return nil
	})
	require.ErrorIs(t, err, stopped)
	assert.Equal(t, []string{"VARCHAR USER_CANCELED"}, firstRow(t, cluster, "SELECT error_code FROM system.runtime.queries WHERE query = ? ORDER BY created DESC", value.OfString(endless)))
}

// trinoNodes has the cluster's rows imported and transformed, and compares both tables with what the cluster sums.
func (l *lake) trinoNodes(t *testing.T) {
	const rows = "SELECT a * 100 + b AS id, TIMESTAMP '2024-01-01 00:00:00 UTC' + b * INTERVAL '1' DAY AS time FROM UNNEST(sequence(0, 499)) x(a), UNNEST(sequence(0, 99)) y(b)"
	const sums = "SELECT count(*) AS n, sum(id) AS ids, max(time) AS latest FROM "
	d := device{t.TempDir(), object{"id": "cluster", "type": "trino", "url": l.trino}}
	there := run(t, d.command(t, object{"type": "duckdb-sql", "source": "cluster", "sqlquery": "all", "sql": sums + "(" + rows + ")"}))
	const want = `[{"n":50000,"ids":1249975000,"latest":"2024-04-09T00:00:00.000Z"}]`
	assert.Contains(t, there, want)
	assert.Contains(t, run(t, d.command(t,
		object{"type": "duckdb import", "source": "cluster", "sql": rows, "importtablename": "imported"},
		object{"type": "duckdb func", "source": "cluster", "duckdbfunc": "msg.procQuery = `" + rows + "`; msg.procTable = 'mapped'; msg.proc = (row) => row;"},
		object{"type": "duckdb-sql", "sqlquery": "all", "sql": sums + "imported JOIN mapped USING (id, time)"})), want)
}
