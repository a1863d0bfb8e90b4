//go:build unix

package syserr

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"
)

func name(errno syscall.Errno) string { return cmp.Or(unix.ErrnoName(errno), "UNKNOWN") }
