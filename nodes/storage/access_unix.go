//go:build unix

package storage

import (
	"io/fs"
	"os"
	"syscall"
)

// restoreAccess gives a file the owner and mode of the one that it replaced,
// as far as we are allowed to.
func restoreAccess(path string, old fs.FileInfo) {
	if owner, ok := old.Sys().(*syscall.Stat_t); ok && os.Chown(path, int(owner.Uid), int(owner.Gid)) != nil {
		_ = os.Chown(path, -1, int(owner.Gid))
	}
	_ = os.Chmod(path, old.Mode().Perm())
}
