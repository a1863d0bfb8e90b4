package s3cache_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/data/s3cache"
)

type bucket struct {
	store            s3cache.Store
	objects          sync.Map
	bodies, failures atomic.Int32
	authorization    atomic.Value
}

func newBucket(t *testing.T, keys ...string) *bucket {
	b := &bucket{}
	for _, key := range keys {
		b.objects.Store(key, "contents:"+key)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.authorization.Store(r.Header.Get("Authorization"))
		body, found := b.objects.Load(strings.TrimPrefix(r.URL.Path, "/b/"))
		switch {
		case b.failures.Add(-1) >= 0:
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "cut")
		case !found:
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
		default:
			etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(body.(string))))
			if r.Header.Get("If-None-Match") != etag {
				b.bodies.Add(1)
			}
			w.Header().Set("ETag", etag)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body.(string)))
		}
	}))
	t.Cleanup(server.Close)
	b.store.Endpoint = server.URL
	return b
}

func open(t *testing.T, dir string, limit int64) *s3cache.Cache {
	cache, err := s3cache.Open(dir, limit)
	require.NoError(t, err)
	t.Cleanup(func() { cache.Close() })
	return cache
}

func (b *bucket) fetch(t *testing.T, cache *s3cache.Cache, key, want string) (string, func()) {
	t.Helper()
	paths, release, err := cache.Fetch(t.Context(), b.store, []string{"s3://b/" + key, "local", "s3://b/" + key})
	require.NoError(t, err)
	require.Equal(t, []string{paths[0], "local", paths[0]}, paths)
	got, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.Equal(t, want, string(got))
	return paths[0], release
}

func TestEvictsOnlyWhatNobodyHolds(t *testing.T) {
	b, cache := newBucket(t, "1", "2", "3"), open(t, t.TempDir(), 25)
	first, _ := b.fetch(t, cache, "1", "contents:1")
	second, release := b.fetch(t, cache, "2", "contents:2")
	_, _, err := cache.Fetch(t.Context(), b.store, []string{"s3://b/3"})
	require.ErrorIs(t, err, s3cache.ErrFull)
	release()
	b.fetch(t, cache, "3", "contents:3")
	require.FileExists(t, first)
	require.NoFileExists(t, second)
}

func TestAnOverwrittenObjectIsFetchedAgain(t *testing.T) {
	const key = "date=1/a b+%.parquet"
	b, cache := newBucket(t, key), open(t, t.TempDir(), 0)
	old, release := b.fetch(t, cache, key, "contents:"+key)
	b.objects.Store(key, "new")
	b.fetch(t, cache, key, "new")
	require.FileExists(t, old)
	release()
	require.NoFileExists(t, old)
}

func TestCopiesOutliveTheCache(t *testing.T) {
	b, dir := newBucket(t, "1"), t.TempDir()
	for range 2 {
		cache := open(t, dir, 0)
		b.fetch(t, cache, "1", "contents:1")
		require.NoError(t, cache.Close())
	}
	require.EqualValues(t, 1, b.bodies.Load())
}

func TestFailures(t *testing.T) {
	b, cache := newBucket(t, "1"), open(t, t.TempDir(), 10)
	b.failures.Store(2)
	b.fetch(t, cache, "1", "contents:1")
	_, _, err := cache.Fetch(t.Context(), b.store, []string{"s3://b/none"})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "s3://b/none: S3 answered 404 NoSuchKey")
}

func TestUsesOnlyTheGivenCredentials(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "ambient")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "ambient")
	b, cache := newBucket(t, "1"), open(t, t.TempDir(), 0)
	b.fetch(t, cache, "1", "contents:1")
	require.Empty(t, b.authorization.Load())
	b.store.KeyID, b.store.Secret = "given", "secret"
	b.fetch(t, cache, "1", "contents:1")
	require.Contains(t, b.authorization.Load(), "Credential=given/")
}
