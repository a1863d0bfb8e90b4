package files

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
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
