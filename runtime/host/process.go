package host

import (
	"bufio"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"duckflow/data/scratch"
	"duckflow/runtime/host/npm"
)

//go:embed child/*.cjs
var scripts embed.FS

// exitGrace is how long the child gets to leave once its pipe has closed.
const exitGrace = 2 * time.Second

// run is the child's life. Afterwards the cause of c.ctx says why it ended.
func (c *child) run() {
	defer c.everyRoute.CloseIdleConnections()
	defer c.adminRoutes.CloseIdleConnections()
	if err := c.execute(); err != nil {
		c.stop(fmt.Errorf("the Node.js host could not start: %w", err))
	}
}

func (c *child) execute() (err error) {
	program, err := npm.Node()
	if err != nil {
		return err
	}
	if c.runtime, err = c.host.Packages.Runtime(c.ctx); err != nil {
		return err
	}
	// Only we can enter the directory, and so reach the socket.
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return err
	}
	defer remove()
	source, _ := fs.Sub(scripts, "child")
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	c.socket = filepath.Join(dir, "http")

	// Commands, events, answers, standard output and standard error.
	var ours, theirs [5]*os.File
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return err
		}
		if i == 0 || i == 2 {
			ours[i], theirs[i] = theirs[i], ours[i]
		}
		defer ours[i].Close()
		defer theirs[i].Close()
	}
	command := exec.CommandContext(c.ctx, program, filepath.Join(dir, "main.cjs"))
	command.ExtraFiles, command.Stdout, command.Stderr = theirs[:3], theirs[3], theirs[4]
	command.Cancel, command.WaitDelay = func() error { return nil }, exitGrace // The closed pipe tells it to go.
	npm.Tether(command)
	runtime.LockOSThread() // Linux ties the child to the thread that starts it.
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		return err
	}
	for _, file := range theirs {
		file.Close()
	}
	c.host.Log.Info("starting the Node.js host", "pid", command.Process.Pid)
	c.supervise(command, ours)
	return nil
}

func (c *child) supervise(command *exec.Cmd, pipes [5]*os.File) {
	var readers, others sync.WaitGroup
	var lastError string
	others.Go(func() { c.writeCommands(pipes[0]) })
	others.Go(func() { c.writeAnswers(pipes[2]) })
	others.Go(c.tidy)
	readers.Go(func() { c.readEvents(bufio.NewReaderSize(pipes[1], 1<<16)) })
	readers.Go(func() { c.logLines(pipes[3], slog.LevelInfo) })
	readers.Go(func() { lastError = c.logLines(pipes[4], slog.LevelWarn) })
	_ = command.Wait()
	npm.KillGroup(command)
	// What it sent last still counts, but a process that it detached may hold a pipe open.
	for _, pipe := range pipes[3:] {
		_ = pipe.SetReadDeadline(time.Now().Add(exitGrace))
	}
	readers.Wait()
	c.stop(fmt.Errorf("the Node.js host stopped (%s)%s", command.ProcessState, lastError))
	others.Wait()
}

// logLines logs what the child prints, and returns the last line that names an error, after a colon.
func (c *child) logLines(pipe io.Reader, level slog.Level) (lastError string) {
	for lines := bufio.NewReaderSize(pipe, 1<<16); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return lastError
		}
		if text := string(line); strings.TrimSpace(text) != "" {
			c.host.Log.Log(context.Background(), level, text, "from", "Node.js")
			if class, _, _ := strings.Cut(text, ":"); strings.HasSuffix(class, "Error") && class[0] != ' ' {
				lastError = ": " + text
			}
		}
	}
}
