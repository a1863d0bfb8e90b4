package workbench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// A line of more than twice this many points keeps the lowest and the highest of each slice of its width.
const lineSlices = 1000

type point struct {
	x, y   float64
	series int
}

// plot reads the points of lines, in two passes over the rows however many lines there are.
type plot struct {
	session *database.Session
	// label, x and ys are expressions.
	label, x  string
	ys        []string
	low, high float64 // of x
}

const noLabel = "''"

// lines draws a line for each column of numbers and, if it has few values, each value of the first text column.
func (c *chart) lines(ctx context.Context, from *result, all string, a axes) error {
	column := func(at int) string { return sqltext.QuoteName(from.header.Names[at]) }
	p := plot{session: from.session, label: noLabel, x: "row_number() OVER ()"}
	if a.x >= 0 {
		p.x, c.IsTime = column(a.x), kindOf(from.header.Types[a.x]) == temporal
	}
	if c.IsTime && from.header.Types[a.x].ID == duck.TypeTimestampTZ {
		p.x = "epoch_us(" + p.x + ") / 1e6" // epoch would consult the calendar.
	} else if c.IsTime {
		p.x = "epoch(" + p.x + ")"
	}
	if a.by >= 0 {
		p.label = column(a.by)
	}
	for _, y := range a.ys {
		p.ys = append(p.ys, column(y))
	}
	// The window shows cheaply when a text has too many values.
	err := p.survey(ctx, window)
	if err == nil && !from.isWhole() {
		err = p.survey(ctx, all)
	}
	if err != nil {
		return err
	}
	thin := !from.isWhole() || from.kept > 2*lineSlices
	if thin {
		c.Note += fmt.Sprintf("Each line keeps its lowest and highest point in each of %d slices.", lineSlices)
	}
	rows, err := p.session.Direct(ctx, p.query(all, thin))
	if err != nil {
		return err
	}
	var points []point
	for i, y := range a.ys {
		lines := linesOf(rows, i, len(a.ys))
		for _, label := range slices.Sorted(maps.Keys(lines)) {
			for _, at := range lines[label] {
				points = append(points, point{at.x, at.y, len(c.Series)})
			}
			if len(a.ys) > 1 || label == "" {
				label = strings.TrimSpace(label + " " + from.header.Names[y])
			}
			c.Series = append(c.Series, series{Label: label})
		}
	}
	c.align(points)
	return nil
}

// points selects label, x, y0, y1 and so on, with NULL for a y that cannot be drawn.
func (p *plot) points(from string) string {
	selected := []string{p.label + " AS label", "(" + p.x + ")::DOUBLE AS x"}
	for i, y := range p.ys {
		selected = append(selected, fmt.Sprintf("CASE WHEN isfinite(%s::DOUBLE) THEN %[1]s::DOUBLE END AS y%d", y, i))
	}
	return fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(selected, ", "), from)
}

// survey finds the span of x, and gives up a label that has too many values or differs in every row.
func (p *plot) survey(ctx context.Context, from string) error {
	groups, err := p.session.Direct(ctx, fmt.Sprintf(
		"SELECT count(*), min(x), max(x) FROM (SELECT label, CASE WHEN isfinite(x) THEN x END AS x FROM %s) GROUP BY label LIMIT %d", p.points(from), maxSeries+1))
	if err != nil {
		return err
	}
	repeats := false
	p.low, p.high = math.MaxFloat64, -math.MaxFloat64
	for group := range groups.All() {
		if repeats = repeats || group.Cell(0).Int > 1; finite(group.Cell(1)) != nil {
			p.low, p.high = min(p.low, group.Cell(1).Float()), max(p.high, group.Cell(2).Float())
		}
	}
	if p.label != noLabel && (groups.Rows*len(p.ys) > maxSeries || !repeats) {
		p.label = noLabel
		return p.survey(ctx, from)
	}
	return nil
}

// query selects a label and then, for each of ys in turn, as many pairs of x and y.
func (p *plot) query(from string, thin bool) string {
	pairs, grouping := "x, y%[1]d", ""
	if thin {
		pairs = "arg_min(x, y%[1]d), min(y%[1]d), arg_max(x, y%[1]d), max(y%[1]d)"
		grouping = fmt.Sprintf("GROUP BY label, floor((x - %.17e) * '%e'::DOUBLE)", p.low, lineSlices/cmp.Or(p.high-p.low, 1))
	}
	selected := []string{"coalesce(label::VARCHAR, 'NULL')"}
	for i := range p.ys {
		selected = append(selected, fmt.Sprintf(pairs, i))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE isfinite(x) %s", strings.Join(selected, ", "), p.points(from), grouping)
}

// linesOf takes the points of one of several ys, by label.
func linesOf(rows *database.Result, y, ys int) map[string][]point {
	lines, width := map[string][]point{}, (len(rows.Names)-1)/ys
	for row := range rows.All() {
		var found []point
		for at := 1 + y*width; at <= (y+1)*width; at += 2 {
			if finite(row.Cell(at+1)) != nil {
				found = append(found, point{x: row.Cell(at).Float(), y: row.Cell(at + 1).Float()})
			}
		}
		if label := row.Cell(0).Text; found != nil {
			lines[label] = append(lines[label], slices.Compact(found)...)
		}
	}
	return lines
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
