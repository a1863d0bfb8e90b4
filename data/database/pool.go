// Package database runs SQL on DuckDB. It uses duckdb-go's C API and not
// database/sql, which holds whole results in memory, boxes every cell, and
// hides which connection owns a transaction or a temporary table.
package database

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/scratch"
)

// Memory is the path of a private in-memory database. Sessions share one that
// has a name after it.
const Memory = ":memory:"

// Pool opens each database once, however many sessions use it: DuckDB's file
// lock does not keep a process from corrupting a file that it opens twice.
// The zero Pool is ready to use, from any goroutine.
type Pool struct {
	mu        sync.Mutex
	instances map[string]*instance
}

// instance is a database, open while it has connections.
type instance struct {
	path string
	// catalog counts the statements that may have changed a table's definition.
	catalog atomic.Int64
	// broken is set by a fatal error, after which DuckDB answers nothing until reopened.
	broken atomic.Bool
	// See guardJoins.
	joinsGuarded atomic.Bool

	mu          sync.Mutex
	db          duck.Database
	readOnly    bool
	removeSpill func() // nil unless the temp directory is ours
	connections []*connection
	extensions  []Extension
}

// connection lets other goroutines interrupt, poll and close a DuckDB connection.
type connection struct {
	instance   *instance
	extensions []Extension
	busy       sync.Mutex   // held while a statement runs
	alive      sync.RWMutex // held, shared, to interrupt or poll
	handle     duck.Connection
}

func (p *Pool) instance(path string) *instance {
	if path == Memory {
		return &instance{path: path}
	}
	if !strings.HasPrefix(path, Memory) {
		path = Canonical(path)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.instances == nil {
		p.instances = map[string]*instance{}
	}
	if p.instances[path] == nil {
		p.instances[path] = &instance{path: path}
	}
	return p.instances[path]
}

// Canonical gives every spelling of a file, which need not exist yet, one name.
func Canonical(path string) string {
	if rest, home := strings.CutPrefix(path, "~/"); home {
		if dir, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(dir, rest)
		}
	}
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// connect opens the database if need be. A nil options joins it only if it is open.
func (in *instance) connect(options *Options) (*connection, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.broken.Load() {
		in.close()
	}
	open := in.db.Ptr != nil
	switch {
	case !open && options == nil:
		return nil, ErrClosed
	case !open:
		if err := in.open(*options); err != nil {
			in.close()
			return nil, err
		}
	case options != nil && options.ReadOnly != in.readOnly:
		return nil, fmt.Errorf("%s is named twice, once as read-only and once not", in.path)
	}
	c := &connection{instance: in, extensions: in.extensions}
	if duck.Connect(in.db, &c.handle) == duck.StateError {
		return nil, fmt.Errorf("cannot connect to %s", in.path)
	}
	in.connections = append(in.connections, c)
	if !open && !strings.HasPrefix(in.path, Memory) {
		if err := c.guardStoredLimits(); err != nil {
			in.close()
			return nil, err
		}
	}
	return c, nil
}

func (in *instance) open(options Options) error {
	settings := map[string]string{
		"autoinstall_known_extensions": strconv.FormatBool(options.AllowExtensions),
		// The cache serves old bytes of a file that was rewritten, at the same size, within a second.
		"enable_external_file_cache": "false",
		"memory_limit":               fmt.Sprintf("%dB", MemoryShare()),
		// DuckDB would hold five row groups, and then stall the writer for all of them.
		"write_buffer_row_group_count": "1",
		"threads":                      strconv.Itoa(defaultThreads(options)),
	}
	if in.readOnly = options.ReadOnly; in.readOnly {
		settings["access_mode"] = "READ_ONLY"
	}
	// DuckDB would spill into the working directory, or beside a file that it
	// may not write to; and two databases in one directory share file names.
	if options.TempDirectory != "" || in.readOnly || strings.HasPrefix(in.path, Memory) {
		_ = os.MkdirAll(options.TempDirectory, 0o700)
		dir, remove, err := scratch.Dir(options.TempDirectory)
		if err != nil && options.TempDirectory != "" {
			return fmt.Errorf("the temp directory cannot be used: %w", err)
		}
		in.removeSpill, settings["temp_directory"] = remove, dir
	}
	var config duck.Config
	duck.CreateConfig(&config)
	defer duck.DestroyConfig(&config)
	for name, setting := range settings {
		duck.SetConfig(config, name, setting)
	}
	if err := in.openRecovering(options, config); err != nil {
		return err
	}
	if options.Dialect != nil {
		in.extensions = options.Dialect(options)
	}
	return registerCallbacks(in.db)
}

// release closes a connection, and the database with its last one.
func (c *connection) release() {
	in := c.instance
	in.mu.Lock()
	defer in.mu.Unlock()
	c.disconnect()
	if at := slices.Index(in.connections, c); at >= 0 {
		if in.connections = slices.Delete(in.connections, at, at+1); len(in.connections) == 0 {
			in.close()
		}
	}
}

func (in *instance) close() {
	for _, c := range in.connections {
		c.disconnect()
	}
	closeExtensions(in.extensions)
	duck.Close(&in.db)
	if in.removeSpill != nil {
		in.removeSpill()
	}
	in.connections, in.extensions, in.removeSpill = nil, nil, nil
	in.broken.Store(false)
	in.joinsGuarded.Store(false)
}

func (c *connection) disconnect() {
	c.busy.Lock()
	defer c.busy.Unlock()
	c.alive.Lock()
	defer c.alive.Unlock()
	duck.Disconnect(&c.handle)
}

// peek calls f, unless the connection is closed, while a statement may be running.
func (c *connection) peek(f func(duck.Connection)) (open bool) {
	c.alive.RLock()
	defer c.alive.RUnlock()
	if open = c.handle.Ptr != nil; open {
		f(c.handle)
	}
	return open
}
