package database

import (
	"errors"
	"runtime/cgo"
	"sync"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
)

// live has the feeds and parsers that SQL can name by a key. It is global because
// C can call only package-level functions. SQL that names another key gets an error.
var live sync.Map

func publish(v any) (key int64, withdraw func()) {
	handle := cgo.NewHandle(nil) // a number that nothing else has
	live.Store(int64(handle), v)
	return int64(handle), func() {
		live.Delete(int64(handle))
		handle.Delete()
	}
}

func published[T any](key int64) (T, bool) {
	stored, _ := live.Load(key)
	v, found := stored.(T)
	return v, found
}

func registerCallbacks(db duck.Database) error {
	var conn duck.Connection
	duck.Connect(db, &conn)
	defer duck.Disconnect(&conn)
	return errors.Join(registerFeed(conn), registerParsers(conn))
}
