package s3cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Put stores an object. With onlyNew, one that is already there stays, and the error is an [io/fs.ErrExist].
func (c *Cache) Put(ctx context.Context, store Store, object string, body *io.SectionReader, onlyNew bool) error {
	address, err := store.address(object)
	if err != nil {
		return err
	}
	header := http.Header{}
	if onlyNew {
		header.Set("If-None-Match", "*")
	}
	return c.exchange(ctx, store, http.MethodPut, address, header, body, nil)
}

// Delete removes an object.
func (c *Cache) Delete(ctx context.Context, store Store, object string) error {
	address, err := store.address(object)
	if err != nil {
		return err
	}
	return c.exchange(ctx, store, http.MethodDelete, address, http.Header{}, nil, nil)
}

// List returns the URLs of the objects that start with prefix, an s3:// URL, and have no slash after it.
func (c *Cache) List(ctx context.Context, store Store, prefix string) ([]string, error) {
	return c.list(ctx, store, prefix, url.Values{"delimiter": {"/"}})
}

// Walk is List at any depth.
func (c *Cache) Walk(ctx context.Context, store Store, prefix string) ([]string, error) {
	return c.list(ctx, store, prefix, url.Values{})
}

func (c *Cache) list(ctx context.Context, store Store, prefix string, query url.Values) (objects []string, err error) {
	const anyKey = "_" // since prefix may be a whole bucket, which has no address as an object
	address, err := store.address(prefix + anyKey)
	if err != nil {
		return nil, err
	}
	key := strings.SplitN(prefix, "/", 4)[3]
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, key+anyKey), ""
	query.Set("list-type", "2")
	query.Set("prefix", key)
	for {
		var page struct {
			Keys []string `xml:"Contents>Key"`
			Next string   `xml:"NextContinuationToken"`
		}
		address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		if err := c.exchange(ctx, store, http.MethodGet, address, http.Header{}, nil, func(body io.Reader) error { return xml.NewDecoder(body).Decode(&page) }); err != nil {
			return nil, err
		}
		for _, found := range page.Keys {
			objects = append(objects, strings.TrimSuffix(prefix, key)+found)
		}
		if page.Next == "" {
			return objects, nil
		}
		query.Set("continuation-token", page.Next)
	}
}

// Tail returns the last size bytes of an object, or all of a smaller one. It caches nothing.
func (c *Cache) Tail(ctx context.Context, store Store, object string, size int64) (tail []byte, err error) {
	address, err := store.address(object)
	if err != nil {
		return nil, err
	}
	err = c.exchange(ctx, store, http.MethodGet, address, http.Header{"Range": {fmt.Sprintf("bytes=-%d", size)}}, nil, func(body io.Reader) error {
		if tail, err = io.ReadAll(io.LimitReader(body, size+1)); int64(len(tail)) > size {
			return errors.New("S3 sent more than the range that was asked for")
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	return tail, nil
}

// exchange makes one request, with body if it is not nil, and gives the answer to read if that is not.
func (c *Cache) exchange(ctx context.Context, store Store, method string, address *url.URL, header http.Header, body *io.SectionReader, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if body != nil {
		if request.ContentLength, err = io.Copy(hash, io.NewSectionReader(body, 0, body.Size())); err != nil {
			return err
		}
	}
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("S3 took nothing and sent nothing for %v", stallLimit)) })
	defer stall.Stop()
	if request.Header = header; request.ContentLength > 0 {
		request.Body = io.NopCloser(io.TeeReader(body, heartbeat{stall}))
	}
	if err := store.sign(request, hex.EncodeToString(hash.Sum(nil))); err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return refusalOf(response)
	}
	if read == nil {
		return nil
	}
	return read(io.TeeReader(response.Body, heartbeat{stall}))
}

type heartbeat struct{ stall *time.Timer }

func (h heartbeat) Write(p []byte) (int, error) {
	h.stall.Reset(stallLimit)
	return len(p), nil
}
