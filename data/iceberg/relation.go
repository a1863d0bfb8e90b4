package iceberg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// Relation returns the plan's rows as a query in parentheses, to follow FROM. It can be run until release is called.
func (p *Plan) Relation(ctx context.Context) (sql string, release func(), err error) {
	r := reader{Plan: p, mapping: p.metadata.NameMapping(), paths: map[string]string{}, layouts: map[string]*layout{}}
	for _, task := range p.tasks {
		for _, file := range filesOf(task) {
			r.paths[file.FilePath()] = ""
		}
	}
	locations := slices.Collect(maps.Keys(r.paths))
	paths, release, err := p.storage.fetch(ctx, locations)
	if err != nil {
		return "", nil, err
	}
	for i, location := range locations {
		r.paths[location] = paths[i]
	}
	if sql, err = r.query(ctx); err != nil {
		release()
		return "", nil, err
	}
	return "(" + sql + ")", release, nil
}

// reader writes the query for a plan.
type reader struct {
	*Plan
	mapping ice.NameMapping
	// paths and layouts are by location.
	paths   map[string]string
	layouts map[string]*layout
}

func (r *reader) query(ctx context.Context) (string, error) {
	// The first branch has no rows, and gives an empty scan its columns.
	branches := []string{"SELECT " + r.selection(&layout{}) + " WHERE false"}
	for _, task := range r.tasks {
		if err := r.inspect(ctx, task); err != nil {
			return "", err
		}
	}
	for _, tasks := range groupBy(r.tasks, func(task table.FileScanTask) string {
		return fmt.Sprint(r.layouts[task.File.FilePath()].key, len(task.DeleteFiles) > 0, len(task.EqualityDeleteFiles) > 0)
	}) {
		branch, err := r.branch(tasks)
		if err != nil {
			return "", err
		}
		branches = append(branches, branch)
	}
	if len(branches) > 1 {
		branches = branches[1:]
	}
	return union(branches), nil
}

// inspect reads the footers of a task's files.
func (r *reader) inspect(ctx context.Context, task table.FileScanTask) error {
	for _, file := range append([]ice.DataFile{task.File}, task.EqualityDeleteFiles...) {
		location := file.FilePath()
		if r.layouts[location] != nil {
			continue
		}
		l, err := readLayout(r.paths[location], r.mapping)
		if err == nil {
			err = l.addPartitionValues(file, r.metadata.PartitionSpecByID(int(file.SpecID())), r.schema)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", location, err)
		}
		r.layouts[location] = l
	}
	return ctx.Err()
}

func (r *reader) selection(l *layout) string {
	return strings.Join(mapped(r.columns, func(column ice.NestedField) string {
		return l.value([]ice.NestedField{column}) + " AS " + sqltext.QuoteName(column.Name)
	}), ", ")
}

// scan reads files that are alike as a table f, whose columns are c0, c1 and so on.
func (r *reader) scan(alike []ice.DataFile) (string, *layout) {
	l := r.layouts[alike[0].FilePath()]
	return r.readParquet(alike) + " f(" + aliases(len(l.columns)) + ")", l
}

func (r *reader) readParquet(list []ice.DataFile) string {
	paths := mapped(list, func(file ice.DataFile) string { return files.Literal(r.paths[file.FilePath()]) })
	return "read_parquet(" + sqltext.QuoteList(paths) + ", hive_partitioning = false)"
}

func (r *reader) branch(tasks []table.FileScanTask) (string, error) {
	from, l := r.scan(mapped(tasks, func(task table.FileScanTask) ice.DataFile { return task.File }))
	equality, err := r.equalityDeletes(tasks, l)
	return fmt.Sprintf("SELECT %s FROM %s%s%s WHERE %s", r.selection(l), from, r.positionDeletes(tasks), equality, r.filter.sql(l)), err
}

func (r *reader) positionDeletes(tasks []table.FileScanTask) string {
	deletes := distinctFiles(tasks, func(task table.FileScanTask) []ice.DataFile { return task.DeleteFiles })
	if len(deletes) == 0 {
		return ""
	}
	locations := mapped(tasks, func(task table.FileScanTask) string { return task.File.FilePath() })
	return fmt.Sprintf(` ANTI JOIN (SELECT (ordinal - 1)::UBIGINT AS file, pos FROM %s JOIN unnest(%s) WITH ORDINALITY u(file_path, ordinal) USING (file_path)) gone`+
		` ON gone.file = f.file_index AND gone.pos = f.file_row_number`, r.readParquet(deletes), sqltext.QuoteList(locations))
}

// equalityDeletes joins once for each set of key columns, however many files there are. A delete file applies to the
// data files of its partition, or of all if it has none, up to the newest that the planner gave it to.
func (r *reader) equalityDeletes(tasks []table.FileScanTask, data *layout) (string, error) {
	newest := map[string]int64{}
	for _, task := range tasks {
		for _, file := range task.EqualityDeleteFiles {
			newest[file.FilePath()] = max(newest[file.FilePath()], sequenceOf(task))
		}
	}
	partitions := map[string]int64{}
	partitionOf := func(file ice.DataFile) int64 {
		key := fmt.Sprintf("%d %#v", file.SpecID(), file.Partition())
		if _, known := partitions[key]; !known {
			partitions[key] = int64(len(partitions))
		}
		return partitions[key]
	}
	global := func(file ice.DataFile) bool {
		return r.metadata.PartitionSpecByID(int(file.SpecID())).IsUnpartitioned()
	}
	deletes := distinctFiles(tasks, func(task table.FileScanTask) []ice.DataFile { return task.EqualityDeleteFiles })
	var joins strings.Builder
	for n, sameKeys := range groupBy(deletes, func(file ice.DataFile) string { return fmt.Sprint(file.EqualityFieldIDs(), global(file)) }) {
		keys, err := r.keyColumns(sameKeys[0])
		if err != nil {
			return "", err
		}
		branches := mapped(groupBy(sameKeys, func(file ice.DataFile) string { return r.layouts[file.FilePath()].key }), func(alike []ice.DataFile) string {
			from, l := r.scan(alike)
			selection := fmt.Sprintf("%s AS newest, %s AS part", perFile(alike, func(file ice.DataFile) int64 { return newest[file.FilePath()] }), perFile(alike, partitionOf))
			for i, key := range keys {
				selection += fmt.Sprintf(", %s AS k%d", l.value(key), i)
			}
			return "SELECT " + selection + " FROM " + from
		})
		fmt.Fprintf(&joins, " ANTI JOIN (%s) e%d ON e%[2]d.newest >= %s", union(branches), n, perFile(tasks, sequenceOf))
		if !global(sameKeys[0]) {
			fmt.Fprintf(&joins, " AND e%d.part = %s", n, perFile(tasks, func(task table.FileScanTask) int64 { return partitionOf(task.File) }))
		}
		for i, key := range keys {
			fmt.Fprintf(&joins, " AND e%d.k%d IS NOT DISTINCT FROM (%s)", n, i, data.value(key))
		}
	}
	return joins.String(), nil
}

// keyColumns finds an equality delete's columns, which may since have been dropped.
func (r *reader) keyColumns(file ice.DataFile) (keys [][]ice.NestedField, err error) {
	schemas := append(r.metadata.Schemas(), r.schema)
	for _, id := range file.EqualityFieldIDs() {
		var key []ice.NestedField
		for i := len(schemas) - 1; i >= 0 && key == nil; i-- {
			key = pathTo(schemas[i].Fields(), id)
		}
		if key == nil {
			return nil, fmt.Errorf("%s deletes by field %d, which no schema of the table has", file.FilePath(), id)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// perFile is a number that depends on which of f's files a row is in.
func perFile[T any](list []T, number func(T) int64) string {
	numbers := mapped(list, func(item T) string { return strconv.FormatInt(number(item), 10) })
	return "([" + strings.Join(numbers, ",") + "]::BIGINT[])[f.file_index::BIGINT + 1]"
}

func distinctFiles(tasks []table.FileScanTask, of func(table.FileScanTask) []ice.DataFile) (distinct []ice.DataFile) {
	seen := map[string]bool{}
	for _, task := range tasks {
		for _, file := range of(task) {
			if !seen[file.FilePath()] {
				seen[file.FilePath()], distinct = true, append(distinct, file)
			}
		}
	}
	return distinct
}

// groupBy keeps the order in which keys first come.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// union nests evenly, to stay within DuckDB's limit on depth.
func union(queries []string) string {
	if len(queries) == 1 {
		return queries[0]
	}
	half := len(queries) / 2
	return "(" + union(queries[:half]) + ") UNION ALL (" + union(queries[half:]) + ")"
}
