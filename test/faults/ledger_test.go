//go:build faults && linux

package faults

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	createReadings = "CREATE TABLE readings (batch INT, i INT, note TEXT)"
	batchRows      = 20
)

// ledger posts numbered batches of rows, and remembers which were acknowledged.
type ledger struct {
	last  atomic.Int64
	mu    sync.Mutex
	acked []int64
}

// logger is the endpoint that a ledger posts to.
func logger(name string, sink fields) flow {
	return endpoint(name, function(fmt.Sprintf(
		`msg.payload = Array.from({length: %d}, (_, i) => ({batch: msg.payload.n, i, note: RED.util.generateId().repeat(4)})); return msg`, batchRows)),
		sink, function(`msg.payload = "stored"; return msg`))
}

func (l *ledger) post(d *device, path string) reply {
	n := l.last.Add(1)
	r := d.post(path, fields{"n": n})
	if r.ok() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acked = append(l.acked, n)
	}
	return r
}

func (l *ledger) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acked)
}

// check requires each acknowledged batch to be in rows, and each batch there to be whole, once.
func (l *ledger) check(d *device, rows string) {
	d.t.Helper()
	acked := strings.Replace(asJSON(l.acked), "null", "[]", 1)
	require.Zero(d.t, d.number(fmt.Sprintf("SELECT count(*) FROM (SELECT unnest('%s'::INT[]) EXCEPT SELECT batch FROM %s)", acked, rows)),
		"acknowledged batches are missing from %s", rows)
	require.Zero(d.t, d.number(fmt.Sprintf("SELECT count(*) FROM (SELECT batch FROM %s GROUP BY batch HAVING count(*) <> %d)", rows, batchRows)),
		"batches in %s are partial or doubled", rows)
}

// repeat runs each job again and again, on a goroutine of its own, until stop is called.
func repeat(jobs ...func()) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() {
			for ; !stopped.Load(); time.Sleep(time.Millisecond) {
				job()
			}
		})
	}
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}
