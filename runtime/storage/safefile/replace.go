package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"duckflow/data/durable"
)

// Replace writes a file atomically and durably, making its directory if need
// be. It keeps no copy.
func Replace(path string, data []byte, mode fs.FileMode) error {
	file, err := stage(path, data, mode)
	if err != nil {
		return err
	}
	defer file.discard()
	return file.commit()
}

// staged is content that is on the disk but not yet under its name.
type staged struct{ temporary, target string }

func stage(path string, data []byte, mode fs.FileMode) (staged, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	// The name is fixed so that crashes leave at most one such file.
	s := staged{filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new"), path}
	if err := durable.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return s, err
	}
	s.discard()
	file, err := os.OpenFile(s.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return s, err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		s.discard()
	}
	return s, err
}

func (s staged) discard() { _ = os.Remove(s.temporary) }

func (s staged) commit() error {
	if err := os.Rename(s.temporary, s.target); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(s.target))
}
