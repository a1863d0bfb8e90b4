package vtable

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/parquet"
	"duckflow/data/sqltext"
)

// file is one state of a Parquet file.
type file struct {
	path string
	// id changes with the contents, even if size and modification time are put back.
	id      string
	changed time.Time
	*footer
}

// footer is what a file says of itself.
type footer struct {
	groupRows []int64
	schema    string
	int96     []string
}

func statFile(path string) (file, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return file{}, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	id := digest(fmt.Sprint(path, stat.Ino, stat.Size, stat.Mtim, stat.Ctim))
	return file{path: path, id: id, changed: time.Unix(stat.Ctim.Unix())}, nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// group is a row group. Its rows are counted across all the table's files.
type group struct {
	file, inFile int
	first, rows  int64
}

// layout is a table's files as they were at one moment. It never changes.
type layout struct {
	source string
	// patterns are the source in DuckDB's terms.
	patterns []string
	files    []file
	// offsets has the number of rows before each file.
	offsets []int64
	groups  []group
	rows    int64
	// uniform is true if any of the files, read alone, gives the table's columns and types.
	uniform bool
	// drifted is true if the files' schemas differ.
	drifted bool
	columns []string
	// projection shows the files' columns as the table's, and shape is a digest of all that the view depends on.
	projection, shape string
}

// layoutOf looks at a source's files, and reads the footers of those that are new.
func (e *Extension) layoutOf(ctx context.Context, session *database.Session, source string) (*layout, error) {
	paths, err := files.Glob(ctx, session, source)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", source)
	}
	l := &layout{source: source, files: make([]file, len(paths))}
	for i, path := range paths {
		if l.files[i], err = statFile(path); err != nil {
			return nil, err
		}
	}
	old, found := e.layouts.get(source)
	if !found {
		old = &layout{}
	}
	if slices.EqualFunc(old.files, l.files, func(a, b file) bool { return a.id == b.id }) {
		return old, nil
	}
	if err := l.readFooters(ctx, session, old.files); err != nil {
		return nil, err
	}
	l.index()
	if err := l.expand(ctx, session); err != nil {
		return nil, err
	}
	if err := l.describe(ctx, session); err != nil {
		return nil, err
	}
	e.layouts.put(source, l, len(l.files)+len(l.groups))
	return l, nil
}

func (l *layout) readFooters(ctx context.Context, session *database.Session, known []file) error {
	byID, unread := map[string]*footer{}, map[string]*footer{}
	for _, f := range known {
		byID[f.id] = f.footer
	}
	var paths []string
	var newest time.Time
	for i, f := range l.files {
		if l.files[i].footer = byID[f.id]; l.files[i].footer == nil {
			l.files[i].footer = &footer{}
			unread[f.path], paths = l.files[i].footer, append(paths, f.path)
			if f.changed.After(newest) {
				newest = f.changed
			}
		}
	}
	if paths == nil {
		return nil
	}
	// File times move in ticks, so a second change within one would not show.
	const tick = 10 * time.Millisecond
	time.Sleep(min(tick-time.Since(newest), tick))
	groups, err := session.Direct(ctx, fmt.Sprintf(
		"SELECT file_name, row_group_num_rows FROM parquet_metadata(%s) WHERE column_id = 0 ORDER BY row_group_id", parquet.List(paths)))
	if err != nil {
		return err
	}
	for row := range groups.All() {
		f := unread[row.Cell(0).Text]
		f.groupRows = append(f.groupRows, row.Cell(1).Int)
	}
	schemas, err := session.Direct(ctx, fmt.Sprintf(`SELECT file_name, list(name ORDER BY column_id), list(type ORDER BY column_id),
		list(coalesce(num_children, 0) ORDER BY column_id),
		md5(list((name, type, duckdb_type, repetition_type = 'REPEATED', num_children, converted_type) ORDER BY column_id)::VARCHAR)
		FROM parquet_schema(%s) WHERE column_id > 0 GROUP BY file_name`, parquet.List(paths)))
	if err != nil {
		return err
	}
	for row := range schemas.All() {
		f, names, types, children := unread[row.Cell(0).Text], row.Cell(1).Items, row.Cell(2).Items, row.Cell(3).Items
		f.schema = row.Cell(4).Text
		for i, nested := 0, int64(0); i < len(names); i++ {
			if nested == 0 && types[i].Text == "INT96" {
				f.int96 = append(f.int96, names[i].Text)
			}
			nested = max(nested-1, 0) + children[i].Int
		}
	}
	return nil
}

func (l *layout) index() {
	l.uniform = true
	for i, f := range l.files {
		// A folder named key=value adds a column, whose type depends on all the paths.
		l.uniform = l.uniform && f.schema == l.files[0].schema && (len(l.files) == 1 || !strings.Contains(f.path, "="))
		l.drifted = l.drifted || f.schema != l.files[0].schema
		l.offsets = append(l.offsets, l.rows)
		for inFile, rows := range f.groupRows {
			l.groups = append(l.groups, group{i, inFile, l.rows, rows})
			l.rows += rows
		}
	}
}

// expand keeps the patterns that have a match, since DuckDB fails on one that has none.
func (l *layout) expand(ctx context.Context, session *database.Session) error {
	if l.files[0].path == l.source {
		l.patterns = []string{files.Literal(l.source)}
		return nil
	}
	expanded, err := files.ExpandBraces(l.source)
	if l.patterns = expanded; len(expanded) > 1 {
		l.patterns = slices.DeleteFunc(expanded, func(pattern string) bool {
			paths, _ := files.Glob(ctx, session, pattern)
			return paths == nil
		})
	}
	return err
}

func (l *layout) describe(ctx context.Context, session *database.Session) error {
	typical := l.files
	if l.uniform {
		typical = typical[:1]
	}
	described, err := session.Direct(ctx, "DESCRIBE FROM "+l.reader(typical))
	if err != nil {
		return err
	}
	var shown []string
	shape := ""
	for row := range described.All() {
		name, kind := row.Cell(0).Text, row.Cell(1).Text
		quoted := sqltext.QuoteName(name)
		l.columns, shape = append(l.columns, name), shape+quoted+kind
		switch {
		case kind == "BOOLEAN":
			shown = append(shown, fmt.Sprintf("%s::TINYINT AS %[1]s", quoted))
		case kind == "TIMESTAMP" && slices.ContainsFunc(typical, func(f file) bool { return sqltext.IndexName(f.int96, name) >= 0 }):
			shown = append(shown, fmt.Sprintf("epoch_ms(%s) AS %[1]s", quoted))
		}
	}
	if l.projection = "*"; shown != nil {
		l.projection = "* REPLACE (" + strings.Join(shown, ", ") + ")"
	}
	l.shape = digest(fmt.Sprint(shape, l.projection, l.patterns))
	return nil
}

func (l *layout) has(column string) bool { return sqltext.IndexName(l.columns, column) >= 0 }

// numbered reports whether DuckDB's row numbers can be reached, which a column of the same name prevents.
func (l *layout) numbered() bool { return !l.has("file_row_number") && !l.has("file_index") }

func (l *layout) holds(path string) bool {
	path = files.Canonical(path)
	return slices.ContainsFunc(l.files, func(f file) bool { return files.Canonical(f.path) == path })
}

// check fails if a file is no longer as it was.
func (l *layout) check() error {
	for _, f := range l.files {
		if now, _ := statFile(f.path); now.id != f.id {
			return fmt.Errorf("%s changed while it was read: run the statement again", f.path)
		}
	}
	return nil
}
