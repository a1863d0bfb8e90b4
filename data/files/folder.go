package files

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"duckflow/data/durable"
)

// FolderCopy is a COPY that fills a folder with files. They are all written and synced elsewhere before
// any appears. A new folder then appears in one step, and one that exists gets its files one by one.
type FolderCopy struct {
	Path string
	// Extension is that of the files, without its dot.
	Extension string
	// Overwrite then deletes the folder's other files. Add keeps them.
	Overwrite, Add bool
}

// Run has write do the COPY to another folder, with another extension. It calls
// write with the COPY's own if DuckDB will refuse the folder, so that it says why.
func (c FolderCopy) Run(write func(folder, extension string) error) error {
	target := Canonical(c.Path)
	home := filepath.Dir(target)
	if info, err := os.Stat(target); err == nil && !info.IsDir() {
		return write(c.Path, c.Extension)
	} else if err == nil {
		home = target // It may be a disk of its own.
	}
	partial, release, err := PartialDir(home)
	if err != nil {
		return cannotWrite(c.Path, err)
	}
	defer release()
	var old []string
	if home == target && !c.Add {
		if old, _, err = contents(target); err != nil {
			return err
		} else if old != nil && !c.Overwrite {
			return write(c.Path, c.Extension)
		}
	}
	stage, unfinished := filepath.Join(partial, rand.Text()+copyEnding(c.Path)), unmatched("."+c.Extension)
	defer os.RemoveAll(stage)
	if err := write(stage, unfinished[1:]); err != nil {
		return err
	}
	written, err := finish(stage, unfinished, "."+c.Extension)
	if err == nil {
		err = moveInto(stage, target)
	}
	if err == nil {
		err = durable.SyncDir(home)
	}
	for i := 0; i < len(old) && err == nil; i++ {
		if path := filepath.Join(target, old[i]); !written[old[i]] {
			err = cmp.Or(os.Remove(path), durable.SyncDir(filepath.Dir(path)))
		}
	}
	return err
}

// contents lists all that is under a folder, and the folder itself, by relative paths.
func contents(root string) (files, folders []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(root, path)
		switch {
		case err != nil:
		case entry.Name() == PartialName:
			return fs.SkipDir
		case entry.IsDir():
			folders = append(folders, relative)
		default:
			files = append(files, relative)
		}
		return err
	})
	return files, folders, err
}

// finish puts a folder's files on disk and gives them their extension. It returns their relative paths.
func finish(stage, unfinished, extension string) (written map[string]bool, err error) {
	files, folders, err := contents(stage)
	if err = cmp.Or(err, syncAll(stage, files)); err != nil {
		return nil, err
	}
	written = map[string]bool{}
	for _, name := range files {
		at := strings.LastIndex(name, unfinished)
		if at < 0 {
			continue
		}
		final := name[:at] + extension + name[at+len(unfinished):]
		if err := os.Rename(filepath.Join(stage, name), filepath.Join(stage, final)); err != nil {
			return nil, err
		}
		written[final] = true
	}
	return written, syncAll(stage, folders)
}

// syncAll syncs several at once, which a journal can serve with one write.
func syncAll(root string, names []string) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, name := range names {
		group.Go(func() error { return durable.SyncDir(filepath.Join(root, name)) })
	}
	return group.Wait()
}

// moveInto renames a file or folder, or moves a folder's contents into one that exists.
func moveInto(from, to string) error {
	err := os.Rename(from, to)
	if info, _ := os.Stat(to); err == nil || info == nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(from)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = moveInto(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
	}
	return cmp.Or(err, durable.SyncDir(to))
}
