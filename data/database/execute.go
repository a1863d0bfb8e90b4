package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
)

// run hands sql to DuckDB. With a nil take the rows are discarded.
func (c *connection) run(ctx context.Context, sql string, params *sqltext.Params, take PageFunc) (*Header, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.handle.Ptr == nil {
		return nil, &Error{Type: duck.ErrorTypeFatal, Message: "the database had to be reopened"}
	}
	if ctx.Err() != nil {
		return nil, cancelled(ctx)
	}
	if err := c.guardJoins(sql); err != nil {
		return nil, err
	}
	return c.execute(ctx, sql, params, take)
}

func (c *connection) execute(ctx context.Context, sql string, params *sqltext.Params, take PageFunc) (*Header, error) {
	defer c.interruptOn(ctx)()
	var result duck.Result
	defer duck.DestroyResult(&result)
	var header *Header
	err := c.start(sql, params, &result)
	if err == nil {
		header, err = fetch(&result, take)
	}
	if err != nil && ctx.Err() != nil {
		return nil, cancelled(ctx)
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Type == duck.ErrorTypeFatal {
		c.instance.broken.Store(true)
	} else if ok && failure.Type == duck.ErrorTypeInterrupt { // see [Session.Cause]
		failure.Message = "the query failed partway, and DuckDB lost the reason; CREATE TABLE … AS the same query will show it"
	}
	return header, err
}

func cancelled(ctx context.Context) error {
	return fmt.Errorf("the query was cancelled: %w", context.Cause(ctx))
}

// interruptOn interrupts the connection from when ctx ends until stop is called.
func (c *connection) interruptOn(ctx context.Context) (stop func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	finished, stopped := make(chan struct{}), make(chan struct{})
	unregister := context.AfterFunc(ctx, func() {
		defer close(stopped)
		// DuckDB forgets an interrupt that comes just before a statement starts.
		for c.peek(duck.Interrupt) {
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if close(finished); !unregister() {
			<-stopped
		}
	}
}

func (c *connection) start(sql string, params *sqltext.Params, result *duck.Result) error {
	// Only a prepared statement streams, and DuckDB examines its files twice.
	streams := sqltext.VerbOf(sql) == sqltext.Query && !sqltext.Lex(sql).Is("DESCRIBE")
	if params != nil && !sqltext.HasPlaceholder(sql) {
		if err := params.Check(nil); err != nil {
			return err
		}
		params = nil
	}
	if sqltext.Mentions(sql, "PIVOT", "PIVOT_WIDER") {
		if ran, err := c.runPivot(sql, params, result); ran {
			return err
		}
	}
	if params == nil && !streams {
		duck.Query(c.handle, sql, result)
		return resultError(result)
	}
	var prepared duck.PreparedStatement
	defer duck.DestroyPrepare(&prepared)
	if duck.Prepare(c.handle, sql, &prepared) == duck.StateError {
		return preparationError(duck.PrepareError(prepared))
	}
	if params != nil {
		if err := bind(prepared, *params); err != nil {
			return err
		}
	}
	if streams {
		bindings.ExecutePreparedStreaming(prepared, result)
	} else {
		duck.ExecutePrepared(prepared, result)
	}
	return resultError(result)
}

func resultError(result *duck.Result) error {
	if message := duck.ResultError(result); message != "" {
		message = strings.TrimPrefix(message, "Invalid Input Error: Attempting to execute an unsuccessful or closed pending query result\nError: ")
		return &Error{Type: duck.ResultErrorType(result), Message: message}
	}
	return nil
}

// fetch reads to the end even when nothing is wanted: a stream's errors come as it is read.
func fetch(result *duck.Result, take PageFunc) (header *Header, err error) {
	// CREATE TABLE AS claims to return nothing, yet has a count.
	if bindings.ResultReturnType(*result) == bindings.ResultTypeNothing && bindings.ResultChunkCount(*result) == 0 { //nolint:staticcheck // nothing else tells
		return &Header{}, nil
	}
	if take != nil {
		if header, err = readHeader(result); err != nil {
			return nil, err
		}
	}
	for {
		chunk := bindings.FetchChunk(*result)
		if chunk.Ptr == nil {
			return header, resultError(result)
		}
		if take != nil {
			err = take(readPage(header, chunk))
		}
		if duck.DestroyDataChunk(&chunk); err != nil {
			return header, err
		}
	}
}

func (c *connection) checkSyntax(script string) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.handle.Ptr == nil {
		return nil
	}
	var extracted duck.ExtractedStatements
	defer duck.DestroyExtracted(&extracted)
	if duck.ExtractStatements(c.handle, script, &extracted) == 0 {
		// Other errors come of expanding a PRAGMA whose table does not exist yet.
		if failure := preparationError(duck.ExtractStatementsError(extracted)); failure.Type == duck.ErrorTypeParser {
			return failure
		}
	}
	return nil
}
