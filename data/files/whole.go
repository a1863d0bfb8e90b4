package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"duckflow/data/durable"
)

// WriteWhole has write fill a temporary file, and gives that path's name once it is on disk.
func WriteWhole(path string, write func(temporary string) error) error {
	return writeWhole(path, "", write)
}

// CopyWhole is [WriteWhole] for a COPY that takes its format and compression from the file's name.
func CopyWhole(path string, write func(temporary string) error) error {
	return writeWhole(path, copyEnding(path), write)
}

// copyEnding returns an ending that means to a COPY what path's does.
func copyEnding(path string) string {
	format, compression := filepath.Ext(path), ""
	if format == ".gz" || format == ".zst" {
		format, compression = filepath.Ext(strings.TrimSuffix(path, format)), format
	}
	return unmatched(format) + compression
}

// unmatched respells an ending such as .parquet. DuckDB reads a format in any
// letter case, so one capital keeps a glob such as **/*.parquet from an unfinished file.
func unmatched(ending string) string {
	capital := min(len(ending), 2)
	return strings.ToUpper(ending[:capital]) + ending[capital:]
}

func writeWhole(path, ending string, write func(temporary string) error) error {
	if IsStream(path) {
		return write(path)
	}
	target := Canonical(path)
	partial, release, err := PartialDir(filepath.Dir(target))
	if err != nil {
		return cannotWrite(path, err)
	}
	defer release()
	file, err := createLike(filepath.Join(partial, rand.Text()+ending), target)
	if err != nil {
		return cannotWrite(path, err)
	}
	err = cmp.Or(syncDuring(file, func() error { return write(file.Name()) }), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return durable.SyncDir(filepath.Dir(target))
}

func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
}

// createLike makes a file with the permissions of another, if that exists.
func createLike(path, other string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	old, err := os.Stat(other)
	if err != nil || !old.Mode().IsRegular() {
		return os.OpenFile(path, flags, 0o666)
	}
	file, err := os.OpenFile(path, flags, old.Mode().Perm())
	if err == nil {
		_ = file.Chmod(old.Mode().Perm()) // The umask may have taken some; a file system that has none refuses.
	}
	return file, err
}

// syncDuring has the disk take a file while write fills it, so that little is left to wait for at the end.
func syncDuring(file *os.File, write func() error) error {
	const step = 4 << 20
	written, synced := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for size, poll := int64(0), time.Tick(5*time.Millisecond); ; {
			select {
			case <-written:
				synced <- err // The system reports a failure to sync only once.
				return
			case <-poll:
				if info, _ := file.Stat(); err == nil && info != nil && info.Size() >= size+step {
					size, err = info.Size(), file.Sync()
				}
			}
		}
	}()
	err := write()
	close(written)
	if err = cmp.Or(err, <-synced); err != nil {
		return err
	}
	return file.Sync()
}
