// Package safefile keeps a small file through power cuts and bad sectors. A
// write is atomic and synced, and leaves a second copy beside the file; a read
// that finds the file damaged restores it from that copy.
package safefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is a path and how to keep it. One goroutine at a time may use a path.
type File struct {
	Path string
	// Mode is for a new file; 0 means 0o644. An existing file keeps its own.
	Mode fs.FileMode
	// KeepPrevious also keeps the version before the last write, under
	// Node-RED's name for it: .NAME.backup.
	KeepPrevious bool
	// ReadOnly keeps Read from making a copy or mending the file.
	ReadOnly bool
}

// ErrDamaged marks a file that is damaged and has no good copy.
var ErrDamaged = errors.New("there is no good copy")

func (f File) sibling(suffix string) string {
	return filepath.Join(filepath.Dir(f.Path), "."+strings.TrimPrefix(filepath.Base(f.Path), ".")+suffix)
}

func (f File) good() string     { return f.sibling(".good") }
func (f File) previous() string { return f.sibling(".backup") }

// Write replaces the file and its copy. If it fails, as on a full disk, the
// file holds the old or the new content, whole.
func (f File) Write(data []byte) error {
	file, err := stage(f.Path, data, f.mode())
	if err != nil {
		return err
	}
	defer file.discard()
	spare, err := stage(f.good(), data, f.mode())
	if err != nil {
		return err
	}
	defer spare.discard()
	if err := file.commit(); err != nil {
		return err
	}
	if f.KeepPrevious {
		if err := os.Rename(f.good(), f.previous()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return spare.commit()
}

// Read returns the file's content once check accepts it; check's last call is
// for the content returned. A file that check refuses is kept aside and
// restored from the newest good copy, with a warning in log.
//
// A missing file gives fs.ErrNotExist. A damaged one with no good copy gives
// [ErrDamaged], and nothing is changed.
func (f File) Read(log *slog.Logger, check func([]byte) error) ([]byte, error) {
	data, damage := os.ReadFile(f.Path)
	if errors.Is(damage, fs.ErrNotExist) || errors.Is(damage, fs.ErrPermission) {
		return nil, damage
	}
	if damage == nil {
		if damage = check(data); damage == nil {
			f.refreshCopy(data)
			return data, nil
		}
	}
	for _, source := range f.copies() {
		data, err := os.ReadFile(source)
		if err != nil || check(data) != nil {
			continue
		}
		if f.ReadOnly {
			log.Warn("a file is damaged, so its last good copy is used", "file", f.Path, "damage", damage, "copy", source)
			return data, nil
		}
		aside, err := f.SetAside()
		if err == nil {
			err = Replace(f.Path, data, f.mode())
		}
		log.Warn("a damaged file was replaced by its last good copy",
			"file", f.Path, "damage", damage, "copy", source, "kept", aside)
		if err != nil {
			log.Error("the restored file could not be saved", "file", f.Path, "error", err)
		}
		return data, nil
	}
	return nil, fmt.Errorf("%s is damaged (%w), and %w", f.Path, damage, ErrDamaged)
}

// refreshCopy covers a file that another program wrote. A read-only directory
// is no reason not to start, so failure is ignored.
func (f File) refreshCopy(data []byte) {
	if kept, err := os.ReadFile(f.good()); !f.ReadOnly && (err != nil || !bytes.Equal(kept, data)) {
		_ = Replace(f.good(), data, f.mode())
	}
}

// copies lists the copies, newest first: Node-RED may have saved since we did.
func (f File) copies() []string {
	modified := func(path string) (t time.Time) {
		if info, err := os.Stat(path); err == nil {
			t = info.ModTime()
		}
		return t
	}
	paths := []string{f.good(), f.previous()}
	slices.SortStableFunc(paths, func(a, b string) int { return modified(b).Compare(modified(a)) })
	return paths
}

// SetAside keeps the file's present content under a new name, which it returns.
// The file itself stays until it is written, so that a crash in between does
// not make it look deleted.
func (f File) SetAside() (string, error) {
	aside := f.Path + ".damaged-" + time.Now().UTC().Format("20060102T150405.000Z")
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return aside, os.Rename(f.Path, aside)
	}
	return aside, Replace(aside, data, f.mode())
}

// Remove deletes the file and its copies.
func (f File) Remove() error {
	for _, path := range []string{f.Path, f.good(), f.previous()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f File) mode() fs.FileMode {
	if info, err := os.Stat(f.Path); err == nil {
		return info.Mode().Perm()
	}
	return cmp.Or(f.Mode, 0o644)
}
