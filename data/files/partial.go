package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"duckflow/data/durable"
)

// PartialName is the name of the directory that [PartialDir] makes.
const PartialName = ".duckflow-partial"

// PartialDir makes the hidden directory in dir where files are written before
// they get their names. Writers share a lock on dir; one that finds itself
// alone, as it starts or in release, removes whatever a crash left.
func PartialDir(dir string) (partial string, release func(), err error) {
	partial = filepath.Join(dir, PartialName)
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	release = func() {
		_ = lock.Unlock()
		if alone, _ := lock.TryLock(); alone {
			_ = os.RemoveAll(partial)
			_ = lock.Unlock()
		}
	}
	release()
	// Where the lock cannot be had, no other writer has it to sweep with either.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = lock.TryRLockContext(ctx, time.Millisecond)
	if err := os.Mkdir(partial, 0o777); err != nil && !os.IsExist(err) {
		release()
		return "", nil, err
	}
	return partial, release, nil
}

// WriteWhole has write fill a temporary file, and gives that path's name once it is on disk.
func WriteWhole(path string, write func(temporary string) error) error {
	if IsStream(path) {
		return write(path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial, release, err := PartialDir(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer release()
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(partial), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = pending.Cleanup() }()
	if err := write(pending.Name()); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}
