package duckdb

import (
	"context"
	"errors"
	"fmt"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
	"duckflow/data/value"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// PreviewRows is how many rows a preview reads.
const PreviewRows = 20

// Previewed is the start of what a node would read.
type Previewed struct {
	Rows *database.Result
	// Returned is what a func node's proc made of Rows; it is nil for other nodes.
	Returned []Returned
	// Failure is why proc stopped early.
	Failure error
	// Note says what the preview left out.
	Note string
}

// Returned is an object, with Names and Values, or else SQL.
type Returned struct {
	// Row counts from 1.
	Row    int
	Names  []string
	Values []value.Value
	SQL    string
}

// previewer stands in for a node. Its host belongs to an engine of the preview's own.
type previewer struct {
	ctx     context.Context
	host    node.Host
	session *database.Session
	msg     *message.Object
}

// Preview does the reading of the node that h describes for a message given as
// JSON, and none of its writing. Call it off h's loop, and close the session afterwards.
func Preview(ctx context.Context, h node.Host, session *database.Session, sample string) (*Previewed, error) {
	p := &previewer{ctx: ctx, host: h, session: session}
	err := p.onLoop(func() error {
		parsed, err := h.Realm().ParseExactJSON(sample)
		if p.msg, _ = message.AsObject(parsed); err != nil || p.msg == nil {
			return errors.Join(errors.New(`the sample message must be a JSON object, such as {"params": [1]}`), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	switch kind := h.Info().Type; kind {
	case "duckdb-sql":
		return p.sql()
	case "duckdb import":
		return p.files()
	case "duckdb export":
		return p.table()
	case "duckdb func":
		return p.proc()
	default:
		return nil, fmt.Errorf("a %s node has no preview", kind)
	}
}

// await runs begin on the loop, and waits until it has called done.
func (p *previewer) await(begin func(done func(error))) error {
	finished := make(chan error, 1)
	if !p.host.Post(func() { begin(func(err error) { finished <- err }) }) {
		return node.ErrStopped
	}
	select {
	case err := <-finished:
		return err
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

func (p *previewer) onLoop(f func() error) error {
	return p.await(func(done func(error)) { done(f()) })
}

var errEnoughRows = errors.New("enough rows are read")

// read runs the last query in a script, or the query within the last statement that has one.
func (p *previewer) read(script string, params *sqltext.Params) (*Previewed, error) {
	shown, query := &Previewed{Rows: &database.Result{}}, ""
	statements := sqltext.Split(script)
	for i := len(statements) - 1; i >= 0 && query == ""; i-- {
		query = sqltext.QueryWithin(statements[i])
	}
	if query == "" {
		return nil, errors.New("there is no query to preview: a preview changes nothing, so it runs only a SELECT")
	}
	if len(statements) > 1 || query != statements[0] {
		shown.Note = "Only the last query was run."
	}
	if !sqltext.HasPlaceholder(query) {
		params = nil
	}
	// Even a SELECT can write, with nextval().
	if err := p.session.Exec(p.ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	rows := shown.Rows
	header, err := p.session.Stream(p.ctx, query, params, func(page *database.Page) error {
		start := *page
		start.Rows = min(page.Rows, PreviewRows-rows.Rows)
		rows.Header, rows.Pages, rows.Rows = page.Header, append(rows.Pages, &start), rows.Rows+start.Rows
		if rows.Rows == PreviewRows {
			return errEnoughRows
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnoughRows) {
		return nil, withNote(err, shown.Note)
	}
	if rows.Header == nil {
		rows.Header = header
	}
	return shown, nil
}

func withNote(err error, note string) error {
	if err == nil || note == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, note)
}

func (p *previewer) sql() (*Previewed, error) {
	var settings struct {
		Mode string `json:"sqlquery"`
		SQL  string `json:"sql"`
	}
	var params *sqltext.Params
	err := p.onLoop(func() (err error) {
		if err = p.host.Decode(&settings); err == nil && sqlModes[settings.Mode].fromMessage {
			settings.SQL, err = sqlIn(p.msg, "sql")
		}
		if names := newScript(settings.SQL).placeholders; err == nil && names != nil {
			params, err = cells.Params(p.host.Realm(), message.Get(p.msg, "params"), names)
		}
		return withNote(err, needsSample)
	})
	if err != nil {
		return nil, err
	}
	return p.read(settings.SQL, params)
}

const needsSample = "A preview gets only the sample message."

func (p *previewer) files() (*Previewed, error) {
	var settings struct {
		Mode     string `json:"duckdbimport"`
		File     string `json:"duckdbimportfile"`
		FileType string `json:"duckdbimportfileType"`
		files.ReadOptions
	}
	source := files.Source{Preview: PreviewRows}
	err := p.onLoop(func() (err error) {
		if err := p.host.Decode(&settings); err != nil {
			return err
		}
		file, fileErr := NewSetting(p.host, settings.FileType, settings.File, "filename")
		source.Format, err = formatOf("import", settings.Mode)
		if err = errors.Join(err, fileErr, settings.Check()); err != nil {
			return err
		}
		source.Options = settings.ReadOptions
		source.Paths, err = file.Texts(p.msg)
		return withNote(err, needsSample)
	})
	if err != nil {
		return nil, err
	}
	relation, err := source.Relation(p.ctx, p.session)
	if err != nil {
		return nil, err
	}
	defer relation.Close()
	return p.read(relation.SQL, nil)
}

func (p *previewer) table() (*Previewed, error) {
	var settings struct {
		Table     string `json:"exporttablename"`
		TableType string `json:"exporttablenameType"`
	}
	var name sqltext.Name
	err := p.onLoop(func() error {
		if err := p.host.Decode(&settings); err != nil {
			return err
		}
		table, err := NewSetting(p.host, settings.TableType, settings.Table, "table")
		if err == nil {
			name, err = table.Table(p.msg)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p.read("FROM "+name.String(), nil)
}
