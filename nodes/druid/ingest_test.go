package druid_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"duckflow/nodes/druid"
	"duckflow/nodes/duckdb"
	"duckflow/runtime/engine/flowtest"
)

const spec = `{"dataSchema": {"dataSource": "my-data", "timestampSpec": {"column": "t"}},
	"ioConfig": {"inputSource": {"type": "inline", "data": "2024-01-01,a"}, "inputFormat": {"type": "csv", "columns": ["t", "k"]}}}`

func TestIngest(t *testing.T) {
	f := flowtest.Start(t, slices.Concat(duckdb.Types(), druid.Types()), fmt.Sprintf(`[{"id":"tab","type":"tab"},{"id":"db","type":"duckdb"},
		{"id":"fixed","z":"tab","type":"druid ingest","mydb":"db","spec":%q,"wires":[["out"]]},
		{"id":"open","z":"tab","type":"druid ingest","mydb":"db","wires":[["out"]]},
		{"id":"sql","z":"tab","type":"duckdb-sql","mydb":"db","sqlquery":"all","wires":[["out"]],
			"sql":"INSERT INTO \"my-data\" SELECT TIME_PARSE($at) AS __time, 'b' AS k PARTITIONED BY DAY; FROM \"my-data\""}]`, spec))
	const report = `{"dataSource":"my-data","processed":1,"rows":1,"replaced":%d,"unparseable":0,"processedWithError":0,"warnings":[]}`
	f.Send("fixed", `{spec: "not for this node"}`)
	f.Send("open", "{spec: "+spec+"}")
	f.Send("sql", `{params: {at: "2024-02-01"}}`)
	assert.Equal(t, []string{fmt.Sprintf(report, 0), fmt.Sprintf(report, 1),
		`[{"__time":"2024-01-01T00:00:00.000Z","k":"a"},{"__time":"2024-02-01T00:00:00.000Z","k":"b"}]`}, f.Payloads("out"))

	f.Send("open", "{}", `{spec: {type: "kafka"}}`)
	assert.Empty(t, f.Payloads("out"))
	assert.Contains(t, f.Log(), "msg.spec must be one")
	assert.Contains(t, f.Log(), "is not supported, only index_parallel")
}
