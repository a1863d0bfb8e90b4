// Package scratch makes temporary directories that do not outlast a crash for long.
package scratch

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const prefix = "duckflow-scratch-"

// Dir makes a directory in parent or, if that is "", in the system's place for
// them. It is locked until remove is called, and a later call sweeps away those that are not.
func Dir(parent string) (dir string, remove func(), err error) {
	parent = cmp.Or(parent, os.TempDir())
	sweep(parent)
	locked, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", func() {}, err
	}
	lock := lockOf(locked)
	_ = lock.Lock() // Where locks do not work, nothing is swept either.
	remove = func() {
		_ = os.RemoveAll(locked)
		_ = lock.Unlock()
	}
	// An export locks the directory that it writes in, and would wait for ours.
	dir = filepath.Join(locked, "d")
	if err := os.Mkdir(dir, 0o700); err != nil {
		remove()
		return "", func() {}, err
	}
	return dir, remove, nil
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		// A new, empty one may not be locked yet.
		content, _ := os.ReadDir(dir)
		if info, err := entry.Info(); err != nil || len(content) == 0 && time.Since(info.ModTime()) < time.Hour {
			continue
		}
		lock := lockOf(dir)
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = os.RemoveAll(dir)
			_ = lock.Unlock()
		}
	}
}
