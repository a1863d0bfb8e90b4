package duckdb

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/runtime/node"
)

// maxGroup is the most messages that are committed together.
const maxGroup = 4096

// task is a turn at the session. It has either run or write.
type task struct {
	client *Client // nil for a task that runs even though its node has closed
	work   node.Work
	run    func(*database.Session)
	write  bulk.Job
	// outcome is what write did or, for any task, why it did not run or finish.
	outcome bulk.Outcome
	then    func() // on the loop
}

// queue runs tasks in order on a goroutine that lasts while there are any. The
// engine's back-pressure bounds it, since each task is a node's Work.
type queue struct {
	host    node.Host
	session *database.Session

	mu      sync.Mutex
	waiting []*task
	working bool
	running *Client // whose task has the session
	opener  *Client // who began the open transaction
}

func newQueue(h node.Host, session *database.Session) *queue {
	return &queue{host: h, session: session}
}

func (q *queue) push(t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, t); !q.working {
		q.working = true
		go q.work()
	}
}

func (q *queue) work() {
	for tasks := q.take(); tasks != nil; tasks = q.take() {
		q.perform(tasks)
		q.host.Post(func() { end(tasks) })
	}
}

func end(tasks []*task) {
	for _, t := range tasks {
		t.work.End(t.then)
	}
}

// take returns the next task and, if it is a write, the writes behind it.
func (q *queue) take() []*task {
	open := q.session.InTransaction()
	q.mu.Lock()
	defer q.mu.Unlock()
	if !open {
		q.opener = nil
	} else if q.opener == nil {
		q.opener = q.running
	}
	if q.running = nil; len(q.waiting) == 0 {
		q.waiting, q.working = nil, false
		return nil
	}
	n := 1
	for q.waiting[0].run == nil && n < min(len(q.waiting), maxGroup) && q.waiting[n].run == nil {
		n++
	}
	tasks := slices.Clone(q.waiting[:n])
	clear(q.waiting[:n])
	q.waiting, q.running = q.waiting[n:], tasks[0].client
	return tasks
}

func (q *queue) perform(tasks []*task) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = q.session.Abandon()
			for _, t := range tasks {
				t.outcome.Err = fmt.Errorf("internal error: %v", cause)
			}
		}
	}()
	if tasks[0].run != nil {
		tasks[0].run(q.session)
		return
	}
	jobs := make([]bulk.Job, len(tasks))
	for i, t := range tasks {
		jobs[i] = t.write
	}
	// Short writes of several nodes: one that closes meanwhile lets them finish.
	for i, outcome := range bulk.Together(context.Background(), q.session, jobs) {
		tasks[i].outcome = outcome
	}
}

// withdraw fails the tasks of a client that have not begun, and reports
// whether it may be leaving a transaction open.
func (q *queue) withdraw(c *Client) bool {
	q.mu.Lock()
	var withdrawn []*task
	q.waiting = slices.DeleteFunc(q.waiting, func(t *task) bool {
		if t.client == c {
			t.outcome.Err, withdrawn = node.ErrStopped, append(withdrawn, t)
		}
		return t.client == c
	})
	involved := q.running == c || q.opener == c
	q.mu.Unlock()
	end(withdrawn)
	return involved
}

func (q *queue) isRunning(c *Client) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.running == c
}

func (q *queue) wasOpenedBy(c *Client) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.opener == c
}
