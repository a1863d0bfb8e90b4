package workbench

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/report"
	"duckflow/data/value"
)

const (
	pageRows = 100
	// cellBytes is the most of a cell that is shown; a download has all of it.
	cellBytes = 1000
)

// grid is rows as text, so that no digit is lost on the way to a browser.
type grid struct {
	Columns []column `json:"columns"`
	// Rows has nil for NULL.
	Rows [][]*string `json:"rows"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Kind kind   `json:"kind"`
}

// kind is what a column can be in a chart.
type kind string

const (
	numeric  kind = "number"
	temporal kind = "time"
	textual  kind = "text"
)

func kindOf(t *database.Type) kind {
	switch {
	case t.IsNumber():
		return numeric
	case t.IsInstant():
		return temporal
	}
	return textual
}

// gridOf shows at most a page of rows, after skipping some.
func gridOf(rows *database.Result, skip int) grid {
	g := grid{Columns: []column{}, Rows: [][]*string{}}
	for i, name := range rows.Names {
		g.Columns = append(g.Columns, column{name, rows.Types[i].String(), kindOf(rows.Types[i])})
	}
	for row := range rows.All() {
		if skip--; skip >= 0 {
			continue
		}
		cells := make([]*string, len(rows.Names))
		for i := range cells {
			cells[i] = cell(row.Cell(i), report.Text(row.Page, row.At, i))
		}
		if g.Rows = append(g.Rows, cells); len(g.Rows) == pageRows {
			break
		}
	}
	return g
}

func cell(v value.Value, text string) *string {
	switch {
	case v.Kind == value.Null:
		return nil
	case v.Kind == value.Time:
		text = strings.NewReplacer("T", " ", ".000Z", "", "Z", "").Replace(text)
	case len(text) > cellBytes:
		text = strings.ToValidUTF8(text[:cellBytes], "") + "…"
	}
	return &text
}

type page struct {
	grid
	Offset int `json:"offset"`
	// Total is nil until the rows have been counted.
	Total *int `json:"total"`
	// IsQuery says that the rows can be charted and downloaded.
	IsQuery      bool  `json:"isQuery"`
	Milliseconds int64 `json:"milliseconds"`
}

func (r *result) page(ctx context.Context, offset int) (page, error) {
	if r.held != nil {
		return page{grid: gridOf(r.held, offset), Offset: offset, Total: r.total}, nil
	}
	rows, err := r.from(ctx, offset)
	if err != nil {
		return page{}, err
	}
	return page{grid: gridOf(rows, 0), Offset: offset, Total: r.total, IsQuery: true}, nil
}

func countOfRows(ctx context.Context, c *console, _ http.ResponseWriter, _ *http.Request) (any, error) {
	err := c.result.count(ctx)
	return map[string]*int{"total": c.result.total}, err
}

func pageOfRows(ctx context.Context, c *console, _ http.ResponseWriter, r *http.Request) (any, error) {
	offset, err := strconv.Atoi(r.FormValue("offset"))
	if err != nil || offset < 0 {
		return nil, fmt.Errorf("offset is %q, not a number of rows", r.FormValue("offset"))
	}
	return c.result.page(ctx, offset)
}
