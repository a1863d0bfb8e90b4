package timeindex

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"duckflow/data/s3cache"
	"duckflow/data/sqltext"
)

const (
	cacheSizeSetting      = "gigapi_cache_size"
	cacheDirectorySetting = "gigapi_cache_directory"
)

func isSetting(l sqltext.Lexer) bool {
	return (l.Take("SET", "GLOBAL") || l.Take("SET")) && l.IsAny(cacheSizeSetting, cacheDirectorySetting)
}

func (x *Extension) set(l sqltext.Lexer) error {
	_ = l.Take("SET", "GLOBAL") || l.Take("SET")
	setting := l.Token
	if l.Next(); !l.Take("=") && !l.Take("TO") || l.Kind != sqltext.String {
		return fmt.Errorf("write SET %s = '…'", setting.Text)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	dir, limit := x.cacheDir, x.cacheLimit
	if setting.Is(cacheDirectorySetting) {
		dir = l.Unquoted()
	} else if size, err := humanize.ParseBytes(l.Unquoted()); err == nil && int64(size) > 0 {
		limit = int64(size)
	} else {
		return fmt.Errorf("%s is %s, not a size such as '2GB'", cacheSizeSetting, l.Text)
	}
	if x.cache != nil && (dir != x.cacheDir || limit != x.cacheLimit) {
		return fmt.Errorf("%s cannot change once the cache is in use: set it in the database's start-up SQL", setting.Text)
	}
	x.cacheDir, x.cacheLimit = dir, limit
	return nil
}

func (x *Extension) closeCache() error {
	if x.cache == nil {
		return nil
	}
	return x.cache.Close()
}

// bucketOf returns the cache, and the store of the secret with the longest scope that covers url.
func (x *Extension) bucketOf(url string) (cache *s3cache.Cache, store s3cache.Store, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	longest := -1
	for _, secret := range x.buckets {
		if len(secret.scope) > longest && strings.HasPrefix(url, secret.scope) {
			longest, store = len(secret.scope), secret.store
		}
	}
	if longest < 0 {
		return nil, store, fmt.Errorf("no secret says how to reach %s: CREATE SECRET (TYPE s3, KEY_ID '…', SECRET '…', REGION '…')", url)
	}
	if x.cache == nil {
		x.cache, err = s3cache.Open(x.cacheDir, x.cacheLimit)
	}
	return x.cache, store, err
}

// local returns paths with copies in place of s3:// URLs, which last until the job ends.
func (j *job) local(ctx context.Context, paths []string) ([]string, error) {
	var cache *s3cache.Cache
	positions := map[s3cache.Store][]int{}
	for i, path := range paths {
		if s3cache.IsURL(path) {
			opened, store, err := j.bucketOf(path)
			if err != nil {
				return nil, err
			}
			cache, positions[store] = opened, append(positions[store], i)
		}
	}
	local := slices.Clone(paths)
	for store, at := range positions {
		urls := make([]string, len(at))
		for i := range at {
			urls[i] = paths[at[i]]
		}
		copies, release, err := cache.Fetch(ctx, store, urls)
		if errors.Is(err, s3cache.ErrFull) {
			err = fmt.Errorf("%w; ask for less time, or raise %s", err, cacheSizeSetting)
		}
		if err != nil {
			return nil, err
		}
		j.cleanup = append(j.cleanup, release)
		for i := range at {
			local[at[i]] = copies[i]
		}
	}
	return local, nil
}

// fetchFooter saves the end of a Parquet object, from which DuckDB can read its schema and statistics.
func (j *job) fetchFooter(ctx context.Context, url, to string) error {
	const magic, trailer, usual, largest = "PAR1", 8, 16 << 10, 64 << 20
	cache, store, err := j.bucketOf(url)
	if err != nil {
		return err
	}
	tail, err := cache.Tail(ctx, store, url, usual)
	if err == nil && len(tail) == usual && string(tail[usual-len(magic):]) == magic {
		if size := int64(binary.LittleEndian.Uint32(tail[usual-trailer:])) + trailer; size > usual {
			tail, err = cache.Tail(ctx, store, url, min(size, largest))
		}
	}
	if err != nil {
		return storageError{err}
	}
	return os.WriteFile(to, append([]byte(magic), tail...), 0o600)
}
