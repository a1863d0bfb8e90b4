// Package s3cache keeps a bounded set of local copies of s3:// objects, for DuckDB to read without httpfs.
package s3cache

import (
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// DefaultLimit is the size of a cache whose user chose none.
const DefaultLimit = 4 << 30

const parallelDownloads = 8

// ErrFull means that the files in use at one time do not fit in the cache.
var ErrFull = errors.New("the S3 cache is full of files in use")

// Cache is safe for concurrent use. It evicts the least recently used copy that nobody holds.
type Cache struct {
	dir    string
	limit  int64
	lock   *flock.Flock
	client *http.Client

	mu       sync.Mutex
	size     int64 // of all copies, and downloads under way
	current  map[string]*replica
	idle     list.List // of *replica, least recently used first
	fetching map[string]chan struct{}
}

// replica is one version of an object, in a file named KEY.ETAG.RANDOM.EXTENSION.
type replica struct {
	key, etag, path string
	size            int64
	holders         int
	idle            *list.Element
}

// Open returns a cache of at most limit bytes under dir. An empty dir means the user's cache directory, and a zero
// limit [DefaultLimit]. Caches that are open at once each get a subdirectory; a later one inherits its copies.
func Open(dir string, limit int64) (*Cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("S3 cache: %w", err)
		}
		dir = filepath.Join(base, "duckflow", "s3")
	}
	if limit <= 0 {
		limit = DefaultLimit
	}
	c := &Cache{limit: limit, client: newClient(), current: map[string]*replica{}, fetching: map[string]chan struct{}{}}
	if err := c.claim(dir); err != nil {
		return nil, fmt.Errorf("S3 cache: %w", err)
	}
	c.inherit()
	return c, nil
}

func (c *Cache) claim(parent string) error {
	for slot := 0; ; slot++ {
		c.dir = filepath.Join(parent, "cache-"+strconv.Itoa(slot))
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return err
		}
		c.lock = flock.New(c.dir + ".lock")
		if locked, err := c.lock.TryLock(); locked || err != nil {
			return err
		}
	}
}

func (c *Cache) inherit() {
	entries, _ := os.ReadDir(c.dir) // What cannot be listed is fetched again.
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		path := filepath.Join(c.dir, file.Name())
		parts := strings.Split(file.Name(), ".")
		if len(parts) < 3 { // an unfinished download
			_ = os.Remove(path)
			continue
		}
		etag, _ := hex.DecodeString(parts[1])
		r := &replica{key: parts[0], etag: string(etag), path: path, size: file.Size(), holders: 1}
		c.size += r.size
		c.install(r)
		c.release(r)
	}
	_ = c.reserve(0) // The limit may have shrunk; nothing is held, so this succeeds.
}

// Close leaves the copies to the next cache that is opened.
func (c *Cache) Close() error {
	c.client.CloseIdleConnections()
	return c.lock.Close()
}

// Fetch returns a local path for each of paths; those that are not S3 URLs come back unchanged. The files stay until
// release is called, which may be done more than once. A missing object is an [io/fs.ErrNotExist].
func (c *Cache) Fetch(ctx context.Context, store Store, paths []string) (local []string, release func(), err error) {
	local = slices.Clone(paths)
	held := make([]*replica, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, path := range paths {
		if !IsURL(path) {
			continue
		}
		group.Go(func() (err error) {
			if held[i], err = c.hold(ctx, store, path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			local[i] = held[i].path
			return nil
		})
	}
	release = sync.OnceFunc(func() {
		for _, r := range held {
			c.release(r)
		}
	})
	if err := group.Wait(); err != nil {
		release()
		return nil, nil, err
	}
	return local, release, nil
}

func (c *Cache) hold(ctx context.Context, store Store, object string) (*replica, error) {
	address, err := store.address(object)
	if err != nil {
		return nil, err
	}
	// A copy is only for those who could have fetched it.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", address, store.KeyID, store.Secret))
	key := hex.EncodeToString(sum[:16])

	done, err := c.takeTurn(ctx, key)
	if err != nil {
		return nil, err
	}
	defer done()
	known := c.holdCurrent(key)
	if known != nil && store.Immutable {
		return known, nil
	}
	fresh, err := c.download(ctx, store, address, key, known)
	if fresh != known {
		c.release(known)
	}
	return fresh, err
}

// takeTurn lets one caller at a time fetch an object, so that the others find its copy.
func (c *Cache) takeTurn(ctx context.Context, key string) (done func(), err error) {
	for ctx.Err() == nil {
		c.mu.Lock()
		turn, busy := c.fetching[key]
		if !busy {
			turn = make(chan struct{})
			c.fetching[key] = turn
			c.mu.Unlock()
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.fetching, key)
				close(turn)
			}, nil
		}
		c.mu.Unlock()
		select {
		case <-turn:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (c *Cache) holdCurrent(key string) *replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.current[key]
	if r == nil {
		return nil
	}
	if r.holders == 0 {
		if _, err := os.Stat(r.path); err != nil { // Anyone may empty a cache directory.
			c.discard(r)
			return nil
		}
		c.idle.Remove(r.idle)
	}
	r.holders++
	return r
}

// install makes r the version that later fetches get.
func (c *Cache) install(r *replica) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.current[r.key]; old != nil && old.holders == 0 {
		c.discard(old)
	}
	c.current[r.key] = r
}

func (c *Cache) release(r *replica) {
	if r == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.holders--; r.holders > 0 {
		return
	}
	r.idle = c.idle.PushBack(r)
	if c.current[r.key] != r {
		c.discard(r)
	}
}

// discard removes an idle copy. The caller holds c.mu.
func (c *Cache) discard(r *replica) {
	c.idle.Remove(r.idle)
	if c.current[r.key] == r {
		delete(c.current, r.key)
	}
	c.size -= r.size
	_ = os.Remove(r.path)
}

// reserve makes room for size more bytes, or gives them back if size is negative.
func (c *Cache) reserve(size int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.size+size > c.limit {
		if c.idle.Len() == 0 || size > c.limit {
			return fmt.Errorf("%w: %s more do not fit in its %s", ErrFull, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(c.limit)))
		}
		c.discard(c.idle.Front().Value.(*replica))
	}
	c.size += size
	return nil
}
