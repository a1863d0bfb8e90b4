package druid_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/druid"
)

const everything = "FROM t ORDER BY ALL"

func TestRollup(t *testing.T) {
	const schema = `"dimensionsSpec":{"dimensions":["k",{"type":"long","name":"n"}]},"metricsSpec":[{"type":"count","name":"c"},
		{"type":"longSum","name":"sum","fieldName":"v"},{"type":"doubleMin","name":"min","fieldName":"v"},{"type":"floatMax","name":"max","fieldName":"v"},
		{"type":"filtered","filter":{"type":"selector","dimension":"v","value":"1"},"aggregator":{"type":"count","name":"ones"}}],
		"granularitySpec":{"queryGranularity":"HOUR","rollup":%t}`
	for name, input := range map[string]string{
		"csv": inlineCSV("Timestamp,k,n,v", "2024-01-01T00:10:00Z,a,9007199254740993,1", ",,,", "2024-01-01T00:50:00Z,a,9007199254740993,2.75", "2024-01-01T01:00:00Z,,2,"),
		"tsv": inline(`{"type":"tsv","delimiter":"|","skipHeaderRows":1,"columns":["timestamp","k","n","v"]}`,
			"A title", "2024-01-01T00:10:00Z|a|9007199254740993|1", "2024-01-01T00:50:00Z|a|9007199254740993|2.75", "2024-01-01T01:00:00Z||2|"),
		"json": inlineJSON(`{"timestamp":"2024-01-01T00:10:00Z","k":"a","n":9007199254740993,"v":1}`,
			`{"timestamp":1704070200000,"k":["a"],"n":"9007199254740993","v":2.75}`, `{"timestamp":"2024-01-01 01:00","k":null,"n":2}`),
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t)
			report := d.ingest(spec(fmt.Sprintf(schema, true), input, ""))
			assert.Equal(t, &druid.Report{DataSource: "t", Processed: 3, Rows: 2, Warnings: []string{}}, report)
			assert.Equal(t, "__time TIMESTAMP, k VARCHAR, n BIGINT, c BIGINT, sum BIGINT, min DOUBLE, max FLOAT, ones BIGINT", d.columns())
			assert.Equal(t, "2024-01-01T00:00,a,9007199254740993,2,3,1,2.75,1; 2024-01-01T01:00,,2,1,,,,0", d.rows(everything))
			d.ingest(spec(fmt.Sprintf(schema, false), input, ""))
			assert.Equal(t, "1,1; 1,2; 1,", d.rows("SELECT c, sum FROM t ORDER BY ALL"))
		})
	}
}

func TestTimestampFormats(t *testing.T) {
	d := open(t)
	for _, c := range [][3]string{
		{"auto", `"2024-03-05T06:07:08.123456+02:00"`, "2024-03-05T04:07:08.123Z"},
		{"auto", `"2024-03-05T06:07Z"`, "2024-03-05T06:07"}, {"auto", `"2024-03-05T06:07-01:30"`, "2024-03-05T07:37"},
		{"auto", `"2024-03-05 06:07:00 UTC"`, "2024-03-05T06:07"}, {"auto", `"2024-03-05 06:07:00 +0100"`, "2024-03-05T05:07"},
		{"auto", `"2024-03-05 06:07:00 Asia/Tokyo"`, "2024-03-04T21:07"}, {"auto", `"2024-03-05 06:07:00 PM"`, ""},
		{"auto", `" 2024-03-05"`, "2024-03-05T00:00"}, {"auto", `"1709618820000"`, "2024-03-05T06:07"},
		{"iso", `"2024-03-05T06"`, "2024-03-05T06:00"}, {"iso", `"2024-03"`, "2024-03-01T00:00"}, {"iso", `"1969-12-31T23:59:00-0100"`, "1970-01-01T00:59"},
		{"posix", `1709618820.5`, "2024-03-05T06:07:00.500Z"}, {"millis", `-60000`, "1969-12-31T23:59"},
		{"micro", `1709618820001999`, "2024-03-05T06:07:00.001Z"}, {"nano", `1709618820001999999`, "2024-03-05T06:07:00.001Z"},
		{"M/d/yyyy H:mm", `"3/5/2024 6:07"`, "2024-03-05T06:07"}, {"yyyyMMdd", `20240305`, "2024-03-05T00:00"},
		{"dd/MMM/yyyy:HH:mm:ss Z", `"05/Mar/2024:06:07:00 -0100"`, "2024-03-05T07:07"},
		{"yyyy-MM-dd'T'HH:mm:ss.SSSZ", `"2024-03-05T06:07:00.5Z"`, "2024-03-05T06:07:00.500Z"},
		{"EEE, d MMMM yy h:mm a", `"Tue, 5 March 24 6:07 PM"`, "2024-03-05T18:07"},
		{"auto", `45304`, ""}, {"auto", `1709618820`, ""}, {"auto", `"01/02/03"`, ""}, {"auto", `"01-02-03"`, ""}, {"iso", `"infinity"`, ""}, {"posix", `1709618820000`, ""}, {"iso", `"2024-02-30"`, ""},
	} {
		_, err := d.try(spec(`"timestampSpec":{"column":"at","format":`+quoted(c[0])+`},"granularitySpec":{"segmentGranularity":"all"}`, inlineJSON(`{"at":`+c[1]+`}`), ""))
		if c[2] == "" {
			assert.ErrorContains(t, err, `field "at" holds "`+strings.Trim(c[1], `"`)+`", which is not a time`)
		} else if assert.NoError(t, err, c) {
			assert.Equal(t, c[2], d.rows(everything), c)
		}
	}
	d.ingest(spec(`"timestampSpec":{"missingValue":"2010-01-01"}`, inlineCSV("k", "a"), ""))
	assert.Equal(t, "2010-01-01T00:00", d.rows("SELECT __time FROM t WHERE k = 'a'"))
}

func TestQueryGranularities(t *testing.T) {
	d := open(t)
	for _, c := range [][4]string{
		{`"fifteen_minute"`, `"day"`, "2024-05-01T10:44:59Z", "2024-05-01T10:30"},
		{`"DAY"`, `"day"`, "1969-12-31T10:00:00Z", "1969-12-31T00:00"},
		{`"week"`, `"year"`, "2024-05-01T10:00:00Z", "2024-04-29T00:00"},
		{`"week"`, `"month"`, "2024-05-01T10:00:00Z", "2024-05-01T00:00"},
		{`"quarter"`, `"year"`, "2024-06-30T10:00:00Z", "2024-04-01T00:00"},
		{`{"type":"all"}`, `"month"`, "2024-06-30T10:00:00Z", "2024-06-01T00:00"},
		{`{"type":"duration","duration":7200000,"origin":"2012-01-01T00:30:00Z"}`, `"all"`, "2024-06-30T10:00:00Z", "2024-06-30T08:30"},
		{`{"type":"period","period":"P1M","origin":"2012-01-15"}`, `"all"`, "2024-06-10T10:00:00Z", "2024-05-15T00:00"},
		{`{"type":"period","period":"P1D","timeZone":"America/Los_Angeles"}`, `"all"`, "2024-03-10T20:00:00Z", "2024-03-10T08:00"},
		{`{"type":"period","period":"PT1H","timeZone":"Europe/Paris"}`, `"all"`, "2024-10-27T00:30:00Z", "2024-10-27T00:00"},
		{`{"type":"period","period":"PT1H","timeZone":"Europe/Paris"}`, `"all"`, "2024-10-27T01:30:00Z", "2024-10-27T01:00"},
	} {
		d.rows("DROP TABLE IF EXISTS t")
		d.ingest(spec(fmt.Sprintf(`"granularitySpec":{"queryGranularity":%s,"segmentGranularity":%s}`, c[0], c[1]), inlineCSV("timestamp", c[2]), ""))
		assert.Equal(t, c[3], d.rows(everything), c)
	}
}

func TestASecondRunReplacesTheSegmentsItWrites(t *testing.T) {
	first := inlineCSV("timestamp,k", "2024-01-01T05:00,old", "2024-01-02T05:00,old", "2024-01-03T05:00,old", "2024-01-04T05:00,old")
	second := inlineCSV("timestamp,k", "2024-01-02T01:00,new", "2024-01-04T09:00,new")
	for _, c := range []struct{ granularity, io, want string }{
		{``, ``, "1 old, 2 new, 3 old, 4 new"},
		{``, `,"appendToExisting":true`, "1 old, 2 new, 2 old, 3 old, 4 old, 4 new"},
		{`"segmentGranularity":"hour"`, ``, "1 old, 2 new, 2 old, 3 old, 4 old, 4 new"},
		{`"segmentGranularity":"month"`, ``, "2 new, 4 new"},
		{`"segmentGranularity":"all"`, ``, "2 new, 4 new"},
		{`"intervals":["2024-01-02T12/2024-01-03T01"]`, ``, "1 old, 2 new, 3 old, 4 old"},
		{`"intervals":["2024-01-02T12/2024-01-03T01"]`, `,"dropExisting":true`, "1 old, 2 new, 4 old"},
		{`"segmentGranularity":"all","intervals":["2024-01-02/P2D","2024-01-01/P1D"]`, ``, "1 old, 2 new, 4 old"},
		{`"segmentGranularity":"all","intervals":["2030/2031"]`, ``, "1 old, 2 old, 3 old, 4 old"},
	} {
		d := open(t)
		d.ingest(spec("", first, ""))
		report := d.ingest(spec(`"granularitySpec":{`+c.granularity+`}`, second+c.io, ""))
		assert.Equal(t, c.want, d.rows("SELECT string_agg(day(__time) || ' ' || k, ', ' ORDER BY __time) FROM t"), c)
		assert.EqualValues(t, 4-strings.Count(c.want, "old"), report.Replaced, c)
	}
}

func TestAFailedRunChangesNothing(t *testing.T) {
	d := open(t)
	d.rows("CREATE TABLE t(__time TIMESTAMPTZ, k VARCHAR CHECK (k <> 'bad'))")
	d.ingest(spec("", inlineCSV("timestamp,k", "2024-01-01,old"), ""))
	_, err := d.try(spec("", inlineCSV("timestamp,k,more", "2024-01-01,bad,x"), ""))
	require.ErrorContains(t, err, "CHECK")
	assert.Equal(t, "2024-01-01T00:00,old", d.rows(everything))
	d.ingest(spec("", inlineCSV("timestamp,k,more", "2024-01-01,new,x"), ""))
	assert.Equal(t, "2024-01-01T00:00,new,x", d.rows(everything))
	assert.Equal(t, "t", d.rows("SELECT table_name FROM duckdb_tables()"))
}

func TestParseExceptions(t *testing.T) {
	d := open(t)
	const schema = `"dimensionsSpec":{"dimensions":[{"name":"n","type":"double"},"typo"]},"transformSpec":{"filter":{"type":"not","field":{"type":"selector","dimension":"n","value":"skip"}}}`
	good, number := `{"timestamp":"2024-01-01","n":1}`, `{"timestamp":"2024-01-02","n":"1,5"}`
	input := inlineJSON(good, number, `{"timestamp":"soon","n":1}`, `{broken`, `{"timestamp":"2024-01-01","n":"skip"}`)
	_, err := d.try(spec(schema, inlineJSON(good, number), ""))
	assert.ErrorContains(t, err, `field "n" holds "1,5", which is not a double; tuningConfig.maxParseExceptions`)
	_, err = d.try(spec(schema, input, `"maxParseExceptions":2`))
	assert.ErrorContains(t, err, "3 rows could not be parsed")
	report := d.ingest(spec(schema, input, `"maxParseExceptions":3`))
	assert.Equal(t, [3]int64{2, 2, 1}, [3]int64{report.Processed, report.Unparseable, report.ProcessedWithError})
	assert.Contains(t, report.Warnings, `column "typo" is NULL in every row`)
	assert.Equal(t, "2024-01-01T00:00,1,; 2024-01-02T00:00,,", d.rows(everything))
}

func TestDiscoveredDimensions(t *testing.T) {
	input := inlineJSON(`{"timestamp":"2024-01-01","s":"x","i":1,"f":1,"tags":["b","a","b"],"o":{"p":1},"v":2,"no":1}`, `{"timestamp":"2024-01-02","i":2,"f":1.5,"tags":"c","b":true}`)
	const rest = `"dimensionExclusions":["no"]},"metricsSpec":[{"type":"longSum","name":"total","fieldName":"v"}]`
	d := open(t)
	d.ingest(spec(`"dimensionsSpec":{`+rest, input, ""))
	assert.Equal(t, "__time TIMESTAMP, s VARCHAR, i VARCHAR, f VARCHAR, b VARCHAR, tags VARCHAR[], total BIGINT", d.columns())
	assert.Equal(t, `["a","b","b"]; ["c"]`, d.rows("SELECT tags FROM t"))
	d = open(t)
	d.ingest(spec(`"dimensionsSpec":{"useSchemaDiscovery":true,"dimensions":[{"name":"tags","multiValueHandling":"SORTED_SET"}],`+rest, input, ""))
	assert.Equal(t, "__time TIMESTAMP, tags VARCHAR[], s VARCHAR, i BIGINT, f DOUBLE, b BIGINT, o JSON, total BIGINT", d.columns())
	assert.Equal(t, `["a","b"],1,,{"p":1}; ["c"],1.5,1,`, d.rows("SELECT tags, f, b, o FROM t"))
}

func TestColumnsWidenButNeverChangeAValue(t *testing.T) {
	d := open(t)
	run := func(day int, members string) error {
		_, err := d.try(spec(`"dimensionsSpec":{"useSchemaDiscovery":true,"dimensions":["tags"]}`, inlineJSON(fmt.Sprintf(`{"timestamp":"2024-01-0%d",%s}`, day, members)), ""))
		return err
	}
	require.NoError(t, run(1, `"n":1,"tags":"a"`))
	require.NoError(t, run(2, `"n":2.6,"tags":["b","c"]`))
	require.NoError(t, run(3, `"n":3,"tags":"d"`))
	assert.ErrorContains(t, run(4, `"n":"many"`), `column "n" is a DOUBLE, which cannot hold the VARCHAR many`)
	assert.Equal(t, `1,["a"]; 2.6,["b","c"]; 3,["d"]`, d.rows("SELECT n, tags FROM t ORDER BY n"))
	d.rows("ALTER TABLE t DROP __time")
	assert.ErrorContains(t, run(1, `"n":1`), "not a datasource")
}

func TestLocalFiles(t *testing.T) {
	dir, d := filepath.Join(t.TempDir(), "in [1]", "k=hive"), open(t)
	write(t, filepath.Join(dir, "a.csv"), "\ufefftimestamp,k\r\n2024-01-01,\"a,\n1\"\r\n")
	write(t, filepath.Join(dir, "deep", "b.csv"), "k,timestamp\n007,2024-01-02\n")
	write(t, filepath.Join(dir, "empty.csv"), "")
	local := func(members, format string) string {
		return spec("", fmt.Sprintf(`"inputSource":{"type":"local","baseDir":%s,%s},"inputFormat":%s`, quoted(dir), members, format), "")
	}
	const csv = `{"type":"csv","findColumnsFromHeader":true}`
	d.ingest(local(`"filter":"*.csv","files":[`+quoted(filepath.Join(dir, "deep", "..", "a.csv"))+`]`, csv))
	assert.Equal(t, "2024-01-01T00:00,a,\n1; 2024-01-02T00:00,007", d.rows(everything))
	_, err := d.try(local(`"filter":"*.json"`, csv))
	assert.ErrorContains(t, err, "has a name that matches *.json")
	_, err = d.try(spec("", inlineCSV("time,k", "2024-01-03,a"), ""))
	assert.ErrorContains(t, err, `no column "timestamp" for the timestampSpec, only "time", "k"`)

	d.rows(fmt.Sprintf(`DROP TABLE t; COPY (SELECT TIMESTAMPTZ '2024-01-01 02:00:00+01' AS "timestamp", true AS b, 1.50 AS d, ['y', 'x'] AS l, {'p': [{'q': 7}]} AS s) TO '%s/p.parquet'`, dir))
	d.ingest(local(`"filter":"*.parquet"`, `{"type":"parquet","flattenSpec":{"fields":[{"type":"path","name":"q","expr":"$.s.p[0].q"}]}}`))
	assert.Equal(t, `2024-01-01T01:00,7,true,1.5,["x","y"]`, d.rows(everything))
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, lines := range [][]string{
		{"timestamp;k", "2024-01-03;a,b", "2024-01-04;007"},
		{"Visits in January", "", "timestamp,k", `2024-01-03,"a,b"`, "2024-01-04,007"},
		{"timestamp,k\r", `2024-01-03,"a,b"`, "2024-01-04,007\r", ""},
	} {
		d := open(t)
		d.ingest(spec("", inlineCSV(lines...), ""))
		assert.Equal(t, "2024-01-03T00:00,a,b; 2024-01-04T00:00,007", d.rows(everything), lines)
	}
	_, err := open(t).try(spec("", inlineCSV("timestamp,k", "2024-01-03,a", "2024-01-04", "2024-01-05,c"), ""))
	require.Error(t, err)
	assert.Regexp(t, "line 3 has 1 fields, but line 1 has 2$", err.Error())
}

func TestFlatten(t *testing.T) {
	d := open(t)
	d.ingest(spec(`"timestampSpec":{"column":"at"}`, inline(`{"type":"json","flattenSpec":{"useFieldDiscovery":false,"fields":[
		{"type":"path","name":"at","expr":"$.meta['the time']"},{"type":"jq","name":"ids","expr":".items[].id"},{"type":"root","name":"k"}]}}`,
		`{"meta":{"the time":"2024-01-01"},"items":[{"id":2},{"id":1}],"k":"it's","other":1}`), ""))
	assert.Equal(t, `2024-01-01T00:00,["1","2"],it's`, d.rows(everything))
}

func TestWhatIsNotSupportedIsNamed(t *testing.T) {
	input := inlineJSON("{}")
	for want, text := range map[string]string{
		"the spec is not JSON: line 2":                                       "{\n\"type\" 1}",
		"the spec must be an object":                                         "[]",
		`type "kafka" is not supported`:                                      `{"type":"kafka"}`,
		"dataSchema.dataSource is missing":                                   `{}`,
		"spec.dataSchema.parser is not supported":                            spec(`"parser":{"type":"string"}`, input, ""),
		`metricsSpec[0].type "thetaSketch" is not supported`:                 spec(`"metricsSpec":[{"type":"thetaSketch","name":"u"}]`, input, ""),
		"metricsSpec[0].fieldName is missing":                                spec(`"metricsSpec":[{"type":"longSum","name":"u"}]`, input, ""),
		"dimensionsSpec.spatialDimensions is not supported":                  spec(`"dimensionsSpec":{"spatialDimensions":[{}]}`, input, ""),
		`named alike: "k" and "K"`:                                           spec(`"dimensionsSpec":{"dimensions":["k","K"]}`, input, ""),
		"granularitySpec.rolup is not supported":                             spec(`"granularitySpec":{"rolup":false}`, input, ""),
		`segmentGranularity: "daily" is neither`:                             spec(`"granularitySpec":{"segmentGranularity":"daily"}`, input, ""),
		"granularitySpec.intervals[0]: ":                                     spec(`"granularitySpec":{"intervals":["2024"]}`, input, ""),
		"filter.field.extractionFn is not supported":                         spec(`"transformSpec":{"filter":{"type":"not","field":{"type":"selector","dimension":"k","extractionFn":{}}}}`, input, ""),
		"transforms[0].expression: the function lookup is not supported":     spec(`"transformSpec":{"transforms":[{"name":"x","expression":"lookup(k,'l')"}]}`, input, ""),
		"expression: it is nested too deeply":                                spec(`"transformSpec":{"transforms":[{"name":"x","expression":"`+strings.Repeat("parse_long(", 60)+"k"+strings.Repeat(")", 60)+`"}]}`, input, ""),
		"is nested more than 100 deep":                                       spec(`"transformSpec":{"filter":`+strings.Repeat(`{"type":"not","field":`, 200)+"{}"+strings.Repeat("}", 201), input, ""),
		`inputSource.type "hdfs" is not supported`:                           spec("", `"inputSource":{"type":"hdfs","paths":"x"},"inputFormat":{"type":"json"}`, ""),
		`inputFormat.type "orc" is not supported`:                            spec("", inline(`{"type":"orc"}`, "x"), ""),
		"ioConfig.dropExisting needs intervals":                              spec("", input+`,"dropExisting":true`, ""),
		`timestampSpec.format: in the time pattern "epoch", the letter e is`: spec(`"timestampSpec":{"format":"epoch"}`, input, ""),
	} {
		_, err := druid.Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestAGuessChangesNoResult(t *testing.T) {
	d := open(t)
	const schema = `"dimensionsSpec":{"dimensions":["s",{"type":"long","name":"n"}]},"granularitySpec":{"rollup":false}`
	agree := func(io string) {
		outcome := func() string {
			if _, err := d.try(spec(schema, io, "")); err != nil {
				return regexp.MustCompile(`duckflow-scratch-\d+`).ReplaceAllString(err.Error(), "")
			}
			defer d.rows("DROP TABLE t")
			return d.rows("SELECT *, count(*) FROM t GROUP BY ALL ORDER BY ALL")
		}
		guessed := outcome()
		d.rows("BEGIN")
		assert.Equal(t, outcome(), guessed, "%.200s", io)
		d.rows("ROLLBACK")
	}
	for _, v := range []string{`"x"`, `"[x"`, `["b","a"]`, `[]`, `{"a": 1}`, `-7`, `2.5`, `"007"`, `true`, `null`, `""`, `9223372036854775807`} {
		agree(inlineJSON(`{"timestamp":"2026-01-02T03:04:05Z","s":` + v + `}`))
		agree(inlineJSON(`{"timestamp":1767225600000,"n":` + v + `}`))
	}
	rows := "timestamp,s,n" + strings.Repeat("\n2026-01-02T03:04:05Z,x,1", 11_000)
	for _, late := range []string{"timestamp,s,n", "2026-01-02,x,1", "2026-01-02,x", " ", ",,", "2026-01-02,x,1\r", `2026-01-02, "x,",1`, `2026-01-02 03:04:05, "x",1`} {
		agree(inlineCSV(rows, late, "2026-01-02T03:04:05Z,y,2"))
	}
}

func TestPlainTimesAreThoseOfACast(t *testing.T) {
	d := open(t)
	d.rows("SET TimeZone = 'UTC'")
	for _, text := range []string{
		"2026-01-02T03:04:05Z", "2026-01-02 03:04:05", "2026-01-02T03:04:05.9996", "2026-01-02T03:04:05.999999999Z", "2026-01-02 03:04:05.5-01:30", "1969-12-31T23:59:59.9996Z",
	} {
		d.rows("DROP TABLE IF EXISTS t")
		d.ingest(spec("", inlineCSV("timestamp", text), ""))
		assert.Equal(t, d.rows("SELECT epoch_ms('"+text+"'::TIMESTAMPTZ)"), d.rows("SELECT epoch_ms(__time) FROM t"), text)
	}
}
