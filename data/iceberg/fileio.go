package iceberg

import (
	"bytes"
	"context"
	"os"
	"sync"

	iceio "github.com/apache/iceberg-go/io"
)

// open gives iceberg-go its view of the storage.
func (s *storage) open(ctx context.Context) (iceio.IO, error) { return fileIO{s, ctx}, nil }

type fileIO struct {
	*storage
	ctx context.Context
}

func (f fileIO) Open(location string) (iceio.File, error) {
	paths, release, err := f.fetch(f.ctx, []string{location})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(paths[0])
	if err != nil {
		release()
		return nil, err
	}
	return heldFile{file, release}, nil
}

func (f fileIO) Remove(location string) error { return f.remove(f.ctx, location) }

func (f fileIO) WriteFile(location string, body []byte) error {
	return f.putBytes(f.ctx, location, body, false)
}

func (f fileIO) Create(location string) (iceio.FileWriter, error) {
	return &newFile{store: func(body []byte) error { return f.WriteFile(location, body) }}, nil
}

type heldFile struct {
	*os.File
	release func()
}

func (h heldFile) Close() error {
	defer h.release()
	return h.File.Close()
}

// newFile is a metadata file, which is small enough to gather in memory.
type newFile struct {
	bytes.Buffer
	store func([]byte) error
	once  sync.Once
	err   error
}

func (n *newFile) Close() error {
	n.once.Do(func() { n.err = n.store(n.Bytes()) })
	return n.err
}
