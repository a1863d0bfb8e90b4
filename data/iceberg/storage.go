package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"duckflow/data/durable"
	"duckflow/data/s3cache"
)

// storage reaches a warehouse's files, on the local disk or in S3.
type storage struct {
	store      s3cache.Store
	cacheDir   string
	cacheLimit int64

	mu     sync.Mutex
	opened *s3cache.Cache
}

func newStorage(o Options) *storage {
	s, p := o.S3, o.Properties
	s.Endpoint = cmp.Or(s.Endpoint, p["s3.endpoint"], p["fs.s3a.endpoint"])
	s.Region = cmp.Or(s.Region, p["s3.region"], p["client.region"], p["fs.s3a.endpoint.region"])
	s.KeyID = cmp.Or(s.KeyID, p["s3.access-key-id"], p["fs.s3a.access.key"])
	s.Secret = cmp.Or(s.Secret, p["s3.secret-access-key"], p["fs.s3a.secret.key"])
	s.SessionToken = cmp.Or(s.SessionToken, p["s3.session-token"], p["fs.s3a.session.token"])
	s.VirtualHost = s.VirtualHost || cmp.Or(p["s3.path-style-access"], p["fs.s3a.path.style.access"]) == "false"
	return &storage{store: s, cacheDir: o.CacheDirectory, cacheLimit: cmp.Or(o.CacheLimit, s3cache.DefaultLimit)}
}

func (s *storage) cache() (cache *s3cache.Cache, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		s.opened, err = s3cache.Open(s.cacheDir, s.cacheLimit)
	}
	return s.opened, err
}

func (s *storage) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened != nil {
		_ = s.opened.Close()
	}
}

var scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+):/`)

// localPath returns the path that a location on this machine means. Iceberg's locations are not percent-encoded.
func localPath(location string) (string, error) {
	match := scheme.FindStringSubmatch(location)
	switch {
	case match == nil:
		return location, nil
	case match[1] == "file":
		return filepath.Clean(strings.TrimPrefix(location[len("file:"):], "//localhost")), nil
	}
	return "", fmt.Errorf("%s is in %s storage, which is not supported; local disks and S3 are", location, strings.ToUpper(match[1]))
}

// resolve makes a warehouse's location absolute, since tables record it.
func resolve(location string) (string, error) {
	if s3cache.IsURL(location) {
		return strings.TrimRight(location, "/"), nil
	}
	path, err := localPath(location)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	return "file://" + filepath.ToSlash(path), err
}

// fetch returns a local path for each location, good until release.
func (s *storage) fetch(ctx context.Context, locations []string) (paths []string, release func(), err error) {
	paths = make([]string, len(locations))
	store, remote := s.store, false
	store.Immutable = true
	for i, location := range locations {
		if paths[i] = location; s3cache.IsURL(location) {
			// A table that is dropped and made again reuses only these names.
			remote, store.Immutable = true, store.Immutable && !strings.HasSuffix(location, metadataSuffix)
		} else if paths[i], err = localPath(location); err != nil {
			return nil, nil, err
		}
	}
	if !remote {
		return paths, func() {}, nil
	}
	cache, err := s.cache()
	if err != nil {
		return nil, nil, err
	}
	return cache.Fetch(ctx, store, paths)
}

// at calls whichever of two functions suits the location.
func (s *storage) at(location string, remote func(*s3cache.Cache) error, local func(path string) error) error {
	if !s3cache.IsURL(location) {
		path, err := localPath(location)
		if err != nil {
			return err
		}
		return local(path)
	}
	cache, err := s.cache()
	if err == nil {
		err = remote(cache)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", location, err)
	}
	return nil
}

// put stores a file, which appears whole and survives a power failure. With onlyNew it may fail with [fs.ErrExist].
func (s *storage) put(ctx context.Context, location string, body *io.SectionReader, onlyNew bool) error {
	return s.at(location, func(cache *s3cache.Cache) error {
		return cache.Put(ctx, s.store, location, body, onlyNew)
	}, func(path string) error {
		return putLocal(path, body, onlyNew)
	})
}

func (s *storage) putBytes(ctx context.Context, location string, body []byte, onlyNew bool) error {
	return s.put(ctx, location, io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))), onlyNew)
}

func putLocal(path string, body io.Reader, onlyNew bool) error {
	dir := filepath.Dir(path)
	if err := durable.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(dir, "."+rand.Text()+".tmp")
	file, err := os.Create(temporary)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	_, err = io.Copy(file, body)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	publish := os.Rename
	if onlyNew {
		publish = os.Link
	}
	if err := publish(temporary, path); err != nil {
		return err
	}
	return durable.SyncDir(dir)
}

func (s *storage) remove(ctx context.Context, location string) error {
	return s.at(location, func(cache *s3cache.Cache) error { return cache.Delete(ctx, s.store, location) }, os.Remove)
}

// list returns the names in a directory that start with prefix.
func (s *storage) list(ctx context.Context, dir, prefix string) (names []string, err error) {
	err = s.at(dir, func(cache *s3cache.Cache) error {
		objects, err := cache.List(ctx, s.store, dir+"/"+prefix)
		for _, object := range objects {
			names = append(names, strings.TrimPrefix(object, dir+"/"))
		}
		return err
	}, func(path string) error {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), prefix) {
				names = append(names, entry.Name())
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return names, err
}
