package timeindex

import (
	"context"
	"math"
	"slices"
	"time"

	"duckflow/data/sqltext"
)

// interval is nanoseconds since 1970, with both ends included.
type interval struct{ min, max int64 }

var always = interval{math.MinInt64, math.MaxInt64}

func (a interval) overlaps(b interval) bool { return a.min <= b.max && b.min <= a.max }

func (a interval) hull(b interval) interval { return interval{min(a.min, b.min), max(a.max, b.max)} }

func (a interval) widened(by int64) interval {
	return interval{max(a.min, math.MinInt64+by) - by, min(a.max, math.MaxInt64-by) + by}
}

// nanoseconds gives a time before 1678 or after 2262 the nearest value.
func nanoseconds(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

// file is an entry of an index.
type file struct {
	path  string
	times interval
}

// column is a name and type that some of a table's files have.
type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// InPath marks one that is not in the file, but in a folder's name=value.
	InPath bool `json:"inPath,omitempty"`
}

// withColumns adds those of more that are new.
func withColumns(columns, more []column) []column {
	for _, c := range more {
		if !slices.Contains(columns, c) {
			columns = append(slices.Clip(columns), c)
		}
	}
	return columns
}

func typesOf(columns []column, name string) (types []string) {
	for _, c := range columns {
		if sqltext.Fold(c.Name) == sqltext.Fold(name) && !slices.Contains(types, c.Type) {
			types = append(types, c.Type)
		}
	}
	return types
}

// listing is part of a table's index at one moment.
type listing struct {
	columns []column
	files   []file
	// foreign are all the files that others indexed, whose times are unknown. Each has its score.
	foreign map[string]string
}

// change is applied all at once.
type change struct {
	add     []file
	remove  []string
	columns []column
}

// store holds the indexes. A table is named as schema.table or table.
type store interface {
	// list returns at least the files that overlap times, or nil if the table has no index.
	list(ctx context.Context, table string, times interval) (*listing, error)
	// columns returns nil unless duckflow has indexed the table.
	columns(ctx context.Context, table string) ([]column, error)
	apply(ctx context.Context, table string, c change) error
	drop(ctx context.Context, table string) error
	// read announces a reader, who may use whatever it lists afterwards until it calls done.
	read(ctx context.Context, table string) (done func(), err error)
	readers(ctx context.Context, table string) ([]string, error)
}
