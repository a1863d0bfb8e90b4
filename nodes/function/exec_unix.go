//go:build unix

package function

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// newCommand makes a command that leads a process group, so that a signal
// reaches the whole of a pipeline.
func newCommand(line string, direct, _ bool) *exec.Cmd {
	words := []string{"/bin/sh", "-c", line}
	if direct {
		words = spawnWords(line)
	} else if _, err := os.Stat("/bin/bash"); err == nil && runtime.GOOS == "linux" {
		words[0] = "/bin/bash"
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func signalNamed(name string) os.Signal {
	if signal := unix.SignalNum(name); signal != 0 {
		return signal
	}
	return nil
}

func signalGroup(leader *os.Process, signal os.Signal) {
	_ = syscall.Kill(-leader.Pid, signal.(syscall.Signal)) // it may just have ended
}

func endingSignal(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}

// guardScript is told which process groups are running, a line at each change.
// When its input ends, as it does however we die, it kills them.
const guardScript = `trap '' HUP INT TERM; while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done`

// processGuard keeps an engine's commands from outliving it.
type processGuard struct {
	mu     sync.Mutex
	groups map[int]bool
	shell  *exec.Cmd
	input  io.WriteCloser
}

func (g *processGuard) start(cmd *exec.Cmd) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shell == nil {
		// A system with no shell can still spawn commands, though unguarded.
		g.groups, g.shell = map[int]bool{}, exec.Command("/bin/sh", "-c", guardScript)
		g.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if input, err := g.shell.StdinPipe(); err == nil && g.shell.Start() == nil {
			g.input = input
		}
	}
	err := cmd.Start()
	if err == nil {
		g.groups[cmd.Process.Pid] = true
		g.update()
	}
	return err
}

func (g *processGuard) release(leader *os.Process) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.groups, leader.Pid)
	g.update()
}

func (g *processGuard) update() {
	var line []byte
	for group := range g.groups {
		line = fmt.Append(line, group, " ")
	}
	if g.input != nil {
		_, _ = g.input.Write(append(line, '\n'))
	}
}

// Close kills whatever is still running.
func (g *processGuard) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.input != nil {
		_ = g.input.Close()
		_ = g.shell.Wait() // it fails if a group had already gone
	}
	return nil
}
