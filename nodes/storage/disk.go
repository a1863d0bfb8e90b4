package storage

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"duckflow/data/durable"
	"duckflow/nodes/internal/syserr"
	"duckflow/runtime/storage/safefile"
)

// action is what a file node does, as flows save it. Anything else appends.
type action string

const (
	overwrite action = "true"
	remove    action = "delete"
)

func (a action) failure() string {
	switch a {
	case overwrite:
		return "failed to write to file"
	case remove:
		return "failed to delete file"
	}
	return "failed to append to file"
}

// pathLocks keeps an engine's file nodes from writing one file at once.
type pathLocks struct {
	seed  maphash.Seed
	locks [64]sync.Mutex
}

func newPathLocks() *pathLocks { return &pathLocks{seed: maphash.MakeSeed()} }

func (p *pathLocks) of(path string) *sync.Mutex {
	return &p.locks[maphash.String(p.seed, path)%uint64(len(p.locks))]
}

// disk is the part of a file node that runs off the loop.
type disk struct {
	action    action
	createDir bool
	locks     *pathLocks
}

// apply carries out writes, those for one file together, and notes their errors.
func (d disk) apply(writes []*write) {
	var paths []string
	byPath := map[string][]*write{}
	for _, w := range writes {
		if d.action == remove {
			d.fail([]*write{w}, unlink(w.path))
			continue
		}
		if byPath[w.path] == nil {
			paths = append(paths, w.path)
		}
		byPath[w.path] = append(byPath[w.path], w)
	}
	for _, path := range paths {
		d.fail(byPath[path], d.toFile(path, byPath[path]))
	}
}

func (d disk) fail(writes []*write, err error) {
	if err != nil {
		err = fmt.Errorf("%s: %w", d.action.failure(), syserr.Describe(err, writes[0].path))
		for _, w := range writes {
			w.err = err
		}
	}
}

// unlink is os.Remove, except that it leaves an empty directory alone.
func unlink(path string) error {
	if err := syscall.Unlink(path); err != nil {
		return &fs.PathError{Op: "unlink", Path: path, Err: err}
	}
	return nil
}

func (d disk) toFile(path string, writes []*write) error {
	if d.createDir {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	resolved, _ := filepath.EvalSymlinks(path)
	resolved, _ = filepath.Abs(cmp.Or(resolved, path))
	// A pipe, a device or a kernel setting takes each write as an event of its own.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || isKernelFile(path) || isKernelFile(resolved) {
		for _, w := range writes {
			d.fail([]*write{w}, d.inPlace(path, w.data))
		}
		return nil
	}
	lock := d.locks.of(resolved)
	lock.Lock()
	defer lock.Unlock()
	if d.action == overwrite {
		return d.replace(path, writes[len(writes)-1].data)
	}
	return appendAll(path, writes)
}

func isKernelFile(path string) bool {
	return strings.HasPrefix(path, "/sys/") || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")
}

func (d disk) inPlace(path string, data []byte) error {
	mode := os.O_APPEND
	if d.action == overwrite {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}

// replace gives path its new content all at once, or leaves it as it was.
func (d disk) replace(path string, data []byte) error {
	// Renaming would get round the file's own permissions, so try those first.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if _, noDirectory := os.Stat(filepath.Dir(path)); noDirectory != nil {
			return err
		}
		return safefile.Replace(path, data, 0o666)
	} else if err != nil {
		return err
	}
	info, err := old.Stat()
	if err = cmp.Or(err, old.Close()); err != nil {
		return err
	}
	err = safefile.Replace(path, data, info.Mode().Perm())
	// In a directory that is not ours, or as a mount point, a file cannot be swapped.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EROFS) {
		return d.inPlace(path, data)
	} else if err == nil {
		restoreAccess(path, info)
	}
	return err
}

// appendAll adds all of writes to a file, durably, or none of them. The file
// is opened each time so that it can be rotated or deleted in between.
func appendAll(path string, writes []*write) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	size := 0
	for _, w := range writes {
		size += len(w.data)
	}
	out := bufio.NewWriterSize(file, min(size, 1<<20))
	for _, w := range writes {
		if len(w.data) > out.Available() {
			_ = out.Flush() // so that no system call holds half a message; the error stays in out
		}
		_, _ = out.Write(w.data)
	}
	if err = out.Flush(); err == nil {
		err = file.Sync()
	}
	if err != nil {
		_ = file.Truncate(before.Size())
	} else if before.Size() == 0 {
		_ = durable.SyncDir(filepath.Dir(path)) // Not every file system can.
	}
	return err
}
