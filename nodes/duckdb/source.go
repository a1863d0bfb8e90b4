package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Source is a config node that answers queries in place of the database. Any
// goroutine may use it, and a query ends with its context.
type Source interface {
	// Stream is [database.Session.Stream].
	Stream(ctx context.Context, script string, params *sqltext.Params, take database.PageFunc) (*database.Header, error)
	// Relay gives the result in batches, each as a DuckDB query that any session
	// can run until use returns. A result with columns has at least one.
	Relay(ctx context.Context, script string, params *sqltext.Params, use func(query string) error) error
}

// sourceOf returns the source that a node's settings name, or nil.
func sourceOf(h node.Host) (Source, error) {
	var settings struct {
		Source string `json:"source"`
	}
	if err := h.Decode(&settings); err != nil || settings.Source == "" {
		return nil, err
	}
	source, err := node.ConfigNode[Source](h, settings.Source)
	if err != nil {
		return nil, fmt.Errorf("the source cannot be used: %w", err)
	}
	return source, nil
}

// readSource is read for a func node that has a source.
func readSource(ctx context.Context, source Source, query string, windows chan<- *database.Result) (*database.Header, error) {
	return source.Stream(ctx, query, nil, func(page *database.Page) error {
		select {
		case windows <- &database.Result{Header: page.Header, Pages: []*database.Page{page}, Rows: page.Rows}:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// remoteImport is an import node that has a source.
type remoteImport struct {
	realm    *message.Realm
	source   Source
	sql      string
	table    Setting
	ifExists files.IfExists
}

func (im remoteImport) plan(msg *message.Object) (Query, error) {
	name, err := im.table.Table(msg)
	s := newScript(im.sql)
	if s.empty {
		text, sqlErr := sqlIn(msg, "sql")
		s, err = newScript(text), cmp.Or(err, sqlErr)
	}
	var params *sqltext.Params
	if err == nil && s.placeholders != nil {
		params, err = cells.Params(im.realm, message.Get(msg, "params"), s.placeholders)
	}
	if err == nil && s.empty {
		err = errors.New("msg.sql is empty")
	}
	return func(ctx context.Context, session *database.Session) (*database.Result, error) {
		return im.load(ctx, session, name, s.text, params)
	}, err
}

func (im remoteImport) load(ctx context.Context, session *database.Session, name sqltext.Name, script string, params *sqltext.Params) (*database.Result, error) {
	table, err := session.Table(ctx, name)
	if table != nil {
		name = table.Name
	}
	insert := fmt.Sprintf("INSERT INTO %s BY NAME ", name)
	write := fmt.Sprintf("CREATE OR REPLACE %s AS ", name.NewTable())
	switch {
	case err != nil:
		return nil, err
	case table != nil && im.ifExists == files.Append:
		write = insert
	case table != nil && im.ifExists == files.Fail:
		return nil, fmt.Errorf("the table %s already exists; set ifExists to append or replace", name)
	}
	var count int64
	err = session.Atomically(ctx, func() error {
		return im.source.Relay(ctx, script, params, func(query string) error {
			written, err := session.Query(ctx, write+query, nil)
			if write = insert; err == nil {
				count += written.First().Int
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return session.Direct(ctx, fmt.Sprintf(`SELECT %d::BIGINT AS "Count"`, count))
}
