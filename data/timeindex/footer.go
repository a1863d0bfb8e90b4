package timeindex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"duckflow/data/files"
	"duckflow/data/s3cache"
	"duckflow/data/scratch"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
	"duckflow/data/value"
)

// replacesKey is the Parquet metadata in which a compacted file names the files beside it whose rows it has.
const replacesKey = "duckflow.replaces"

const (
	nanosecondsType = "BIGINT"
	instantType     = "TIMESTAMPTZ"
	preciseType     = "TIMESTAMP_NS"
)

func isInteger(timeType string) bool { return timeType == nanosecondsType || timeType == "UBIGINT" }

func isTimeType(t string) bool {
	return isInteger(t) || t == "DATE" || strings.HasPrefix(t, "TIMESTAMP")
}

// footer is what a Parquet file says of itself.
type footer struct {
	times    interval
	columns  []column
	replaces []string
	err      error // why it cannot be read
}

// unfit says why a file cannot be indexed, or is nil.
func (f *footer) unfit() error {
	switch types := typesOf(f.columns, scope.TimeColumn); {
	case f.err != nil:
		return f.err
	case types == nil:
		return errors.New("it has no column named time")
	case !isTimeType(types[0]):
		return fmt.Errorf("its time is %s, not a timestamp or BIGINT nanoseconds", types[0])
	}
	return nil
}

// readFooters returns one for each of paths.
func (j *job) readFooters(ctx context.Context, paths []string) (map[string]*footer, error) {
	footers := make(map[string]*footer, len(paths))
	for some := range slices.Chunk(paths, 256) {
		if err := j.readSomeFooters(ctx, some, footers); err != nil {
			return nil, err
		}
	}
	return footers, nil
}

func (j *job) readSomeFooters(ctx context.Context, paths []string, into map[string]*footer) (err error) {
	var dir string
	if slices.ContainsFunc(paths, s3cache.IsURL) {
		var remove func()
		if dir, remove, err = scratch.Dir(""); err != nil {
			return err
		}
		defer remove()
	}
	var downloads errgroup.Group
	downloads.SetLimit(8)
	local := slices.Clone(paths)
	for i, path := range paths {
		if s3cache.IsURL(path) {
			local[i] = filepath.Join(dir, strconv.Itoa(i)+".parquet")
			downloads.Go(func() error { return j.fetchFooter(ctx, path, local[i]) })
		}
	}
	if err := downloads.Wait(); err != nil {
		return err
	}
	j.readHalves(ctx, paths, local, into)
	return ctx.Err()
}

// readHalves halves a list that fails until the files at fault are alone.
func (j *job) readHalves(ctx context.Context, paths, local []string, into map[string]*footer) {
	switch err := j.readLocalFooters(ctx, paths, local, into); {
	case err == nil || ctx.Err() != nil:
	case len(paths) == 1:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		into[paths[0]] = &footer{err: errors.New(strings.ReplaceAll(cause, local[0], paths[0]))}
	default:
		half := len(paths) / 2
		j.readHalves(ctx, paths[:half], local[:half], into)
		j.readHalves(ctx, paths[half:], local[half:], into)
	}
}

// footerQuery gives, for each file, what tells its schema from others, and its statistics of time by row group.
// Those of INT96 have no order.
const footerQuery = `
SELECT file_name, s.shape, m.bounds, kv.replaces
FROM (SELECT file_name, md5(list([name, type, converted_type, logical_type, repetition_type, num_children::VARCHAR, scale::VARCHAR, precision::VARCHAR] ORDER BY column_id)::VARCHAR) AS shape
	FROM parquet_schema(%[1]s) GROUP BY ALL) s
LEFT JOIN (SELECT file_name, list(coalesce(stats_min_value, stats_min)) || list(coalesce(stats_max_value, stats_max)) AS bounds FROM parquet_metadata(%[1]s)
	WHERE lower(path_in_schema) = 'time' AND type <> 'INT96' AND stats_null_count IS DISTINCT FROM num_values GROUP BY ALL) m USING (file_name)
LEFT JOIN (SELECT file_name, decode(value) AS replaces FROM parquet_kv_metadata(%[1]s) WHERE key = '` + replacesKey + `') kv USING (file_name)`

func (j *job) readLocalFooters(ctx context.Context, paths, local []string, into map[string]*footer) error {
	result, err := j.session.Direct(ctx, fmt.Sprintf(footerQuery, fileList(local)))
	if err != nil {
		return err
	}
	if result.Rows != len(paths) {
		return errors.New("it is not one file")
	}
	shapes := map[string][]column{}
	for row := range result.All() {
		name, shape := row.Cell(0).Text, row.Cell(1).Text
		at := slices.Index(local, name)
		if len(paths) == 1 {
			at = 0
		} else if at < 0 {
			return errors.New("DuckDB spells its name differently")
		}
		if shapes[shape] == nil {
			if shapes[shape], err = j.describe(ctx, name); err != nil {
				return err
			}
		}
		f := &footer{times: always, columns: withPathColumns(shapes[shape], paths[at])}
		if replaces := row.Cell(3); replaces.Kind != value.Null {
			if err := json.Unmarshal([]byte(replaces.Text), &f.replaces); err != nil {
				return fmt.Errorf("its %s: %w", replacesKey, err)
			}
		}
		if into[paths[at]] = f; f.unfit() != nil {
			continue
		}
		if f.times = timesOf(row.Cell(2)); f.times == always && !files.IsRemote(paths[at]) {
			scanned, err := j.session.Direct(ctx, `SELECT [min("time"), max("time")]::VARCHAR[] FROM `+reading([]string{name}))
			if err != nil {
				return err
			}
			f.times = timesOf(scanned.First())
		}
	}
	return nil
}

func (j *job) describe(ctx context.Context, path string) (columns []column, err error) {
	result, err := j.session.Direct(ctx, "DESCRIBE FROM "+reading([]string{path}))
	if err != nil {
		return nil, err
	}
	for row := range result.All() {
		columns = append(columns, column{Name: row.Cell(0).Text, Type: row.Cell(1).Text})
		if last := &columns[len(columns)-1]; last.Type == "TIMESTAMP WITH TIME ZONE" {
			last.Type = instantType
		}
	}
	return columns, nil
}

// timesOf returns the hull of times as DuckDB prints them in UTC, or all time if one is missing.
func timesOf(printed value.Value) interval {
	if printed.Nested == nil {
		return always
	}
	hull := interval{always.max, always.min}
	for _, item := range printed.Items {
		n, err := strconv.ParseInt(item.Text, 10, 64)
		if err != nil {
			text := strings.TrimSuffix(item.Text, "+00")
			if len(text) == len(time.DateOnly) {
				text += " 00:00:00"
			}
			t, err := time.Parse(time.DateTime, text)
			if err != nil {
				return always
			}
			n = nanoseconds(t)
		}
		hull = hull.hull(interval{n, n})
	}
	return hull
}

func fileList(paths []string) string {
	literals := make([]string, len(paths))
	for i, path := range paths {
		literals[i] = files.Literal(path)
	}
	return sqltext.QuoteList(literals)
}

// reading calls read_parquet by its whole name, or a COPY would take these files, which compaction removes, for its sources.
func reading(paths []string) string { return readingWith(paths, "true") }

// readingWith is given the SQL for true.
func readingWith(paths []string, yes string) string {
	return "system.main.read_parquet(" + fileList(paths) + ", union_by_name = " + yes + ", hive_partitioning = false)"
}

// partitionsOf returns the name=value folders of a path, except GigAPI's date and hour, which only repeat the time.
func partitionsOf(path string) (names, values []string) {
	if !strings.Contains(path, "=") {
		return nil, nil
	}
	folders := strings.Split(filepath.ToSlash(path), "/")
	folders = folders[:len(folders)-1]
	if n := len(folders); n > 1 && strings.HasPrefix(folders[n-2], "date=") && strings.HasPrefix(folders[n-1], "hour=") {
		folders = folders[:n-2]
	}
	for _, folder := range folders {
		if name, text, found := strings.Cut(folder, "="); found && name != "" {
			if decoded, err := url.PathUnescape(text); err == nil {
				text = decoded
			}
			names, values = append(names, name), append(values, text)
		}
	}
	return names, values
}

func isNullPartition(text string) bool { return text == "NULL" || text == "__HIVE_DEFAULT_PARTITION__" }

func withPathColumns(columns []column, path string) []column {
	names, values := partitionsOf(path)
	for i, name := range names {
		if typesOf(columns, name) != nil || isNullPartition(values[i]) {
			continue
		}
		c := column{Name: name, Type: "VARCHAR", InPath: true}
		if n, err := strconv.ParseInt(values[i], 10, 64); err == nil && strconv.FormatInt(n, 10) == values[i] {
			c.Type = "BIGINT"
		} else if _, err := time.Parse(time.DateOnly, values[i]); err == nil {
			c.Type = "DATE"
		}
		columns = append(slices.Clip(columns), c)
	}
	return columns
}

// adoptForeign moves the files that others indexed among the rest. Their one score could be any of
// their times, so only their own statistics tell which queries need them.
func (j *job) adoptForeign(ctx context.Context, found *listing) error {
	const mostRemembered = 200_000
	footers, versions := map[string]*footer{}, map[string]string{}
	var paths, unread []string
	for path, score := range found.foreign {
		versions[path] = path + "\x00" + score
		if info, err := os.Stat(path); err == nil {
			versions[path] += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
		}
		if footers[path] = recall(j.Extension, j.footers, versions[path]); footers[path] == nil {
			unread = append(unread, path)
		}
		paths = append(paths, path)
	}
	read, err := j.readFooters(ctx, unread)
	if err != nil {
		return err
	}
	for path, f := range read {
		if f.err != nil {
			return fmt.Errorf("the index lists %s, which cannot be read: %w", path, f.err)
		}
		footers[path] = f
		remember(j.Extension, j.footers, mostRemembered, versions[path], f)
	}
	slices.Sort(paths)
	var previous []column
	for _, path := range paths {
		f := footers[path]
		if found.files = append(found.files, file{path, f.times}); !slices.Equal(f.columns, previous) {
			found.columns, previous = withColumns(found.columns, f.columns), f.columns
		}
	}
	return nil
}
