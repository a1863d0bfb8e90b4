// Package timeindex answers GigAPI's SQL: it reads only those of a table's Parquet files that a query's
// conditions on time can match. It also writes, compacts and expires such files.
package timeindex

import (
	"context"
	"errors"
	"strings"
	"sync"

	"duckflow/data/database"
	"duckflow/data/s3cache"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex/scope"
)

// Extension is one database's indexes, secrets and caches.
type Extension struct {
	embedded *embedded

	mu         sync.Mutex
	redis      *redisStore // nil without the secret
	buckets    []s3Secret
	cache      *s3cache.Cache // opened on first use
	cacheDir   string
	cacheLimit int64
	plans      map[string]*scope.Plan
	footers    map[string]*footer // of the files that others indexed, by version
}

// New returns the extension for a database that is being opened.
func New(options database.Options) *Extension {
	return &Extension{embedded: &embedded{readOnly: options.ReadOnly}, plans: map[string]*scope.Plan{}, footers: map[string]*footer{}}
}

// Close implements [io.Closer].
func (x *Extension) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return errors.Join(x.useRedis(nil), x.closeCache())
}

// The functions that the extension adds.
const (
	queryFunction  = "gigapi"
	dryRunFunction = "gigapi_dry_run"
	indexFunction  = "gigapi_index"
	dropFunction   = "gigapi_drop_index"
)

var functions = []string{queryFunction, dryRunFunction, indexFunction, dropFunction}

// Claim implements [database.Extension].
func (x *Extension) Claim(sql string) database.Claim {
	l := sqltext.Lex(sql)
	switch {
	case l.Is("GIGAPI"):
		return database.Foreign
	case isLoading(l), isSetting(l), l.IsAny("CREATE", "DROP") && readSecret(sql) != nil,
		mentionsGigapi(sql) && callsIn(sql) != nil:
		return database.Standard
	}
	return database.Declined
}

// mentionsGigapi spares most statements the lexer.
func mentionsGigapi(sql string) bool {
	for _, initial := range [...]byte{'g', 'G'} {
		for rest := sql; ; rest = rest[1:] {
			at := strings.IndexByte(rest, initial)
			if at < 0 {
				break
			}
			if rest = rest[at:]; len(rest) > len(queryFunction) && strings.EqualFold(rest[:len(queryFunction)], queryFunction) {
				return true
			}
		}
	}
	return false
}

func isLoading(l sqltext.Lexer) bool {
	return (l.Take("INSTALL") || l.Take("FORCE", "INSTALL") || l.Take("LOAD")) && strings.EqualFold(l.Unquoted(), "gigapi")
}

// Run implements [database.Extension].
func (x *Extension) Run(ctx context.Context, statement *database.Statement) error {
	switch l := sqltext.Lex(statement.SQL); {
	case isLoading(l):
		return nil
	case isSetting(l):
		return x.set(l)
	}
	if secret := readSecret(statement.SQL); secret != nil {
		return x.runSecret(ctx, statement, secret)
	}
	j := x.begin(statement.Session)
	defer j.end()
	return j.query(ctx, statement)
}

// job is one use of the index.
type job struct {
	*Extension
	store store
	// session is the job's own, so that the user's transaction and time zone neither touch it nor suffer by it.
	session *database.Session
	cleanup []func()
}

func (x *Extension) begin(session *database.Session) *job {
	x.mu.Lock()
	defer x.mu.Unlock()
	j := &job{Extension: x, session: session.Guest()}
	if j.store = (embeddedStore{x.embedded, j.session}); x.redis != nil {
		j.store = x.redis
	}
	return j
}

// errReadOnly keeps a writer from adding files that the stored index would lack, and deleting those that it lists.
var errReadOnly = errors.New("the database is read-only, so its time index cannot be changed: turn readOnly off, or keep the index in Redis")

// beginWriting starts a job that changes a table's files.
func beginWriting(ctx context.Context, session *database.Session) (*job, error) {
	x, err := database.ExtensionOf[*Extension](ctx, session)
	if x == nil {
		return nil, errors.Join(err, errors.New("the time index is not available"))
	}
	j := x.begin(session)
	if s, ok := j.store.(embeddedStore); ok && s.readOnly {
		j.end()
		return nil, errReadOnly
	}
	return j, nil
}

func (j *job) end() {
	for _, release := range j.cleanup {
		release()
	}
	_ = j.session.Close()
}

// remember adds to one of the extension's caches, which starts afresh when it is full.
func remember[V any](x *Extension, cache map[string]V, limit int, key string, v V) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(cache) >= limit {
		clear(cache)
	}
	cache[key] = v
}

func recall[V any](x *Extension, cache map[string]V, key string) V {
	x.mu.Lock()
	defer x.mu.Unlock()
	return cache[key]
}
