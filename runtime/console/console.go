// Package console shows a running flow on a terminal or in a pipe: debug values
// as JSON lines on standard output, logs and progress on standard error.
package console

import (
	"bufio"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// flushDelay batches a burst of debug lines into few writes.
const flushDelay = 20 * time.Millisecond

// Console is an engine's observer.
type Console struct {
	progress *progressBar

	mu       sync.Mutex
	out      *bufio.Writer
	line     []byte
	flushing bool
}

// New returns a console that writes to the given streams.
func New(stdout io.Writer, stderr *os.File) *Console {
	return &Console{out: bufio.NewWriterSize(stdout, 64<<10), progress: newProgressBar(stderr)}
}

// LogWriter is standard error, shared with the progress bar.
func (c *Console) LogWriter() io.Writer { return c.progress }

// Logger writes text records to standard error.
func (c *Console) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(c.LogWriter(), nil)) }

// Debug prints one JSON line.
func (c *Console) Debug(from node.Info, d node.Debug) {
	line := message.AppendQuoted(append(c.line[:0], `{"node":`...), from.ID)
	line = message.AppendQuoted(append(line, `,"name":`...), from.Name)
	line = append(line, `,"value":`...)
	printed, err := message.JSONFormat{Lenient: true}.Append(line, d.Value)
	switch {
	case err != nil:
		printed = message.AppendQuoted(append(line, `null,"error":`...), err.Error())
	case len(printed) == len(line):
		printed = append(printed, "null"...)
	}
	printed = append(printed, "}\n"...)
	if cap(printed) <= c.out.Size() {
		c.line = printed
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.out.Write(printed) // The writer keeps its first error for Close.
	if !c.flushing {
		c.flushing = true
		time.AfterFunc(flushDelay, func() { _ = c.flush() })
	}
}

// Status shows nothing: a failure that turns a node red is logged as well.
func (c *Console) Status(node.Info, node.Status) {}

// Progress draws a bar, on a terminal only.
func (c *Console) Progress(from node.Info, p node.Progress) { c.progress.show(from, p) }

// Close writes what is buffered.
func (c *Console) Close() error { return c.flush() }

func (c *Console) flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushing = false
	c.progress.clear()
	return c.out.Flush()
}
