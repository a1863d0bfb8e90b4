package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/nodes/common"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/iceberg"
	"duckflow/runtime/engine"
	"duckflow/runtime/engine/flowtest"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// flowOf gives each node the tab, the database, the catalog, the table db.t and a wire to "out". The node "sql" runs
// msg.sql, the node "all" sends db.t's rows, and errors go to "outErrors".
func flowOf(database, warehouse string, nodes ...string) string {
	entries := []string{`{"id":"tab","type":"tab"}`,
		fmt.Sprintf(`{"id":"db","type":"duckdb","db":%q},{"id":"lake","type":"iceberg-catalog","warehousePath":%q}`, database, warehouse),
		`{"id":"catch","type":"catch","z":"tab","wires":[["outErrors"]]}`}
	for _, n := range append(nodes, `"id":"sql","type":"duckdb-sql","sqlquery":"msg.sql-all"`, `"id":"all","type":"iceberg in","output":"rows"`) {
		entries = append(entries, `{"z":"tab","mydb":"db","catalog":"lake","icebergTable":"db.t","wires":[["out"]],`+n+`}`)
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func types() []node.Type { return slices.Concat(common.Types(), duckdb.Types(), iceberg.Types()) }

func scheduled(o *engine.Options) { o.Manual = false }

// reply sends messages and returns the payloads that come of them.
func reply(f *flowtest.Flow, id string, msgs ...string) string {
	f.Send(id, msgs...)
	return strings.Join(f.Payloads("out"), " ")
}

func errorsOf(f *flowtest.Flow) string { return strings.Join(f.Messages("outErrors"), "\n") }

const (
	byQuery   = `"id":"query","type":"iceberg out","source":"query","create":true,"sql":"SELECT unnest(?::INTEGER[]) AS n"`
	byPayload = `"id":"messages","type":"iceberg out","create":true,"partitionBy":"day(time)","batchSeconds":10,"batchRows":3`
)

func TestTablesAndQueriesGoOutAndComeBack(t *testing.T) {
	f := flowtest.Start(t, types(), flowOf(":memory:", t.TempDir(), byQuery,
		`"id":"copy","type":"iceberg out","source":"table","table":"staged"`, `"id":"move","type":"iceberg out","source":"move"`,
		`"id":"load","type":"iceberg in","table":"loaded","ifExists":"replace"`, `"id":"then","type":"iceberg in","output":"rows","read":"asOf"`))
	assert.Regexp(t, `^{"rows":2,"files":1,"snapshotId":"\d+","duplicate":false} {"rows":0,"files":0,"snapshotId":null,"duplicate":true}$`,
		reply(f, "query", `{"params":[[1,2]],"batchId":"a"}`, `{"params":[[1,2]],"batchId":"a"}`))
	reply(f, "sql", `{"sql":"CREATE TABLE staged AS SELECT 3 AS n"}`)
	assert.Contains(t, reply(f, "copy", `{}`), `"rows":1`)
	assert.Regexp(t, `"rows":1.*"rows":0`, reply(f, "move", `{"table":"staged"}`, `{"table":"staged"}`))

	assert.Contains(t, reply(f, "load", `{"icebergFilter":{"type":"range","filterColumn":"n","lower":2}}`), `"rows":3,"files":3`)
	assert.Equal(t, `[{"n":2},{"n":3},{"n":3}]`, reply(f, "sql", `{"sql":"FROM loaded"}`))
	assert.Equal(t, `[{"n":1},{"n":2},{"n":3},{"n":3}]`, reply(f, "then", fmt.Sprintf(`{"snapshotTime":%d}`, time.Now().Add(time.Hour).UnixMilli())))
	assert.Empty(t, errorsOf(f))

	assert.Empty(t, reply(f, "then", `{"snapshotTime":"2001-01-01"}`, `{}`))
	assert.Regexp(t, `(?s)snapshotTime: .*no snapshot as of 2001`, errorsOf(f))
}

type flaky struct{}

func (flaky) Error() string   { return "the disk is full" }
func (flaky) Retryable() bool { return true }

func TestIncrementalMessagesComeOnceTheyAreDealtWith(t *testing.T) {
	var failure error = flaky{}
	store := node.Type{Name: "store", New: func(node.Host) (node.Node, error) {
		return node.ReceiverFunc(func(*message.Object) error { return failure }), nil
	}}
	flow := flowOf(filepath.Join(t.TempDir(), "db"), t.TempDir(), byQuery, `"id":"store","type":"store"`,
		`"id":"each","type":"iceberg in","output":"each","read":"incremental","wires":[["out","store"]]`)
	f := flowtest.Start(t, append(types(), store), flow)
	reply(f, "query", `{"params":[[1,2]]}`)
	assert.Equal(t, `{"n":1} {"n":2}`, reply(f, "each", `{}`))
	failure = nil
	assert.Equal(t, `{"n":1} {"n":2}`, reply(f, "each", `{}`, `{}`), "the rows were not stored, so they come again, once")
	f.Deploy(flow)
	reply(f, "query", `{"params":[[3]]}`)
	assert.Equal(t, `{"n":3}`, reply(f, "each", `{}`, `{}`))
}

func TestMessagesAreGatheredIntoBatches(t *testing.T) {
	f := flowtest.Start(t, types(), flowOf(filepath.Join(t.TempDir(), "db"), t.TempDir(), byPayload), scheduled)
	stored := func() string {
		f.Take("out")
		f.Queue("all", `{}`)
		f.Advance(0)
		return strings.Join(f.Payloads("out"), "")
	}
	f.Queue("messages", `{"payload":{"time":1704067200000,"temp":20,"later":null}}`)
	f.Advance(9 * time.Second)
	assert.Len(t, f.Take("out"), 1, "the message is safe in the database")
	assert.Empty(t, stored())
	assert.Contains(t, errorsOf(f), "no such Iceberg table")
	f.Advance(time.Second)
	assert.Equal(t, `[{"time":"2024-01-01T00:00:00.000Z","temp":20}]`, stored())

	f.Queue("messages", `{"payload":[{"time":"2024-01-02T00:00:00Z","temp":20.5},{"time":"soon"},{"temp":1,"typo":2}]}`)
	f.Advance(0)
	assert.Contains(t, errorsOf(f), "2 rows do not fit db.t")
	assert.Contains(t, stored(), `"temp":20},{"time":"2024-01-02T00:00:00.000Z","temp":20.5}]`)
	assert.Equal(t, `[{"reason":"column \"time\" is of type timestamptz, and cannot hold soon","typo":null},{"reason":"the table has no column \"typo\"","typo":"2"}]`,
		reply(f, "sql", `{"sql":"SELECT reason, payload->>'typo' AS typo FROM duckflow_iceberg_rejected"}`))
}

// blocked returns a warehouse that cannot be written until unblock is called.
func blocked(t *testing.T) (warehouse string, unblock func()) {
	warehouse = filepath.Join(t.TempDir(), "warehouse")
	require.NoError(t, os.WriteFile(warehouse, nil, 0o600))
	return warehouse, func() { require.NoError(t, os.Remove(warehouse)) }
}

func row(n int) string { return fmt.Sprintf(`{"payload":{"time":"2024-01-01","n":%d}}`, n) }

func TestMessagesOutlastAnOutageAndARestart(t *testing.T) {
	for _, restart := range []bool{false, true} {
		warehouse, unblock := blocked(t)
		flow := flowOf(filepath.Join(t.TempDir(), "db"), warehouse, byPayload)
		f := flowtest.Start(t, types(), flow)
		f.Send("messages", row(1))
		assert.Contains(t, errorsOf(f), "wait in the DuckDB table")
		f.Send("messages", row(2))
		assert.Len(t, f.Take("out"), 2)
		if unblock(); restart {
			f.Deploy(flow)
			f.Wait()
		} else {
			f.Advance(time.Minute)
		}
		assert.Regexp(t, `^\[{[^}]*"n":1},{[^}]*"n":2}]$`, reply(f, "all", `{}`))
	}
}

func TestWithoutAFileAMessageWaitsForItsCommit(t *testing.T) {
	warehouse, unblock := blocked(t)
	f := flowtest.Start(t, types(), flowOf(":memory:", warehouse, byPayload), scheduled)
	assert.Empty(t, reply(f, "messages", row(1), row(2)))
	assert.Len(t, f.Take("outErrors"), 2)
	unblock()
	assert.NotEmpty(t, reply(f, "messages", row(3)))
	assert.Regexp(t, `^\[{[^}]*"n":3}]$`, reply(f, "all", `{}`))
}

func TestAFlowUnderTestReachesNoServer(t *testing.T) {
	flow := strings.Replace(flowOf(":memory:", "s3://bucket/w", byQuery), `"warehousePath"`, `"s3Endpoint":"http://[","warehousePath"`, 1)
	f := flowtest.Start(t, types(), flow, func(o *engine.Options) { o.Services = []any{node.Offline(t.TempDir())} })
	reply(f, "query", `{"params":[[1]]}`)
	assert.Equal(t, `[{"n":1}]`, reply(f, "all", `{}`))
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, complaint := range map[string]string{
		`"type":"iceberg in","icebergFilter":"{"`:                                      "icebergFilter",
		`"type":"iceberg in","read":"latest"`:                                          "not one of",
		`"type":"iceberg in","read":"incremental","output":"each","onChange":"reload"`: "only a table",
		`"type":"iceberg in","catalog":""`:                                             "no catalog",
		`"type":"iceberg out","partitionBy":"week(t)"`:                                 "week(t)",
		`"type":"iceberg out","icebergTable":"t"`:                                      "namespace.table",
		`"type":"iceberg out","icebergTable":""`:                                       "cannot each choose",
	} {
		f := flowtest.Start(t, types(), flowOf(":memory:", t.TempDir(), `"id":"n",`+settings))
		assert.Contains(t, f.Log(), complaint, settings)
	}
}
