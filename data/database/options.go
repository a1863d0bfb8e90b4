package database

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"duckflow/data/sqltext"
)

// Options say which database a session uses, and how.
type Options struct {
	// Path is a file or [Memory].
	Path     string
	ReadOnly bool
	// MemoryLimit, Threads and TempDirectory are DuckDB's settings, which hold
	// for the whole database. Their zero values choose for the machine.
	MemoryLimit   string
	Threads       int
	TempDirectory string
	// Startup runs whenever the session connects.
	Startup string
	// AllowExtensions lets DuckDB download an extension that a query needs.
	AllowExtensions bool
	// Logger, if not nil, is told of repairs.
	Logger *slog.Logger
	// Dialect makes the database's additions to SQL when it opens. It may be nil.
	Dialect func(Options) []Extension
}

const mebibyte = 1 << 20

// RowGroupRows is how many rows DuckDB stores together.
const RowGroupRows = 122880

// MemoryShare is the default memory limit of a database, and the most that one
// result may hold: half of what the machine or cgroup has beyond 256 MiB.
func MemoryShare() int { return max((TotalMemory()-256*mebibyte)/2, 64*mebibyte) }

// TotalMemory is the least of what the machine has, what the process's cgroup
// allows, and [GivenMemory].
func TotalMemory() int {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 512 * mebibyte
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		total = min(total, group)
	}
	given, _ := GivenMemory()
	return int(min(total, cmp.Or(given, total)))
}

// GivenMemory reads DUCKFLOW_MEMORY, which is for a machine shared with other
// programs. It is 0 if that is not set.
func GivenMemory() (uint64, error) {
	text := os.Getenv("DUCKFLOW_MEMORY")
	size, err := humanize.ParseBytes(text)
	if text != "" && (err != nil || size < 64*mebibyte) {
		return 0, fmt.Errorf("DUCKFLOW_MEMORY is %q, not a size of at least 64MiB", text)
	}
	return size, nil
}

// defaultThreads keeps to DuckDB's advice of 125 MB a thread, below which
// scans fail for want of buffers.
func defaultThreads(options Options) int {
	limit := MemoryShare()
	if given, err := humanize.ParseBytes(options.MemoryLimit); err == nil {
		limit = int(given)
	}
	return min(runtime.GOMAXPROCS(0), max(limit/125e6, 1))
}

// settings is what a new connection runs before the user's own start-up SQL.
func (o Options) settings() string {
	// In UTC, now() stored in a plain TIMESTAMP reads back as the same instant.
	statements := []string{"SET TimeZone = 'UTC'", "SET enable_progress_bar_print = false", "SET enable_progress_bar = true"}
	if o.MemoryLimit != "" {
		statements = append(statements, "SET memory_limit = "+sqltext.Quote(o.MemoryLimit))
	}
	if o.Threads > 0 {
		statements = append(statements, "SET threads = "+strconv.Itoa(o.Threads))
	}
	return strings.Join(statements, ";")
}
