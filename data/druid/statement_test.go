package druid_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/druid"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

func extern(data string) string {
	return `TABLE(EXTERN(` + sqltext.Quote(`{"type":"inline","data":`+quoted(data)+`}`) + `, '{"type":"json"}'`
}

func TestInsertAndReplace(t *testing.T) {
	d := open(t)
	from := extern(`{"at":"2024-01-01T05:10:00Z","k":"a","n":1}` + "\n" + `{"at":"2024-01-02T05:10:00Z","k":"b","n":2.9,"tags":[2,1]}`)
	insert := `INSERT INTO t SELECT k, TIME_PARSE("at") AS __time FROM ` + from + `, '[{"name":"at","type":"string"},{"name":"k","type":"string"}]')) PARTITIONED BY HOUR`
	assert.Equal(t, "2", d.rows(insert+"; -- again\n"+insert+" CLUSTERED BY k"))
	assert.Equal(t, "2024-01-01T05:10,a,2; 2024-01-02T05:10,b,2", d.rows("SELECT *, count(*) FROM t GROUP BY ALL ORDER BY ALL"))

	replace := `replace into "druid"."t" overwrite where __time >= TIMESTAMP '2024-01-02' AND (__time < TIMESTAMP '2024-01-03')
		WITH ext AS (SELECT * FROM ` + from + `)) EXTEND ("at" VARCHAR, n BIGINT, tags BIGINT ARRAY))
		SELECT FLOOR(TIME_PARSE("at") TO HOUR) AS "__time", n, tags FROM ext `
	assert.ErrorContains(t, d.Exec(t.Context(), replace+"PARTITIONED BY 'P1D'"), "2024-01-01T05:00:00.000Z, is outside OVERWRITE WHERE")
	assert.Equal(t, "1", d.rows(replace+"WHERE n > 1 PARTITIONED BY TIME_FLOOR(__time, 'P1D')"))
	assert.Equal(t, "2024-01-01T05:10,a,,; 2024-01-01T05:10,a,,; 2024-01-02T05:00,,2,[2,1]", d.rows(everything))

	assert.Equal(t, "1", d.rows("REPLACE INTO t OVERWRITE ALL (SELECT count(*) / 2 AS half FROM t) PARTITIONED BY ALL TIME"))
	assert.Equal(t, "1970-01-01T00:00,1", d.rows(everything))
}

func TestSQLFunctions(t *testing.T) {
	d := open(t)
	from := extern(`{"ms":1709618820000,"f":2.9,"o":{"a":[5.5]}}`) + `)) (ms BIGINT, f DOUBLE, o TYPE('COMPLEX<json>'))`
	for expression, want := range map[string]string{
		`MILLIS_TO_TIMESTAMP(ms / 3600000 * 3600000)`:                                                       "2024-03-05T06:00",
		`TIMESTAMP_TO_MILLIS(TIME_FLOOR(MILLIS_TO_TIMESTAMP(ms), 'PT1H', TIMESTAMP '2000-01-01 00:05:00'))`: "1709618700000",
		`TIME_FORMAT(TIME_SHIFT(TIME_PARSE('1/31/2024', 'M/d/yyyy'), 'P1M', 1), 'yyyy.MM.dd')`:              "2024.02.29",
		`TIME_EXTRACT(MILLIS_TO_TIMESTAMP(ms), 'HOUR', 'Asia/Tokyo')`:                                       "15",
		`TIME_IN_INTERVAL(MILLIS_TO_TIMESTAMP(ms), '2024-03/P1M')`:                                          "true",
		`CAST(f AS BIGINT), CAST(f > 1 AS BIGINT), CAST(f AS VARCHAR), FLOOR(f), f / 2, 7.0 / 2, '/'`:       "2,1,2.9,2,1.45,3.5,/",
		`JSON_VALUE(o, '$.a[0]' RETURNING DOUBLE) + 1, JSON_VALUE(PARSE_JSON('{"s":"x"}'), '$.s')`:          "6.5,x",
		`NVL(SAFE_DIVIDE(ms, 0), -1), REGEXP_EXTRACT('ab', 'x'), REGEXP_LIKE('ab', 'b')`:                    "-1,,true",
	} {
		assert.Equal(t, want, d.rows("SELECT "+expression+" FROM "+from), expression)
	}
}

func TestParametersBind(t *testing.T) {
	d := open(t)
	params := &sqltext.Params{Values: []value.Value{value.OfString("2024-01-01"), value.OfString(`{"type":"inline","data":"it's"}`), value.OfString("x")}}
	_, err := d.Query(t.Context(), `INSERT INTO t SELECT TIME_PARSE(?) AS __time, k FROM TABLE(EXTERN(inputSource => ?,
		inputFormat => '{"type":"csv","columns":["k"]}')) (k VARCHAR) WHERE k <> ? PARTITIONED BY DAY`, params)
	require.NoError(t, err)
	assert.Equal(t, "2024-01-01T00:00,it's", d.rows(everything))
}

func TestBadStatements(t *testing.T) {
	d := open(t)
	for sql, want := range map[string]string{
		"INSERT INTO t SELECT 1 AS n PARTITIONED BY DAY":                        "no column __time",
		"INSERT INTO t SELECT 'x' AS __time PARTITIONED BY DAY":                 "must be a TIMESTAMP",
		"INSERT INTO t SELECT TIME_PARSE('x') AS __time PARTITIONED BY DAY":     "__time is NULL",
		"INSERT INTO t SELECT now() AS __time PARTITIONED BY k":                 "PARTITIONED BY k is not a granularity",
		"INSERT INTO t (a) SELECT 1 PARTITIONED BY ALL":                         "no list of columns",
		"INSERT INTO t SELECT TIME_PARSE('x', k) PARTITIONED BY ALL":            "TIME_PARSE: argument 2 must be a constant",
		"INSERT INTO t SELECT CAST(1 PARTITIONED BY ALL) PARTITIONED BY ALL":    "syntax error",
		"REPLACE INTO t SELECT 1 PARTITIONED BY ALL":                            "OVERWRITE ALL",
		"REPLACE INTO t OVERWRITE WHERE n = 1 SELECT 1 AS n PARTITIONED BY ALL": "can test only __time",
		"INSERT INTO t SELECT * FROM " + extern("{}") + ")) (k VARCHAR)":        "needs PARTITIONED BY",
		"FROM " + extern("{}") + "))":                                           "needs a signature",
		"FROM " + extern("{}"):                                                  "write TABLE(EXTERN(",
		"FROM " + extern(`{"n":"x"}`) + ")) (n BIGINT)":                         `field "n" holds "x", which is not a long`,
		"FROM " + extern(`{"k":[1,2]}`) + ")) (k VARCHAR)":                      "declare it as VARCHAR ARRAY",
		`FROM TABLE(EXTERN('{"type":"http"}', '{"type":"json"}', '[]'))`:        `inputSource.type "http" is not supported`,
	} {
		assert.ErrorContains(t, d.Exec(t.Context(), sql), want, sql)
	}
	assert.Empty(t, d.rows("SELECT table_name FROM duckdb_tables()"))
}

func TestDuckDBsOwnSQLIsLeftAlone(t *testing.T) {
	for _, sql := range []string{
		"INSERT INTO t VALUES ('PARTITIONED BY HOUR', 'TABLE(EXTERN(')", "INSERT OR REPLACE INTO t SELECT extern, partitioned FROM u",
		"ALTER TABLE t SET PARTITIONED BY (k)", "SELECT replace(k, 'a', 'b') FROM t",
	} {
		assert.Equal(t, database.Declined, druid.Dialect{}.Claim(sql), sql)
	}
}
