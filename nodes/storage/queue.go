package storage

import "sync"

// queue hands jobs, in order, to a goroutine that runs only while there are
// any. It needs no bound, as each job counts towards its node's backlog.
type queue[T any] struct {
	// handle gets all the jobs that are waiting.
	handle func([]T)

	mu      sync.Mutex
	waiting []T
	running bool
}

func (q *queue[T]) add(job T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, job); !q.running {
		q.running = true
		go func() {
			for jobs := q.take(); jobs != nil; jobs = q.take() {
				q.handle(jobs)
			}
		}()
	}
}

func (q *queue[T]) take() (jobs []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs, q.waiting, q.running = q.waiting, nil, q.waiting != nil
	return jobs
}
