package duckdb

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"duckflow/runtime/node"
)

const badgeInterval = 500 * time.Millisecond

// badge keeps a node's status and progress, without a status for each message.
type badge struct {
	client *Client
	// rows counts since the node was last idle, and total is what it will reach, or 0.
	rows, total atomic.Int64

	pending  int
	red      bool
	shown    node.Status
	ticker   node.Timer
	reported bool // a Progress, which must be finished
	rowsThen int64
	then     time.Time
}

func (b *badge) show(err error) {
	status := node.Status{Fill: "green", Shape: "dot", Text: b.client.db.Path}
	if b.red = err != nil; b.red {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		status = node.Status{Fill: "red", Shape: "ring", Text: node.Abridge(firstLine)}
	}
	b.shown = status
	b.client.Host.Status(status)
}

func (b *badge) begin() {
	if b.pending++; b.ticker == nil {
		b.rows.Store(0)
		b.rowsThen, b.then = 0, b.client.Host.Now()
		b.ticker = b.client.Host.Every(badgeInterval, b.tick)
	}
}

func (b *badge) end() {
	if b.pending--; b.pending == 0 && b.reported {
		b.reported = false
		b.client.Host.Progress(node.Progress{Finished: true})
	}
}

// expect says that n more rows are coming. Any goroutine may call it.
func (b *badge) expect(n int) { b.total.Store(b.rows.Load() + int64(n)) }

func (b *badge) tick() {
	host, queue := b.client.Host, b.client.db.queue
	rows, now := b.rows.Load(), host.Now()
	rate := float64(rows-b.rowsThen) / now.Sub(b.then).Seconds()
	b.rowsThen, b.then = rows, now
	status := node.Status{Fill: "green", Shape: "dot"}
	parts := []string{humanize.Comma(rows) + " rows"}
	if rate > 0 && b.pending > 0 {
		parts = append(parts, humanize.Comma(int64(rate))+"/s")
	}
	if b.pending == 0 && rate == 0 {
		b.ticker.Stop()
		b.ticker = nil
		b.total.Store(0)
	}
	if rows == 0 {
		parts = []string{b.client.db.Path}
	}
	if b.pending > 0 {
		fraction := -1.0
		if total := b.total.Load(); total > rows {
			fraction = float64(rows) / float64(total)
		} else if queue.isRunning(b.client) {
			fraction = queue.session.Progress()
		}
		if status.Fill = "blue"; fraction >= 0 {
			parts = append(parts, fmt.Sprintf("%.0f%%", 100*fraction))
		}
		b.reported = true
		host.Progress(node.Progress{Rows: rows, Fraction: fraction})
	}
	if status.Text = strings.Join(parts, " · "); !b.red && status != b.shown {
		b.shown = status
		host.Status(status)
	}
}
