package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/report"
	"duckflow/data/value"
)

const (
	maxSeries = 8
	maxBars   = 100
)

// chart has, for each x, a value or nil in every series.
type chart struct {
	// XName is "" if x is the row's number.
	XName  string    `json:"xName"`
	IsTime bool      `json:"isTime"`
	X      []float64 `json:"x"`
	// Labels name the bars.
	Labels []string `json:"labels,omitempty"`
	Series []series `json:"series"`
	// Note says what was left out.
	Note string `json:"note"`
}

type series struct {
	Label  string     `json:"label"`
	Values []*float64 `json:"values"`
}

// axes are positions of columns; x and by are -1 if there is none.
type axes struct {
	x, by int
	ys    []int
}

// chooseAxes takes the first time for x, or else for bars the first text, or else the first of several numbers.
func chooseAxes(header *database.Header, bars bool) (axes, error) {
	first := func(wanted kind) int {
		return slices.IndexFunc(header.Types, func(t *database.Type) bool { return kindOf(t) == wanted })
	}
	a := axes{x: first(temporal), by: first(textual)}
	for i, t := range header.Types {
		if kindOf(t) == numeric {
			a.ys = append(a.ys, i)
		}
	}
	switch {
	case a.ys == nil:
		return a, errors.New("a chart needs a column of numbers")
	case a.x < 0 && bars && a.by >= 0:
		a.x, a.by = a.by, -1
	case a.x < 0 && len(a.ys) > 1:
		a.x, a.ys = a.ys[0], a.ys[1:]
	}
	return a, nil
}

func chartOfRows(ctx context.Context, c *console, _ http.ResponseWriter, r *http.Request) (any, error) {
	style := r.FormValue("style")
	if style != "line" && style != "bar" {
		return nil, fmt.Errorf("style is %q, not line or bar", style)
	}
	if c.result.header == nil {
		return nil, errNoQuery
	}
	a, err := chooseAxes(c.result.header, style == "bar")
	if err != nil {
		return nil, err
	}
	drawn := &chart{X: []float64{}, Series: []series{}}
	if a.x >= 0 {
		drawn.XName = c.result.header.Names[a.x]
	}
	if len(a.ys) > maxSeries {
		a.ys, drawn.Note = a.ys[:maxSeries], fmt.Sprintf("Only %d columns of numbers are drawn. ", maxSeries)
	}
	if style == "bar" {
		return drawn, drawn.bars(ctx, c.result, a)
	}
	return drawn, c.result.all(ctx, func(all string) error { return drawn.lines(ctx, c.result, all, a) })
}

// bars draws a row as a bar in each series.
func (c *chart) bars(ctx context.Context, from *result, a axes) error {
	if _, err := from.from(ctx, 0); err != nil { // moves the window to the start
		return err
	}
	selected := []string{"*"}
	for _, y := range a.ys {
		selected = append(selected, fmt.Sprintf("#%d::DOUBLE", y+1))
		c.Series = append(c.Series, series{from.header.Names[y], []*float64{}})
	}
	rows, err := from.session.Direct(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(selected, ", "), window, maxBars))
	if err != nil {
		return err
	}
	for row := range rows.All() {
		var label []string
		for _, at := range []int{a.x, a.by} {
			if at >= 0 {
				label = append(label, *cmp.Or(cell(row.Cell(at), report.Text(row.Page, row.At, at)), new("NULL")))
			}
		}
		c.Labels = append(c.Labels, cmp.Or(strings.Join(label, " "), fmt.Sprint(len(c.X)+1)))
		c.X = append(c.X, float64(len(c.X)))
		for i := range c.Series {
			c.Series[i].Values = append(c.Series[i].Values, finite(row.Cell(len(rows.Names)-len(a.ys)+i)))
		}
	}
	if from.kept > maxBars {
		c.Note += fmt.Sprintf("Only the first %d rows are drawn.", maxBars)
	}
	return nil
}

func finite(v value.Value) *float64 {
	if f := v.Float(); v.Kind == value.Float && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return &f
	}
	return nil
}
