package iceberg

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/rest"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

const (
	batchKey     = "duckflow.batch-id"
	writerPrefix = "duckflow.writer."
	// commitPatience is how long a writer goes on losing to others.
	commitPatience = 5 * time.Minute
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
func (c *Catalog) commit(ctx context.Context, t *table.Table, batch Batch, files []ice.DataFile) (*int64, error) {
	mayHaveLanded := false
	for pause := newBackoff(); ; {
		a := &attempt{CatalogIO: c.registry}
		committed, failure := a.run(ctx, c.storage, t, batch, files)
		if failure == nil {
			return &committed.CurrentSnapshot().SnapshotID, nil
		}
		refused := !a.sent || wasRefused(failure)
		mayHaveLanded = mayHaveLanded || !refused
		patient := !errors.Is(failure, table.ErrCommitFailed) || pause.wait(ctx)
		fresh, err := c.load(ctx, t.Identifier())
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		if snapshot, found := batch.findIn(fresh); found {
			return snapshot, nil
		}
		if refused {
			c.discard(ctx, a.created)
		}
		if fresh.Metadata().TableUUID() != t.Metadata().TableUUID() {
			return nil, errors.New("the table was dropped and made again meanwhile")
		}
		if !lostRace(failure, t, fresh) || !patient || pause.expired() {
			if !mayHaveLanded {
				c.discard(ctx, mapped(files, ice.DataFile.FilePath))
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

// attempt is one try at a commit. It hides the catalog's error from iceberg-go, which would retry without looking
// for the batch first.
type attempt struct {
	table.CatalogIO
	sent    bool
	failure error

	mu      sync.Mutex
	created []string
}

func (a *attempt) run(ctx context.Context, s *storage, t *table.Table, batch Batch, files []ice.DataFile) (*table.Table, error) {
	open := func(ctx context.Context) (iceio.IO, error) { return fileIO{s, ctx, a.note}, nil }
	transaction := table.New(t.Identifier(), t.Metadata(), t.MetadataLocation(), open, a).NewTransaction()
	err := transaction.AddDataFiles(ctx, files, ice.Properties{batchKey: batch.ID}, table.WithoutAutoNameMapping(), table.WithoutDuplicateCheck())
	if err == nil && batch.writer != "" {
		err = transaction.SetProperties(ice.Properties{writerPrefix + batch.writer: batch.ID})
	}
	if err != nil {
		return nil, err
	}
	committed, err := transaction.Commit(ctx)
	if a.failure != nil {
		return nil, a.failure
	}
	return committed, err
}

func (a *attempt) note(location string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.created = append(a.created, location)
}

func (a *attempt) CommitTable(ctx context.Context, name table.Identifier, requirements []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	metadata, location, err := a.CatalogIO.CommitTable(ctx, name, requirements, updates)
	if a.sent, a.failure = true, err; err != nil {
		return nil, "", fmt.Errorf("%v", err) //nolint:errorlint // See [attempt].
	}
	return metadata, location, nil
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
