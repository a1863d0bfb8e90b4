package parquet

import (
	"context"
	"errors"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
)

// withinMemory runs a COPY and, if wide rows exhaust the memory limit, runs it
// again with more options: each thread holds a whole row group, which cannot spill.
func withinMemory(ctx context.Context, session *database.Session, write func(options string) error) error {
	err := write("")
	if !isOutOfMemory(err) || session.InTransaction() {
		return err
	}
	threads, failure := session.Direct(ctx, "SELECT current_setting('threads')")
	if failure == nil && threads.First().Int > 1 {
		_, _ = session.Direct(ctx, "SET threads = 1")
		defer func() { _, _ = session.Direct(context.WithoutCancel(ctx), "SET threads = "+threads.First().String()) }()
	}
	for _, rows := range []string{"16384", "2048"} {
		if err = write(", ROW_GROUP_SIZE " + rows); !isOutOfMemory(err) {
			break
		}
	}
	return err
}

func isOutOfMemory(err error) bool {
	failure, ok := errors.AsType[*database.Error](err)
	return ok && failure.Type == duck.ErrorTypeOutOfMemory
}
