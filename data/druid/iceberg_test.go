//go:build !small

package druid_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/iceberg"
)

// logs makes the table webapp.logs, and returns its warehouse and a way to add to it.
func logs(d db) (warehouse string, add func(values string)) {
	warehouse = d.t.TempDir()
	catalog, err := iceberg.Open(iceberg.Options{Type: "local", Warehouse: warehouse})
	require.NoError(d.t, err)
	d.t.Cleanup(catalog.Close)
	add = func(values string) {
		turn := func(work func(context.Context, *database.Session) error) error { return work(d.t.Context(), d.Session) }
		_, err := catalog.Append(d.t.Context(), turn, iceberg.Target{Table: iceberg.Name{"webapp", "logs"}, Create: true},
			iceberg.Batch{Query: "SELECT level, event_time::TIMESTAMP AS event_time, message FROM (VALUES " + values + ") v(event_time, level, message)"})
		require.NoError(d.t, err)
	}
	add(`('2023-04-14 00:00:00', 'info', 'up'), ('2023-04-12 07:00:00', 'warning', 'careful'), ('2023-04-11 00:00:00', 'error', 'down')`)
	return warehouse, add
}

func TestIceberg(t *testing.T) {
	d := open(t)
	warehouse, add := logs(d)
	t.Setenv("LOGS_WAREHOUSE", warehouse)
	source := func(more string) string {
		return fmt.Sprintf(`{"type":"iceberg","namespace":"webapp","tableName":"logs","warehouseSource":{"type":"local"},"icebergCatalog":{"type":"local",
			"warehousePath":%s,"catalogProperties":{"w":{"type":"environment","variable":"LOGS_WAREHOUSE"}}}%s}`, quoted(warehouse), more)
	}
	run := func(more string) string {
		d.rows("DROP TABLE IF EXISTS t")
		d.ingest(spec(`"timestampSpec":{"column":"event_time","format":"millis"}`, `"inputSource":`+source(more)+`,"inputFormat":{"type":"parquet"}`, ""))
		return d.rows(everything)
	}
	const warnings = `,"icebergFilter":{"type":"equals","filterColumn":"level","filterValue":"warning"}`
	assert.Equal(t, "2023-04-12T07:00,warning,careful", run(warnings))

	before := time.Now()
	time.Sleep(2 * time.Millisecond) // Snapshots are timed in milliseconds.
	add(`('2023-04-15 00:00:00', 'warning', 'later')`)
	assert.Equal(t, "2023-04-12T07:00,warning,careful; 2023-04-15T00:00,warning,later", run(warnings))
	assert.Equal(t, "2023-04-12T07:00,warning,careful", run(warnings+`,"snapshotTime":"`+before.Format(time.RFC3339Nano)+`"`))
	assert.Equal(t, "1681282800000; 1681516800000", d.rows(`FROM TABLE(EXTERN('`+source(warnings)+`', '{"type":"parquet"}')) (event_time BIGINT) ORDER BY 1`))

	_, err := d.try(spec("", `"inputSource":`+strings.Replace(source(`,"icebergFilter":{"type":"like"}`), `{"type":"local"}`, `{"type":"hdfs"}`, 1), ""))
	assert.ErrorContains(t, err, `warehouseSource.type "hdfs" is not supported`)
	assert.ErrorContains(t, err, "icebergFilter")
}

// The article that introduced Druid's Iceberg source prints a statement and a spec, which each give one row.
func TestTheArticle(t *testing.T) {
	article, err := os.ReadFile("../../../shared/specs/druid-iceberg-ingestion.txt")
	if err != nil {
		t.Skip("the article is not in ../shared")
	}
	d := open(t)
	warehouse, _ := logs(d)
	between := func(before, after string) string {
		_, rest, _ := strings.Cut(strings.ReplaceAll(string(article), "/tmp/warehouse", warehouse), before)
		text, _, _ := strings.Cut(rest, after)
		return text
	}
	assert.Equal(t, "1", d.rows(between("ingest SQL for the above table is as follows:", "The JSON based")))
	assert.Equal(t, "2023-04-12T07:00,warning,careful", d.rows("FROM iceberg_ds"))
	d.ingest(between("ingestion spec would be:", "This ingestion spec"))
	assert.Equal(t, "2023-04-12T07:00,warning,careful,1", d.rows("FROM iceberg_test"))
}
