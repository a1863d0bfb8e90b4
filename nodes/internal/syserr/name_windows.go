package syserr

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/windows"
)

func name(errno syscall.Errno) string {
	switch {
	case errno.Is(fs.ErrNotExist):
		return "ENOENT"
	case errno.Is(fs.ErrPermission):
		return "EPERM"
	case errno.Is(fs.ErrExist):
		return "EEXIST"
	case errno == windows.ERROR_DISK_FULL, errno == windows.ERROR_HANDLE_DISK_FULL:
		return "ENOSPC"
	case errno == windows.ERROR_SHARING_VIOLATION:
		return "EBUSY"
	}
	return "UNKNOWN"
}
