package druid_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilters(t *testing.T) {
	input := inlineJSON(
		`{"timestamp":"2024-01-01","id":"a","k":"it's","n":9,"same":"it's"}`,
		`{"timestamp":"2024-01-02","id":"b","k":"50% Off","n":10.5,"same":"no"}`,
		`{"timestamp":"2024-01-03","id":"c","k":["x","y"],"n":9007199254740993}`,
		`{"timestamp":"2024-01-04","id":"d"}`)
	d := open(t)
	for filter, want := range map[string]string{
		`"selector","dimension":"k","value":"it's"`:                                              "a",
		`"selector","dimension":"k","value":"y"`:                                                 "c",
		`"selector","dimension":"k"`:                                                             "d",
		`"not","field":{"type":"selector","dimension":"k","value":"y"}`:                          "ab",
		`"in","dimension":"k","values":["x",null,"nothing"]`:                                     "cd",
		`"in","dimension":"k","values":[]`:                                                       "",
		`"bound","dimension":"n","lower":"9"`:                                                    "ac",
		`"bound","dimension":"n","lower":9,"lowerStrict":true,"ordering":"numeric"`:              "bc",
		`"range","column":"n","matchValueType":"DOUBLE","lower":9,"upper":10.5,"upperOpen":true`: "a",
		`"equals","column":"n","matchValueType":"LONG","matchValue":9007199254740993`:            "c",
		`"equals","column":"n","matchValueType":"LONG","matchValue":9007199254740992`:            "",
		`"inType","column":"n","matchValueType":"DOUBLE","sortedValues":[9.0,10.5]`:              "ab",
		`"null","column":"n"`: "d",
		`"like","dimension":"k","pattern":"__!%%","escape":"!"`:                                                      "b",
		`"regex","dimension":"k","pattern":"^[iy]"`:                                                                  "ac",
		`"search","dimension":"k","query":{"type":"contains","value":"off"}`:                                         "b",
		`"search","dimension":"k","query":{"type":"fragment","values":["50","off"],"caseSensitive":true}`:            "",
		`"interval","dimension":"__time","intervals":["2024-01-02/2024-01-04"]`:                                      "bc",
		`"selector","dimension":"__time","value":"1704067200000"`:                                                    "a",
		`"columnComparison","dimensions":["k","same"]`:                                                               "a",
		`"expression","expression":"n > 9 && id != 'c'"`:                                                             "b",
		`"or","fields":[{"type":"false"},{"type":"and","fields":[{"type":"true"},{"type":"null","column":"same"}]}]`: "cd",
	} {
		d.rows("DROP TABLE IF EXISTS t")
		if _, err := d.try(spec(`"dimensionsSpec":{"dimensions":["id"]},"transformSpec":{"filter":{"type":`+filter+`}}`, input, "")); assert.NoError(t, err, filter) {
			assert.Equal(t, want, d.rows("SELECT string_agg(id, '' ORDER BY id) FROM t"), filter)
		}
	}
}

func TestExpressions(t *testing.T) {
	input := inlineJSON(`{"timestamp":"2024-03-31T10:20:00Z","i":7,"f":2.75,"s":"Ab c","digits":"12","odd name":-1}`)
	d := open(t)
	for expression, want := range map[string]string{
		`i / 2`: "3", `i / 2.0`: "3.5", `-i % 4 + 2 * 3`: "3", `2 ^ 3 ^ 2`: "512", `(i - "odd name") * f`: "22", `digits + digits`: "1212", `digits + 1`: "13",
		`cast(f, 'LONG')`: "2", `cast(digits, 'DOUBLE') / 8`: "1.5", `parse_long(s)`: "", `!(i < 3) || missing`: "1", `round(f, 1)`: "2.8", `abs("odd name")`: "1",
		`concat(upper(s), '\'\u0021', i)`: "AB C'!7", `concat(s, missing)`: "", `substring(s, 1, -1)`: "b c", `strpos(s, 'c')`: "3", `regexp_extract(s, '(\\w) ', 1)`: "b",
		`if(f > i, 'big', i)`: "7", `case_searched(i == 1, 1, i == 7, 0.5)`: "0.5", `nvl(missing, 'none')`: "none", `greatest(i, f)`: "7", `isnull(missing)`: "1",
		`timestamp_format(timestamp_floor(__time, 'P1D', null, 'Europe/Paris'))`:                 "2024-03-30T23:00",
		`timestamp_format(timestamp_shift(__time, 'P1M', -1), 'd MMM yyyy HH:mm', 'Asia/Tokyo')`: "29 Feb 2024 19:20",
		`timestamp_extract(__time, 'DOW')`:                                                       "7",
		`timestamp_parse('1970-01-01 01:00', 'yyyy-MM-dd HH:mm', 'Europe/Paris')`:                "0",
		`timestamp_parse('1970-01-01T01:00:00Z', null, 'Europe/Paris')`:                          "3600000",
	} {
		d.rows("DROP TABLE IF EXISTS t")
		_, err := d.try(spec(`"dimensionsSpec":{"dimensions":[{"type":"auto","name":"i"}]},"transformSpec":{"transforms":[{"type":"expression","name":"i","expression":`+quoted(expression)+`}]}`, input, ""))
		if assert.NoError(t, err, expression) {
			assert.Equal(t, want, d.rows("SELECT i FROM t"), expression)
		}
	}
}

func TestATransformSetsTheTimeBeforeTheFilterAndTheMetrics(t *testing.T) {
	d := open(t)
	d.ingest(spec(`"dimensionsSpec":{"dimensions":["k"]},"metricsSpec":[{"type":"longSum","name":"twice","expression":"v * 2"}],
		"timestampSpec":{"missingValue":"2000"},"granularitySpec":{"intervals":["2024/2025"]},
		"transformSpec":{"filter":{"type":"selector","dimension":"k","value":"A"},
			"transforms":[{"name":"__time","expression":"timestamp_parse(concat(day, 'T', hour))"},{"name":"k","expression":"upper(k)"}]}`,
		inlineCSV("day,hour,k,v", "2024-01-01,05,a,1", "2024-01-01,05,A,2", "2024-01-01,05,b,4", "2023-01-01,05,a,8"), ""))
	assert.Equal(t, "2024-01-01T05:00,A,6", d.rows(everything))
}
