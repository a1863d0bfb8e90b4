package npm

import "os/exec"

// Tether does nothing on Windows.
func Tether(*exec.Cmd) {}

// KillGroup ends the command.
func KillGroup(command *exec.Cmd) { _ = command.Process.Kill() }
