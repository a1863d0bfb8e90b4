package bulk

import (
	"context"
	"slices"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// prepared is the latest statement with placeholders, parsed.
type prepared struct {
	sql      string
	shape    *sqltext.Shape // nil unless it is one plain INSERT
	literals []value.Value
	names    []string
}

func (w *Writer) prepare(sql string) *prepared {
	if w.prepared.sql == sql {
		return &w.prepared
	}
	w.prepared = prepared{sql: sql}
	shape, literals, rest := w.parser.Parse(sql, nil)
	if shape != nil && rest == "" && shape.Action != sqltext.Update && shape.Action != sqltext.Delete {
		w.prepared.shape, w.prepared.literals = shape, literals
		for _, v := range literals {
			if isParam(v) {
				w.prepared.names = append(w.prepared.names, v.Text)
			}
		}
		slices.Sort(w.prepared.names)
		w.prepared.names = slices.Compact(w.prepared.names)
	}
	return &w.prepared
}

// Bind takes one statement with values for its placeholders.
func (w *Writer) Bind(ctx context.Context, ref int, sql string, params sqltext.Params) error {
	p := w.prepare(sql)
	if p.shape == nil {
		return w.unshaped(ctx, ref, sql, &params)
	}
	if err := params.Check(p.names); err != nil {
		return w.refuse(ctx, ref, err)
	}
	w.scratch = append(w.scratch[:0], p.literals...)
	for i, v := range w.scratch {
		if isParam(v) {
			w.scratch[i], _ = params.Find(v.Text)
		}
	}
	return w.add(ctx, entry{ref: ref}, p.shape, w.scratch)
}

// Fill takes any statements, in which each ? stands for the next value.
func (w *Writer) Fill(ctx context.Context, ref int, script string, values []value.Value) error {
	if p := w.prepare(script); p.shape != nil && len(p.names) == len(values) {
		return w.Bind(ctx, ref, script, sqltext.Params{Values: values})
	}
	text, err := sqltext.Inline(script, values)
	if err != nil {
		return w.refuse(ctx, ref, err)
	}
	return w.Exec(ctx, ref, text)
}
