//go:build unix && !linux

package npm

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
