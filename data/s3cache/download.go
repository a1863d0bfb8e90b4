package s3cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"time"
)

const (
	attempts   = 3
	stallLimit = 30 * time.Second
	// A longer ETag would not fit in a file name.
	longestETag = 80
)

var plainExtension = regexp.MustCompile(`(\.\w{1,8}){1,2}$`)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = parallelDownloads
	return &http.Client{
		Transport: transport,
		// A redirect would take the session token to a host that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// download returns known if the store has nothing newer, or else a new copy, held.
func (c *Cache) download(ctx context.Context, store Store, address *url.URL, key string, known *replica) (*replica, error) {
	for attempt := 1; ; attempt++ {
		r, err := c.get(ctx, store, address, key, known)
		refused, isRefusal := errors.AsType[*refusal](err)
		if err == nil || attempt == attempts || errors.Is(err, ErrFull) || isRefusal && !refused.temporary() {
			return r, err
		}
		select {
		case <-time.After(time.Duration(attempt*attempt) * 100 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Cache) get(ctx context.Context, store Store, address *url.URL, key string, known *replica) (*replica, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("S3 sent nothing for %v", stallLimit)) })
	defer stall.Stop()

	var etag string
	if known != nil {
		etag = known.etag
	}
	request, err := store.request(ctx, address, etag)
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && known != nil {
		return known, nil
	}
	if response.StatusCode != http.StatusOK {
		return nil, refusalOf(response)
	}

	r := &replica{key: key, holders: 1}
	if etag := response.Header.Get("ETag"); len(etag) <= longestETag {
		r.etag = etag
	}
	extension := plainExtension.FindString(path.Base(address.Path))
	r.path = filepath.Join(c.dir, fmt.Sprintf("%s.%x.%s%s", key, r.etag, rand.Text()[:8], extension))
	if r.size, err = c.save(r.path, response, stall); err != nil {
		return nil, err
	}
	c.install(r)
	return r, nil
}

// save writes a response's body to a file that is whole or absent, even after a power failure.
func (c *Cache) save(name string, response *http.Response, stall *time.Timer) (size int64, err error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(c.dir, "partial")
	if err != nil {
		return 0, err
	}
	to := &meteredFile{cache: c, file: file, stall: stall}
	if err = to.grow(response.ContentLength); err == nil {
		_, err = io.Copy(to, response.Body)
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		_ = c.reserve(-to.reserved)
	}
	return to.reserved, err
}

// meteredFile takes room in the cache before it writes, since a response need not state its length.
type meteredFile struct {
	cache             *Cache
	file              *os.File
	stall             *time.Timer
	written, reserved int64
}

func (m *meteredFile) grow(size int64) error {
	if size <= m.reserved {
		return nil
	}
	if err := m.cache.reserve(size - m.reserved); err != nil {
		return err
	}
	m.reserved = size
	return nil
}

func (m *meteredFile) Write(p []byte) (int, error) {
	m.stall.Reset(stallLimit)
	m.written += int64(len(p))
	if err := m.grow(m.written); err != nil {
		return 0, err
	}
	return m.file.Write(p)
}
