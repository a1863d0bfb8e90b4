package iceberg

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// writer has DuckDB write a batch as a table's data files.
type writer struct {
	fit
	table *table.Table
	spec  ice.PartitionSpec
	batch Batch
	// keys are the table's partition fields, over its columns as c0, c1 and so on.
	keys []partitionKey
}

type writtenFile struct {
	path      string
	partition map[int]any
}

func newWriter(t *table.Table, batch Batch, columns []sourceColumn) (w *writer, err error) {
	if version := t.Metadata().Version(); version > 2 {
		return nil, fmt.Errorf("writing format version %d is not supported", version)
	}
	w = &writer{table: t, spec: withAvroNames(t.Spec()), batch: batch}
	if w.fit, err = newFit(t.Schema(), columns); err != nil {
		return nil, err
	}
	w.keys, err = partitionKeys(t.Spec(), t.Schema())
	return w, err
}

// write fills dir, and returns the files that have rows.
func (w *writer) write(ctx context.Context, s *database.Session, dir string) ([]writtenFile, error) {
	fields := w.table.Schema().Fields()
	var outputs, partitionBy []string
	for i, field := range fields {
		outputs = append(outputs, fmt.Sprintf("c%d AS %s", i, sqltext.QuoteName(field.Name)))
	}
	for i, key := range w.keys {
		partitionBy = append(partitionBy, fmt.Sprintf("duckflow_partition_%d", i))
		outputs = append(outputs, key.directory()+" AS "+partitionBy[i])
	}
	properties := w.table.Properties()
	division := fmt.Sprint("FILE_SIZE_BYTES ", properties.GetInt64(table.WriteTargetFileSizeBytesKey, table.WriteTargetFileSizeBytesDefault))
	if partitionBy != nil {
		division = "PARTITION_BY (" + strings.Join(partitionBy, ", ") + ")"
	}
	check := ""
	if len(w.faults) > 0 {
		check = fmt.Sprintf(" WHERE CASE WHEN %s IS NULL THEN true ELSE error(%[1]s) END", w.reason())
	}
	codec := strings.ToLower(properties.Get(table.ParquetCompressionKey, table.ParquetCompressionDefault))
	columns := aliases(len(fields))
	result, err := s.Query(ctx, fmt.Sprintf("COPY (SELECT %s FROM (SELECT %s FROM %s s%s) f(%s)) TO %s (FORMAT parquet, COMPRESSION %s, FIELD_IDS {%s}, %s, FILENAME_PATTERN '{uuid}', RETURN_STATS)",
		strings.Join(outputs, ", "), strings.Join(w.values, ", "), w.batch.Query, check, columns,
		sqltext.Quote(filepath.Join(dir, "data")), sqltext.Quote(codec), fieldIDs(fields), division), w.batch.Params)
	if err != nil {
		return nil, err
	}
	var written []writtenFile
	for row := range result.All() {
		if row.Cell(1).String() != "0" {
			written = append(written, writtenFile{row.Cell(0).Text, map[int]any{}})
		}
	}
	if len(w.keys) == 0 || len(written) == 0 {
		return written, nil
	}
	return written, w.readPartitions(ctx, s, written, columns)
}

// readPartitions takes each file's partition from its first row, since a directory's name cannot hold every value.
func (w *writer) readPartitions(ctx context.Context, s *database.Session, written []writtenFile, columns string) error {
	paths := mapped(written, func(f writtenFile) string { return files.Literal(f.path) })
	result, err := s.Direct(ctx, fmt.Sprintf("SELECT file_index::BIGINT, %s FROM read_parquet(%s, hive_partitioning = false) f(%s) WHERE file_row_number = 0",
		strings.Join(mapped(w.keys, partitionKey.text), ", "), sqltext.QuoteList(paths), columns))
	if err != nil {
		return err
	}
	for row := range result.All() {
		for i, key := range w.keys {
			if written[row.Cell(0).Int].partition[key.id], err = key.parse(row.Cell(i + 1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func fieldIDs(fields []ice.NestedField) string {
	return strings.Join(mapped(fields, func(field ice.NestedField) string {
		if nested, ok := field.Type.(ice.NestedType); ok {
			return fmt.Sprintf("%s: {__duckdb_field_id: %d, %s}", sqltext.Quote(field.Name), field.ID, fieldIDs(nested.Fields()))
		}
		return fmt.Sprintf("%s: %d", sqltext.Quote(field.Name), field.ID)
	}), ", ")
}

// describeFile makes a manifest's entry from a file's footer.
func (w *writer) describeFile(content *os.File, location string, partition map[int]any) (ice.DataFile, error) {
	info, err := content.Stat()
	if err != nil {
		return nil, err
	}
	reader, err := file.NewParquetReader(content)
	if err != nil {
		return nil, err
	}
	properties := ice.Properties{}
	maps.Copy(properties, w.table.Properties())
	for _, id := range unbounded(reader.MetaData()) {
		name, _ := w.table.Schema().FindColumnName(id)
		properties[table.MetricsModeColumnConfPrefix+"."+name] = "counts"
	}
	return table.DataFileFromMetadata(table.DataFileArgs{
		Schema: w.table.Schema(), Spec: w.spec, Format: ice.ParquetFile, Content: ice.EntryContentData, Metadata: reader.MetaData(),
		FilePath: location, FileSize: info.Size(), PartitionValues: partition, Properties: properties, FormatVersion: w.table.Metadata().Version(),
	})
}

// unbounded returns the fields for which a row group has values but no minimum and maximum, as when one is NaN.
// iceberg-go would give the file the other groups' bounds, and readers would prune rows that they want.
func unbounded(footer *metadata.FileMetaData) (ids []int) {
	for group := range footer.NumRowGroups() {
		for column := range footer.Schema.NumColumns() {
			id := int(footer.Schema.Column(column).SchemaNode().FieldID())
			chunk, err := footer.RowGroup(group).ColumnChunk(column)
			if err != nil || slices.Contains(ids, id) {
				continue
			}
			if stats, err := chunk.Statistics(); err == nil && stats != nil && !stats.HasMinMax() && stats.NullCount() != chunk.NumValues() {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
