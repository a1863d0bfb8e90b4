// Package workbench serves the editor's Data sidebar, previews and lineage. It
// reaches databases through sessions of its own, never a flow's.
package workbench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"duckflow/nodes/duckdb"
	"duckflow/runtime/engine"
	"duckflow/workbench/lineage"
)

// Workbench is the endpoints below /data.
type Workbench struct {
	databases *duckdb.Databases
	flows     *engine.Engine
	consoles  consoles
	reserved  atomic.Pointer[keywords]
}

// New returns a workbench for an engine that has databases as a service.
func New(flows *engine.Engine, databases *duckdb.Databases) *Workbench {
	return &Workbench{databases: databases, flows: flows, consoles: consoles{byKey: map[consoleKey]*console{}}}
}

// Router is the Admin API.
type Router interface {
	Handle(method, path, permission string, handler http.Handler)
}

// Mount adds the endpoints. Any that gives rows needs the right to write, as SQL can do anything.
func (w *Workbench) Mount(admin Router) {
	const read, write, console = "data.read", "data.write", "/data/databases/:database/consoles/:console"
	admin.Handle(http.MethodGet, "/data/databases", read, endpoint(w.listDatabases))
	admin.Handle(http.MethodGet, "/data/databases/:database/tables", read, endpoint(w.listTables))
	admin.Handle(http.MethodPost, "/data/lineage", read, endpoint(traceLineage))
	admin.Handle(http.MethodPost, "/data/preview", write, endpoint(w.preview))
	admin.Handle(http.MethodPost, console, write, w.inConsole(runSQL))
	admin.Handle(http.MethodDelete, console, write, endpoint(w.closeConsole))
	admin.Handle(http.MethodGet, console+"/rows", write, w.inConsole(pageOfRows))
	admin.Handle(http.MethodGet, console+"/count", write, w.inConsole(countOfRows))
	admin.Handle(http.MethodGet, console+"/chart", write, w.inConsole(chartOfRows))
	admin.Handle(http.MethodGet, console+"/file", write, w.inConsole(fileOfRows))
}

// endpoint answers with JSON, unless it returns nil, having answered itself.
type endpoint func(http.ResponseWriter, *http.Request) (any, error)

var errNoDatabase = errors.New("that database is not running: deploy first")

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	answer, err := e(w, r)
	status := http.StatusOK
	if err != nil {
		if status = http.StatusBadRequest; errors.Is(err, errNoDatabase) {
			status = http.StatusNotFound
		}
		answer = map[string]string{"code": "data_error", "message": err.Error()}
	}
	if answer != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// readBody reads to the end, after which the request's context tells if the browser gives up.
func readBody(r *http.Request, into any) error {
	text, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("the body is not the JSON that was expected: %w", err)
	}
	return nil
}

func (w *Workbench) database(id string) (*duckdb.Database, error) {
	for _, db := range w.databases.All() {
		if db.ID == id {
			return db, nil
		}
	}
	return nil, errNoDatabase
}

func traceLineage(_ http.ResponseWriter, r *http.Request) (any, error) {
	var scripts []string
	if err := readBody(r, &scripts); err != nil {
		return nil, err
	}
	touched := make([]lineage.Touched, len(scripts))
	for i, script := range scripts {
		touched[i] = lineage.Of(script)
	}
	return touched, nil
}
