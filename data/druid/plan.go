package druid

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"duckflow/data/sqltext"
)

// plan writes the query of one run. It is the scope of filters and metrics, which see the transforms.
type plan struct {
	*Spec
	rows        *rows
	transformed map[string]field
	// flaws are WHEN clauses, and outputs the columns after the time.
	flaws   []string
	outputs []output
}

type output struct {
	name, sql string
	// function is a metric's aggregate, and sqlType its type.
	function, sqlType string
	multi             bool
}

func (p *plan) field(name string) field {
	if f, ok := p.transformed[name]; ok {
		return f
	}
	return p.rows.field(name)
}

func (p *plan) typed(name string) field {
	if f, ok := p.transformed[name]; ok {
		return f
	}
	f := p.rows.typed(name)
	if f.multi {
		f.sql, f.multi = f.single(name, "but an expression takes one"), false
	}
	return f
}

func (p *plan) query(ctx context.Context) (string, error) {
	source := p.rows.field(p.timestamp.column)
	if source == absent && p.timestamp.missing == "" {
		return "", fmt.Errorf("the input has no column %q for the timestampSpec, only %s", p.timestamp.column, sqltext.QuoteNames(p.rows.columns))
	}
	dimensions, err := p.allDimensions(ctx)
	if err != nil {
		return "", err
	}
	t := p.transform(source)
	for _, d := range dimensions {
		p.addDimension(d)
	}
	for _, m := range p.metrics {
		p.addMetric(m)
	}
	keep := "true"
	if p.filter != nil {
		keep = p.filter(p)
	}
	if p.intervals != nil {
		keep += " AND " + p.segment.covers(p.intervals, t)
	}
	rounded := p.Spec.query.floor(t)
	switch {
	case p.Spec.query.all:
		rounded = p.segment.floor(t)
	case !p.segment.all && rounded != t && !p.Spec.query.divides(p.segment):
		rounded = fmt.Sprintf("greatest(%s, %s)", rounded, p.segment.floor(t)) // A week may begin before its month.
	}
	return p.selection(timestampOf(rounded), fmt.Sprintf("%s IS NULL OR %s", t, keep)), nil
}

// transform computes the time and the transforms, and returns the time, which one of them may replace.
func (p *plan) transform(source field) string {
	valid := func(t string) string {
		return fmt.Sprintf("if(%[1]s BETWEEN %[2]d AND %[3]d, %[1]s, NULL)", t, earliest, latest)
	}
	parsed := p.rows.let(checking, valid(p.rows.let(timing, p.rows.millis(p.timestamp, source))))
	p.transformed = map[string]field{timeColumn: {sql: parsed, kind: long}}
	p.flaws = []string{fmt.Sprintf("WHEN %s IS NULL THEN %s", parsed, p.timestamp.complaint(source))}
	results := map[string]field{}
	for _, t := range p.transforms {
		f := t.expression(p)
		results[t.name] = field{sql: p.rows.let(transforming, "("+f.sql+")"), kind: f.kind}
	}
	maps.Copy(p.transformed, results)
	f, replaced := results[timeColumn]
	if !replaced {
		return parsed
	}
	t := p.rows.let(converting, fmt.Sprintf("if(%s IS NULL, NULL, %s)", parsed, valid(f.long())))
	p.flaws = append(p.flaws, fmt.Sprintf("WHEN %s IS NULL THEN %s", t, f.complaint(timeColumn, "which is not the milliseconds that its transform must give")))
	return t
}

// allDimensions adds those that are discovered, and learns the types that the run depends on.
func (p *plan) allDimensions(ctx context.Context) (all []dimension, err error) {
	var found []string
	if p.discover != "" {
		if found, err = p.rows.discover(ctx); err != nil {
			return nil, err
		}
	}
	taken := append([]string{"", timeColumn, p.timestamp.column}, p.excluded...)
	for _, m := range p.metrics {
		taken = append(taken, m.name, m.field)
	}
	all, typed := slices.Clone(p.dimensions), slices.Clone(p.Spec.typed)
	for _, d := range all {
		if taken = append(taken, d.name); d.kind == "auto" {
			typed = append(typed, d.name)
		}
	}
	for _, name := range found {
		if sqltext.IndexName(taken, name) < 0 {
			all, taken, typed = append(all, dimension{name, p.discover, "sorted_array"}), append(taken, name), append(typed, name)
		}
	}
	if err := p.rows.probe(ctx, slices.DeleteFunc(typed, func(name string) bool { return name == timeColumn })); err != nil {
		return nil, err
	}
	// Druid does not take an object for a string.
	flat := slices.DeleteFunc(all[len(p.dimensions):], func(d dimension) bool { return d.kind == "string" && p.rows.probed[d.name].objects })
	return all[:len(p.dimensions)+len(flat)], nil
}

func (p *plan) addDimension(d dimension) {
	f := p.field(d.name)
	if _, transformed := p.transformed[d.name]; d.kind == "auto" {
		if !transformed {
			f = p.rows.typed(d.name)
		}
		d.kind = map[kind]string{null: "string", text: "string", long: "long", double: "double", nested: "json"}[f.kind]
	}
	out := output{name: d.name, sql: f.as(d.kind)}
	switch {
	case d.kind == "string" && f.multi:
		arrange := map[string]string{"array": "%s", "sorted_array": "list_sort(%s)", "sorted_set": "list_sort(list_distinct(%s))"}[d.handling]
		values := fmt.Sprintf(arrange, fmt.Sprintf("string_split(%s, %s)", f.sql, separator))
		out.sql, out.multi = fmt.Sprintf("CASE WHEN contains(%[1]s, %[2]s) THEN array_to_string(%[3]s, %[2]s) ELSE %[1]s END", f.sql, separator, values), true
	case d.kind != "string" && d.kind != "json":
		out.sql = p.number(d.name, f, d.kind)
	}
	p.outputs = append(p.outputs, out)
}

// number converts a field, and makes a value that is no number a flaw of its row.
func (p *plan) number(name string, f field, druidType string) string {
	converted := f.as(druidType)
	if f.kind == text && druidType == "long" {
		converted = p.rows.quickly(f.sql, plainLong, converted)
	}
	converted = p.rows.let(converting, converted)
	p.flaws = append(p.flaws, f.flaw(name, converted, "a "+druidType))
	return converted
}

func (p *plan) addMetric(m metric) {
	out := output{name: m.name, sql: "1", function: m.function, sqlType: sqlTypes[m.kind]}
	otherwise := "NULL"
	switch {
	case m.function == "count":
		out.function, otherwise = "sum", "0"
	case m.expression != nil:
		out.sql = p.number(m.name, m.expression(p), m.kind)
	default:
		out.sql = p.number(m.field, p.field(m.field), m.kind)
	}
	if m.filter != nil {
		out.sql = fmt.Sprintf("if(%s, %s, %s)", m.filter(p), out.sql, otherwise)
	}
	p.outputs = append(p.outputs, out)
}

func (p *plan) selection(time, where string) string {
	flaw := "CASE " + strings.Join(p.flaws, " ") + " END"
	// A row that is filtered out has no flaw.
	from := fmt.Sprintf("(SELECT *, %s AS %s FROM %s WHERE %s)", flaw, firstFlaw, p.rows.relation(), where)
	own := []output{
		{name: strings.Trim(inputCount, `"`), sql: "1", function: "sum", sqlType: "BIGINT"},
		{name: strings.Trim(flawCount, `"`), sql: "(" + firstFlaw + " IS NOT NULL)::INTEGER", function: "sum", sqlType: "BIGINT"},
		{name: strings.Trim(firstFlaw, `"`), sql: firstFlaw, function: "min", sqlType: "VARCHAR"},
	}
	if p.maxFlawed == 0 {
		own = own[:1]
		own[0].sql = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN error(%[1]s || %s) ELSE 1 END", firstFlaw, sqltext.Quote("; tuningConfig.maxParseExceptions allows such rows"))
	}
	items, grouping := []string{time + " AS " + timeColumn}, ""
	for _, out := range append(own, p.outputs...) {
		if out.function != "" && p.rollup {
			out.sql, grouping = out.function+"("+out.sql+")", " GROUP BY ALL"
		}
		if out.function != "" {
			out.sql = cast(out.sql, out.sqlType)
		}
		items = append(items, out.sql+" AS "+sqltext.QuoteName(out.name))
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from + grouping
}
