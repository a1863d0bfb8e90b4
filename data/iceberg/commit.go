package iceberg

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
)

const (
	batchKey     = "duckflow.batch-id"
	writerPrefix = "duckflow.writer."
	// commitPatience is how long a writer goes on losing to others.
	commitPatience = 5 * time.Minute
	// settleTime is the least wait before a doubtful commit is checked.
	settleTime = 250 * time.Millisecond
)

var (
	errOverwritten = errors.New("the catalog accepted the commit, but the table does not have it")
	errReplaced    = errors.New("the table was dropped and made again meanwhile")
)

// findIn reports whether the table has the batch, and the snapshot that added it unless that has expired.
func (b Batch) findIn(t *table.Table) (snapshot *int64, found bool) {
	if current := t.CurrentSnapshot(); current != nil {
		for _, s := range table.AncestorsOf(current.SnapshotID, t.Metadata().SnapshotByID) {
			if s.Summary != nil && s.Summary.Properties[batchKey] == b.ID {
				return &s.SnapshotID, true
			}
		}
	}
	return nil, b.writer != "" && t.Properties()[writerPrefix+b.writer] == b.ID
}

// commit looks for the batch after every failure, since a commit can succeed though its answer is lost.
func (c *Catalog) commit(ctx context.Context, t *table.Table, d *draft) (*int64, error) {
	mayHaveLanded := false
	for pause := newBackoff(); ; {
		began := time.Now()
		failure := c.attempt(ctx, t, d)
		if failure == nil && !c.doubtful {
			return &d.id, nil
		}
		if failure == nil {
			// A rival commit that the server let through began before ours ended, and takes about as long.
			select {
			case <-time.After(max(3*time.Since(began), settleTime)):
			case <-ctx.Done():
			}
			failure = errOverwritten
		}
		refused := wasRefused(failure)
		mayHaveLanded = mayHaveLanded || !refused
		patient := !errors.Is(failure, table.ErrCommitFailed) || pause.wait(ctx)
		fresh, err := c.load(ctx, t.Identifier())
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		if snapshot, found := d.batch.findIn(fresh); found {
			return snapshot, nil
		}
		if refused {
			c.discard(ctx, d.scratch)
		}
		if fresh.Metadata().TableUUID() != t.Metadata().TableUUID() {
			return nil, errReplaced
		}
		if !lostRace(failure, t, fresh) || !patient || pause.expired() {
			if !mayHaveLanded {
				c.discard(ctx, d.written())
			}
			return nil, failure
		}
		t = fresh
	}
}

// lostRace reports whether a commit may have failed only because of another writer. Not every catalog says so.
func lostRace(failure error, before, after *table.Table) bool {
	return errors.Is(failure, table.ErrCommitFailed) || before.MetadataLocation() != after.MetadataLocation()
}

// refusal is a failure that is known to have committed nothing.
type refusal struct{ error }

func wasRefused(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused || errors.Is(err, table.ErrCommitFailed) || errors.Is(err, rest.ErrBadRequest) ||
		errors.Is(err, rest.ErrUnauthorized) || errors.Is(err, rest.ErrForbidden)
}

// attempt makes one try at a commit.
func (c *Catalog) attempt(ctx context.Context, t *table.Table, d *draft) error {
	updates, err := d.layOn(ctx, t)
	if err != nil {
		return refusal{err}
	}
	var parent *int64
	if current := t.CurrentSnapshot(); current != nil {
		parent = &current.SnapshotID
	}
	requirements := []table.Requirement{table.AssertTableUUID(t.Metadata().TableUUID()), table.AssertRefSnapshotID(table.MainBranch, parent)}
	after, _, err := c.registry.CommitTable(ctx, t.Identifier(), requirements, updates)
	if err == nil && after.Properties().GetBool(table.MetadataDeleteAfterCommitEnabledKey, false) {
		kept := slices.Collect(after.PreviousFiles())
		for old := range t.Metadata().PreviousFiles() {
			if !slices.Contains(kept, old) {
				c.discard(ctx, []string{old.MetadataFile})
			}
		}
	}
	return err
}

// backoff spreads the retries of writers that met.
type backoff struct {
	longest time.Duration
	end     time.Time
}

func newBackoff() *backoff { return &backoff{20 * time.Millisecond, time.Now().Add(commitPatience)} }

func (b *backoff) expired() bool { return time.Now().After(b.end) }

// wait reports whether to try again.
func (b *backoff) wait(ctx context.Context) bool {
	b.longest = min(2*b.longest, 4*time.Second)
	select {
	case <-time.After(rand.N(b.longest)):
		return !b.expired()
	case <-ctx.Done():
		return false
	}
}
