package vtable

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/parquet"
	"duckflow/data/sqltext"
)

// maxPieces bounds the scans that stand for one table. DuckDB skips row groups
// for one range of row numbers but not for an OR of them, so each range is a
// scan of its own, which reads the footer again.
const maxPieces = 16

// rowsPerChunk is about how many rows can be scanned in the time that a footer takes for one column of one group.
const rowsPerChunk = 100

// selection says which of a layout's groups to read.
type selection []bool

func (l *layout) everything() selection { return slices.Repeat(selection{true}, len(l.groups)) }

// piece is rows from first up to end, counted within the file, of each of some files.
type piece struct {
	files      []int
	first, end int64
}

// pieces covers a selection, and as little else as maxPieces allows.
func (l *layout) pieces(wanted selection) []piece {
	var runs []piece
	whole := piece{first: l.rows}
	for i, g := range l.groups {
		if !wanted[i] {
			continue
		}
		first := g.first - l.offsets[g.file]
		if last := len(runs) - 1; last < 0 || runs[last].files[0] != g.file {
			whole.files = append(whole.files, g.file)
		} else if runs[last].end == first {
			runs, first = runs[:last], runs[last].first
		}
		run := piece{[]int{g.file}, first, g.first - l.offsets[g.file] + g.rows}
		runs, whole.first, whole.end = append(runs, run), min(whole.first, run.first), max(whole.end, run.end)
	}
	if runs != nil && (!l.uniform || len(whole.files) > maxPieces) {
		return []piece{whole}
	}
	var gaps []int // by the run that follows each
	for i := 1; i < len(runs); i++ {
		if runs[i].files[0] == runs[i-1].files[0] {
			gaps = append(gaps, i)
		}
	}
	width := func(gap int) int64 { return runs[gap].first - runs[gap-1].end }
	slices.SortStableFunc(gaps, func(a, b int) int { return cmp.Compare(width(a), width(b)) })
	closed := gaps[:max(len(runs)-maxPieces, 0)]
	slices.Sort(closed)
	var pieces []piece
	for i, run := range runs {
		_, joins := slices.BinarySearch(closed, i)
		footer := int64(rowsPerChunk * len(l.columns) * len(l.files[run.files[0]].groupRows))
		if joins || i > 0 && run.files[0] == runs[i-1].files[0] && width(i) < footer {
			pieces[len(pieces)-1].end = run.end
		} else {
			pieces = append(pieces, run)
		}
	}
	return pieces
}

// share is about how much of the table the pieces read.
func (l *layout) share(pieces []piece) float64 {
	var rows int64
	for _, p := range pieces {
		for _, f := range p.files {
			end := l.rows
			if f+1 < len(l.offsets) {
				end = l.offsets[f+1]
			}
			rows += max(min(p.end, end-l.offsets[f])-p.first, 0)
		}
	}
	return float64(rows) / float64(max(l.rows, 1))
}

// reader calls read_parquet by its whole name, so that no later extension changes the list.
func (l *layout) reader(of []file) string {
	paths := make([]string, len(of))
	for i, f := range of {
		paths[i] = f.path
	}
	return fmt.Sprintf("system.main.read_parquet(%s, union_by_name = %t)", parquet.List(paths), !l.uniform)
}

// scanAll is the query of every row. Unless rowid is "", a last column of that name counts them from 1.
func (l *layout) scanAll(rowid string) string {
	all := make([]int, len(l.files))
	for i := range all {
		all[i] = i
	}
	return l.scanFiles(all, rowid)
}

// filterable readies a scan for the user's clauses.
func (l *layout) filterable(scan string) string {
	if l.drifted {
		return database.Fenced(scan)
	}
	return scan
}

// scan is scanAll for some pieces.
func (l *layout) scan(pieces []piece, rowid string) string {
	if len(pieces) == 0 && l.uniform {
		return l.scanFiles([]int{0}, rowid) + " WHERE false"
	} else if len(pieces) == 0 {
		return l.scanAll(rowid) + " WHERE false"
	}
	scans := make([]string, len(pieces))
	for i, p := range pieces {
		within := fmt.Sprintf(" WHERE file_row_number >= %d AND file_row_number < %d", p.first, p.end)
		if l.uniform {
			scans[i] = l.scanFiles(p.files, rowid) + within
		} else {
			// Every file has a say in the columns' types.
			scans[i] = l.scanAll(rowid) + within + " AND file_index IN (" + joinNumbers(p.files) + ")"
		}
	}
	return strings.Join(scans, " UNION ALL ")
}

func (l *layout) scanFiles(positions []int, rowid string) string {
	chosen, bases := make([]file, len(positions)), make([]int64, len(positions))
	for i, at := range positions {
		chosen[i], bases[i] = l.files[at], l.offsets[at]+1
	}
	columns := l.projection
	switch {
	case rowid == "":
	case !l.numbered():
		columns += ", row_number() OVER () AS " + sqltext.QuoteName(rowid)
	case len(bases) == 1:
		columns += fmt.Sprintf(", file_row_number + %d AS %s", bases[0], sqltext.QuoteName(rowid))
	default:
		columns += fmt.Sprintf(", file_row_number + [%s][file_index::BIGINT + 1] AS %s", joinNumbers(bases), sqltext.QuoteName(rowid))
	}
	return "SELECT " + columns + " FROM " + l.reader(chosen)
}

func joinNumbers[N int | int64](numbers []N) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(int64(n), 10)
	}
	return strings.Join(texts, ", ")
}
