//go:build unix

package npm

import (
	"os/exec"
	"syscall"
)

// Tether keeps the terminal's Ctrl-C from a command, which must outlast our
// drain, and where the system can, kills it when the starting thread ends.
func Tether(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(command.SysProcAttr)
}

// KillGroup ends what a tethered command has left running.
func KillGroup(command *exec.Cmd) { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
