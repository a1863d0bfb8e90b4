package workbench

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"duckflow/nodes/duckdb"
)

const scrapeTime = 2 * time.Second

// sizesQuery has a column for each of the collector's gauges, and reads no table.
const sizesQuery = `SELECT (SELECT coalesce(sum(estimated_size), 0) FROM duckdb_tables() WHERE database_name = current_database())::DOUBLE,
	sum(memory_usage_bytes)::DOUBLE, sum(temporary_storage_bytes)::DOUBLE FROM duckdb_memory()`

type collector struct {
	databases *duckdb.Databases
	gauges    []*prometheus.Desc
}

// NewCollector reports the size of each open database.
func NewCollector(databases *duckdb.Databases) prometheus.Collector {
	gauge := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc("duckflow_database_"+name, help, []string{"id", "path"}, nil)
	}
	return collector{databases, []*prometheus.Desc{
		gauge("rows", "Rows in all tables, with deleted ones whose space is not yet reclaimed."),
		gauge("memory_bytes", "Memory that DuckDB holds."),
		gauge("spilled_bytes", "Temporary files that DuckDB holds."),
	}}
}

func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, gauge := range c.gauges {
		descriptions <- gauge
	}
}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	for _, db := range c.databases.All() {
		c.collect(db, samples)
	}
}

func (c collector) collect(db *duckdb.Database, samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTime)
	defer cancel()
	visit, err := db.VisitIfOpen(ctx)
	if err != nil {
		return
	}
	defer visit.Close()
	sizes, err := visit.Direct(ctx, sizesQuery)
	if err != nil {
		return
	}
	for row := range sizes.All() {
		for i, gauge := range c.gauges {
			samples <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, row.Cell(i).Float(), db.ID, strings.ToValidUTF8(db.Path, "?"))
		}
	}
}
