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
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

const (
	maxSeries = 8
	maxBars   = 100
	// A line of more than twice this many points keeps the lowest and the highest of each slice of its width.
	lineSlices = 1000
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
	if err := c.result.mustBeQuery(); err != nil {
		return nil, err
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
		return drawn, drawn.bars(ctx, c.visit.Session, c.result, a)
	}
	return drawn, drawn.lines(ctx, c.visit.Session, c.result, a)
}

// bars draws a row as a bar in each series.
func (c *chart) bars(ctx context.Context, session *database.Session, from *result, a axes) error {
	selected := []string{"*"}
	for _, y := range a.ys {
		selected = append(selected, fmt.Sprintf("#%d::DOUBLE", y+1))
		c.Series = append(c.Series, series{from.header.Names[y], []*float64{}})
	}
	rows, err := session.Direct(ctx, fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", strings.Join(selected, ", "), from.query, maxBars))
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
	if from.rows > maxBars {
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

type point struct {
	x, y   float64
	series int
}

// lines draws a line for each column of numbers and, if it has few values, each value of the first text column.
func (c *chart) lines(ctx context.Context, session *database.Session, from *result, a axes) error {
	x, group := "row_number() OVER ()", "''"
	if a.x >= 0 {
		x, c.IsTime = sqltext.QuoteName(c.XName), kindOf(from.header.Types[a.x]) == temporal
	}
	if c.IsTime {
		x = "epoch(" + x + ")"
	}
	if a.by >= 0 {
		text := fmt.Sprintf("coalesce(%s::VARCHAR, 'NULL')", sqltext.QuoteName(from.header.Names[a.by]))
		// Text that differs in every row labels the rows, and does not group them.
		groups, err := session.Direct(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM (%s) LIMIT %d", text, from.query, maxSeries+1))
		if err != nil {
			return err
		}
		if groups.Rows*len(a.ys) <= maxSeries && groups.Rows < from.rows {
			group = text
		}
	}
	thin := from.rows > 2*lineSlices
	if thin {
		c.Note += fmt.Sprintf("Each line keeps its lowest and highest point in each of %d slices.", lineSlices)
	}
	var points []point
	for _, y := range a.ys {
		name := from.header.Names[y]
		rows, err := session.Direct(ctx, pointsQuery(from.query, group, x, sqltext.QuoteName(name), thin))
		if err != nil {
			return err
		}
		latest := len(c.Series) - 1
		for row := range rows.All() {
			label := row.Cell(0).Text
			if len(a.ys) > 1 || label == "" {
				label = strings.TrimSpace(label + " " + name)
			}
			if at := len(c.Series) - 1; at == latest || c.Series[at].Label != label {
				c.Series = append(c.Series, series{Label: label})
			}
			points = append(points, point{row.Cell(1).Float(), row.Cell(2).Float(), len(c.Series) - 1})
		}
	}
	c.align(points)
	return nil
}

// pointsQuery selects a label, x and y, in order of label.
func pointsQuery(from, group, x, y string, thin bool) string {
	points := fmt.Sprintf("WITH points AS NOT MATERIALIZED (FROM (SELECT %s, %s::DOUBLE, %s::DOUBLE FROM (%s)) _(label, x, y) WHERE isfinite(x) AND isfinite(y))", group, x, y, from)
	if !thin {
		return points + " FROM points ORDER BY label"
	}
	return points + fmt.Sprintf(`, span AS (SELECT min(x) AS low, max(x) - min(x) AS width FROM points)
		SELECT DISTINCT label, unnest([arg_min(x, y), arg_max(x, y)]), unnest([min(y), max(y)]) FROM points, span
		GROUP BY label, floor((x - low) / width * %d) ORDER BY label`, lineSlices)
}

// align gives the series one x axis, on which an x repeats only if a series repeats it.
func (c *chart) align(points []point) {
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	for _, p := range points {
		if last := len(c.X) - 1; last < 0 || c.X[last] != p.x || c.Series[p.series].Values[last] != nil {
			c.X = append(c.X, p.x)
			for i := range c.Series {
				c.Series[i].Values = append(c.Series[i].Values, nil)
			}
		}
		c.Series[p.series].Values[len(c.X)-1] = &p.y
	}
}
