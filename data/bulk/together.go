package bulk

import (
	"context"
	"errors"
	"slices"

	"duckflow/data/database"
)

// Job is a write that succeeds or fails by itself, as a whole.
type Job struct {
	// Write gives the writer the job's statements, all with the given ref.
	Write func(ctx context.Context, w *Writer, ref int) error
	// Several is true if Write may give more than one.
	Several bool
}

// Together runs jobs in order, with one commit if none fails, and returns what
// each did. In an open transaction it neither commits nor retries.
func Together(ctx context.Context, session *database.Session, jobs []Job) []Outcome {
	g := group{session, jobs, make([]Outcome, len(jobs))}
	if !session.InTransaction() {
		g.commit(ctx, 0, len(jobs))
		return g.outcomes
	}
	for from := 0; from < len(jobs); {
		from = g.runInTransaction(ctx, from)
	}
	return g.outcomes
}

type group struct {
	session  *database.Session
	jobs     []Job
	outcomes []Outcome
}

// commit halves a range that fails until the jobs at fault are alone.
func (g group) commit(ctx context.Context, from, to int) {
	alone := to-from == 1
	err := g.session.Atomically(ctx, func() error { return g.run(ctx, from, to, !alone) })
	switch {
	case err == nil:
	case alone || ctx.Err() != nil || database.IsRetryable(err) && !database.NeedsSmallerTransactions(err):
		g.fail(from, to, err)
	default:
		g.commit(ctx, from, (from+to)/2)
		g.commit(ctx, (from+to)/2, to)
	}
}

// runInTransaction goes on until a job fails, and returns the next job to run.
func (g group) runInTransaction(ctx context.Context, from int) int {
	to := len(g.jobs)
	if at := slices.IndexFunc(g.jobs[from:], func(j Job) bool { return j.Several }); at == 0 {
		g.commit(ctx, from, from+1) // which aborts the transaction rather than keep half a job
		return from + 1
	} else if at > 0 {
		to = from + at
	}
	err := g.run(ctx, from, to, false)
	if failed, ok := errors.AsType[*Failure](err); ok {
		from, to = failed.First, failed.Last+1
	}
	if err != nil {
		g.fail(from, to, err)
	}
	return to
}

func (g group) run(ctx context.Context, from, to int, hopeful bool) error {
	clear(g.outcomes[from:to])
	w := New(g.session)
	w.outcomes, w.hopeful = g.outcomes, hopeful
	for ref := from; ref < to; ref++ {
		if err := g.jobs[ref].Write(ctx, w, ref); err != nil {
			return err
		}
	}
	return w.Flush(ctx)
}

func (g group) fail(from, to int, err error) {
	for ref := from; ref < to; ref++ {
		g.outcomes[ref] = Outcome{Err: err}
	}
}
