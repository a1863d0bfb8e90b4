package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"duckflow/data/sqltext"
)

// Scan says which rows of a table to read.
type Scan struct {
	Table Name
	// Filter may be nil.
	Filter *Filter
	// Columns are those to read; none means all.
	Columns []string
	// AsOf, unless zero, reads the table with the rows and columns that it had then.
	AsOf time.Time
	// After, unless zero, reads only what has been appended since that [Plan.Position].
	After Position
	// SkipChanges lets After pass over snapshots that deleted or overwrote rows, rather than fail with [ErrChanged].
	SkipChanges bool
}

// Position is a point in a table's history.
type Position struct {
	TableUUID string `json:"tableUuid"`
	// Snapshot is nil before the first.
	Snapshot *int64 `json:"snapshotId"`
}

// ErrChanged is wrapped by the error for a table that has had more than appends since a position.
var ErrChanged = errors.New("the table cannot be read incrementally")

// Plan is the files that a scan must read.
type Plan struct {
	Position Position

	storage  *storage
	metadata table.Metadata
	schema   *ice.Schema
	columns  []ice.NestedField
	filter   condition
	tasks    []table.FileScanTask
}

// Plan reads a table's metadata and picks the files that can hold the scan's rows.
func (c *Catalog) Plan(ctx context.Context, scan Scan) (*Plan, error) {
	t, err := c.load(ctx, scan.Table)
	if err != nil {
		return nil, err
	}
	p := &Plan{storage: c.storage, metadata: t.Metadata(), schema: t.Schema()}
	if err := p.prepare(ctx, t, scan, c.caseSensitive); err != nil {
		return nil, fmt.Errorf("%s: %w", scan.Table, err)
	}
	return p, nil
}

func (p *Plan) prepare(ctx context.Context, t *table.Table, scan Scan, caseSensitive bool) (err error) {
	snapshot := t.CurrentSnapshot()
	var options []table.ScanOption
	if !scan.AsOf.IsZero() {
		if snapshot, err = p.travel(scan.AsOf); err != nil {
			return err
		}
		options = append(options, table.WithSnapshotID(snapshot.SnapshotID))
	}
	if p.Position.TableUUID = p.metadata.TableUUID().String(); snapshot != nil {
		p.Position.Snapshot = &snapshot.SnapshotID
	}
	names := columnFinder{p.schema, caseSensitive, p.metadata.Schemas()}
	if p.columns, err = names.topLevel(scan.Columns); err != nil {
		return err
	}
	if p.filter, err = scan.Filter.compile(names, false); err != nil {
		return err
	}
	options = append(options, table.WithRowFilter(p.filter.pruning))
	if scan.After != (Position{}) {
		p.tasks, err = p.appendedSince(ctx, t.NewIncrementalAppendScan(options...), scan)
	} else {
		p.tasks, err = t.Scan(options...).PlanFiles(ctx)
	}
	if err != nil {
		return err
	}
	// A large file comes as a task for each of its parts, which DuckDB divides by itself.
	p.tasks = slices.DeleteFunc(p.tasks, func(task table.FileScanTask) bool { return task.Start > 0 })
	slices.SortStableFunc(p.tasks, func(a, b table.FileScanTask) int { return int(sequenceOf(a) - sequenceOf(b)) })
	return p.checkReadable()
}

func sequenceOf(task table.FileScanTask) int64 {
	if task.DataSequenceNumber == nil {
		return 0
	}
	return *task.DataSequenceNumber
}

// travel returns the snapshot that was current at a time, and takes on its schema.
func (p *Plan) travel(to time.Time) (snapshot *table.Snapshot, err error) {
	oldest := "it has none"
	for i, entry := range slices.Collect(p.metadata.SnapshotLogs()) {
		if entry.TimestampMs <= to.UnixMilli() {
			snapshot = p.metadata.SnapshotByID(entry.SnapshotID)
		} else if i == 0 {
			oldest = "its oldest is from " + time.UnixMilli(entry.TimestampMs).UTC().Format(time.RFC3339Nano)
		}
	}
	if snapshot == nil {
		return nil, fmt.Errorf("the table has no snapshot as of %s; %s", to.UTC().Format(time.RFC3339Nano), oldest)
	}
	for _, schema := range p.metadata.Schemas() {
		if snapshot.SchemaID != nil && schema.ID == *snapshot.SchemaID {
			p.schema = schema
		}
	}
	return snapshot, nil
}

func (p *Plan) appendedSince(ctx context.Context, appends *table.IncrementalAppendScan, scan Scan) ([]table.FileScanTask, error) {
	from, to := scan.After.Snapshot, p.Position.Snapshot
	switch {
	case scan.After.TableUUID != p.Position.TableUUID:
		return nil, fmt.Errorf("%w: it has been dropped and made again since the last run", ErrChanged)
	case scan.After.equals(p.Position):
		return nil, nil
	}
	var since []table.Snapshot
	var whole bool
	if from == nil {
		since, whole = table.AncestorsOfChecked(*to, p.metadata.SnapshotByID)
	} else if to != nil {
		since, whole = table.AncestorsBetween(*to, *from, p.metadata.SnapshotByID)
		appends = appends.FromSnapshotExclusive(*from)
	}
	if !whole {
		return nil, fmt.Errorf("%w: its history since the last run has been expired or rolled back", ErrChanged)
	}
	for _, s := range since {
		if s.Summary != nil && !scan.SkipChanges && (s.Summary.Operation == table.OpDelete || s.Summary.Operation == table.OpOverwrite) {
			return nil, fmt.Errorf("%w: snapshot %d changed earlier rows (its operation is %s)", ErrChanged, s.SnapshotID, s.Summary.Operation)
		}
	}
	return appends.PlanFiles(ctx)
}

func filesOf(task table.FileScanTask) []ice.DataFile {
	return slices.Concat([]ice.DataFile{task.File}, task.DeleteFiles, task.EqualityDeleteFiles)
}

func (p *Plan) checkReadable() error {
	for _, column := range p.columns {
		if _, err := sqlType(column.Type); err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
	}
	for _, task := range p.tasks {
		if len(task.DeletionVectorFiles) > 0 {
			return fmt.Errorf("%s has a deletion vector (format version 3), which is not supported", task.File.FilePath())
		}
		for _, file := range filesOf(task) {
			if file.FileFormat() != ice.ParquetFile {
				return fmt.Errorf("%s is an %s file, which is not supported; only Parquet is", file.FilePath(), file.FileFormat())
			}
			if len(file.KeyMetadata()) > 0 {
				return fmt.Errorf("%s is encrypted, which is not supported", file.FilePath())
			}
		}
	}
	return nil
}

// Files returns how many data files are left after pruning.
func (p *Plan) Files() int { return len(p.tasks) }

// Parts divides the plan, so that each part's files fit in the S3 cache beside others'. There is at least one.
func (p *Plan) Parts() []*Plan {
	var parts []*Plan
	start, size, counted := 0, int64(0), map[string]bool{}
	cut := func(end int) {
		part := *p
		part.tasks = p.tasks[start:end]
		parts, start, size = append(parts, &part), end, 0
		clear(counted)
	}
	for i, task := range p.tasks {
		if size > 0 && size+task.File.FileSizeBytes() > p.storage.cacheLimit/2 {
			cut(i)
		}
		for _, file := range filesOf(task) {
			if path := file.FilePath(); strings.HasPrefix(path, "s3") && !counted[path] {
				size, counted[path] = size+file.FileSizeBytes(), true
			}
		}
	}
	cut(len(p.tasks))
	return parts
}

// columnFinder finds the columns that a user names.
type columnFinder struct {
	schema        *ice.Schema
	caseSensitive bool
	history       []*ice.Schema
}

// widened reports whether files may hold a field as a narrower type, whose bounds iceberg-go cannot read.
func (f columnFinder) widened(field ice.NestedField) bool {
	return slices.ContainsFunc(f.history, func(s *ice.Schema) bool {
		t, found := s.FindTypeByID(field.ID)
		return found && !t.Equals(field.Type)
	})
}

func (f columnFinder) find(name string) (ice.NestedField, error) {
	field, found := f.schema.FindFieldByName(name)
	if found {
		return field, nil
	}
	if field, found = f.schema.FindFieldByNameCaseInsensitive(name); found && f.caseSensitive {
		return field, fmt.Errorf("there is no column %q, though there is %q: the catalog is case-sensitive", name, field.Name)
	}
	if !found {
		return field, fmt.Errorf("there is no column %q; the columns are %s", name, sqltext.QuoteNames(namesOf(f.schema.Fields())))
	}
	return field, nil
}

func (f columnFinder) topLevel(names []string) (fields []ice.NestedField, err error) {
	if len(names) == 0 {
		return f.schema.Fields(), nil
	}
	for _, name := range names {
		field, err := f.find(name)
		if err != nil {
			return nil, err
		}
		if path := pathTo(f.schema.Fields(), field.ID); len(path) != 1 {
			return nil, fmt.Errorf("%q is part of a column; choose the whole column", name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func namesOf(fields []ice.NestedField) []string {
	return mapped(fields, func(f ice.NestedField) string { return f.Name })
}

// pathTo returns a field after the structs that hold it, or nil if it is absent or within a list or map.
func pathTo(fields []ice.NestedField, id int) []ice.NestedField {
	for _, field := range fields {
		if field.ID == id {
			return []ice.NestedField{field}
		}
		if inner, ok := field.Type.(*ice.StructType); ok {
			if rest := pathTo(inner.FieldList, id); rest != nil {
				return append([]ice.NestedField{field}, rest...)
			}
		}
	}
	return nil
}

func mapped[A, B any](items []A, f func(A) B) []B {
	results := make([]B, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
