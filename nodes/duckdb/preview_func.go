package duckdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/runtime/js"
	"duckflow/runtime/message"
)

func (p *previewer) proc() (*Previewed, error) {
	var r *run
	err := p.await(func(done func(error)) {
		var settings struct {
			Code string `json:"duckdbfunc"`
		}
		n := &funcNode{Client: &Client{Host: p.host}, batchSize: PreviewRows, patience: defaultTimeout * time.Second}
		err := p.host.Decode(&settings)
		if err == nil {
			n.script, n.procLine, err = compileFunc(p.host, js.Options{Code: settings.Code, Outputs: 1})
		}
		if err != nil {
			done(err)
			return
		}
		n.script.Run(p.msg, func(_ message.Value, err error) {
			if err == nil {
				r, err = n.newRun(p.msg)
			}
			done(err)
		})
	})
	if err != nil {
		return nil, err
	}
	if r.query == "" {
		return nil, errors.New("the code sets no msg.procQuery, so there are no rows to preview")
	}
	note := ""
	if r.before != "" {
		note = "msg.beforeProc was not run."
	}
	shown, err := p.read(r.query, nil)
	if err != nil {
		return nil, withNote(fmt.Errorf("msg.procQuery: %w", err), note)
	}
	if note != "" {
		shown.Note = note
	}
	return shown, p.transform(r, shown)
}

// transform is the run's own mapper, with nothing behind it to write.
func (p *previewer) transform(r *run, shown *Previewed) error {
	windows, free, filled := make(chan *database.Result, 1), make(chan *slab, PreviewRows), make(chan *slab, PreviewRows)
	windows <- shown.Rows
	close(windows)
	for range PreviewRows {
		free <- &slab{}
	}
	r.newMapper(p.ctx).feed(windows, free, filled)
	close(filled)
	shown.Returned = []Returned{}
	for s := range filled {
		for _, it := range s.items {
			one, values := Returned{Row: it.row, SQL: it.text}, s.values[it.from:it.to]
			if it.fields != nil {
				one.Names, one.Values = it.fields.Names, values
			} else if it.template {
				var err error
				if one.SQL, err = sqltext.Inline(it.text, values); err != nil {
					return err
				}
			}
			shown.Returned = append(shown.Returned, one)
		}
		shown.Failure = s.failure
	}
	return context.Cause(p.ctx)
}
