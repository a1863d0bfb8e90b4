package console

import (
	"fmt"
	"os"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"duckflow/runtime/node"
)

const progressSteps = 1000

// progressBar draws one node's work at a time on the last line of a terminal,
// and takes it away before anything else is written there.
type progressBar struct {
	stderr   *os.File
	terminal bool

	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	owner string
}

func newProgressBar(stderr *os.File) *progressBar {
	return &progressBar{stderr: stderr, terminal: term.IsTerminal(int(stderr.Fd()))}
}

func (b *progressBar) show(from node.Info, p node.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.terminal || b.bar != nil && b.owner != from.ID {
		return
	}
	if p.Finished {
		b.erase()
		b.bar = nil
		return
	}
	if b.bar == nil {
		b.owner = from.ID
		b.bar = progressbar.NewOptions(progressSteps, progressbar.OptionSetWriter(b.stderr), progressbar.OptionSetPredictTime(false))
	}
	label := from.Label()
	if p.Rows > 0 {
		label += fmt.Sprintf(": %d rows", p.Rows)
	}
	b.bar.Describe(label)
	_ = b.bar.Set(int(min(max(p.Fraction, 0)*progressSteps, progressSteps-1)))
}

func (b *progressBar) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	return b.stderr.Write(line)
}

func (b *progressBar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
}

func (b *progressBar) erase() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
