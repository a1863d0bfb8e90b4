package function

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"duckflow/nodes/internal/syserr"
	"duckflow/runtime/message"
)

const (
	// maxCommandOutput is for each of stdout and stderr, when they are gathered.
	maxCommandOutput = 10_000_000
	// killGrace is how long a command gets to act on SIGTERM before SIGKILL.
	killGrace = 2 * time.Second
)

// execResult is how a command ended.
type execResult struct {
	code           message.Value // null if a signal ended it
	signal         string
	stdout, stderr []byte
	err            error // it could not start, or wrote too much
	stopped        bool  // it was ended because the flow stopped
}

// execute runs off the loop. It closes started once the command has, or cannot.
func (n *execNode) execute(run *execRun, started chan<- struct{}) (result execResult) {
	cmd, pipes, err := n.start(run.line)
	close(started)
	if err != nil {
		return n.notStarted(run.line, err)
	}
	defer n.processes.release(cmd.Process)
	n.host.Post(func() {
		run.pid = cmd.Process.Pid
		n.show("blue", "pid:"+strconv.Itoa(run.pid))
	})
	overflow, ended := make(chan string, len(pipes)), make(chan struct{})
	var readers sync.WaitGroup
	for output, gathered := range []*[]byte{execStdout: &result.stdout, execStderr: &result.stderr} {
		readers.Go(func() {
			if n.spawn {
				n.stream(run, output, pipes[output])
				return
			}
			if *gathered, _ = io.ReadAll(io.LimitReader(pipes[output], maxCommandOutput+1)); len(*gathered) > maxCommandOutput {
				*gathered = (*gathered)[:maxCommandOutput]
				overflow <- [...]string{"stdout", "stderr"}[output]
			}
		})
	}
	var supervisor sync.WaitGroup
	var overflown string
	supervisor.Go(func() { overflown, result.stopped = n.supervise(run, cmd.Process, pipes, overflow, ended) })
	readers.Wait()
	_ = cmd.Wait() // the state below says more
	close(ended)
	if supervisor.Wait(); overflown == "" && len(overflow) > 0 {
		overflown = <-overflow
	}
	switch signal := endingSignal(cmd.ProcessState); {
	case overflown != "":
		result.code = message.String("ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
		result.err = fmt.Errorf("%s maxBuffer length exceeded: the limit is %d bytes, and spawn mode has none", overflown, maxCommandOutput)
	case signal != "":
		result.code, result.signal = message.Null, signal
	default:
		result.code = message.Int(cmd.ProcessState.ExitCode())
	}
	return result
}

func (n *execNode) start(line string) (cmd *exec.Cmd, pipes [2]io.ReadCloser, err error) {
	if err := n.ctx.Err(); err != nil {
		return nil, pipes, err
	}
	if len(spawnWords(line)) == 0 {
		return nil, pipes, errors.New("there is no command to run")
	}
	cmd = newCommand(line, n.spawn, n.hidden)
	if pipes[execStdout], err = cmd.StdoutPipe(); err != nil {
		return nil, pipes, err
	}
	if pipes[execStderr], err = cmd.StderrPipe(); err != nil {
		return nil, pipes, err
	}
	// Nothing is written to it, but some programs quit when their input ends.
	if _, err = cmd.StdinPipe(); err != nil {
		return nil, pipes, err
	}
	return cmd, pipes, n.processes.start(cmd)
}

func (n *execNode) notStarted(line string, err error) execResult {
	if errors.Is(err, exec.ErrNotFound) {
		err = syscall.ENOENT
	}
	result := execResult{code: message.Int(-1), stopped: n.ctx.Err() != nil}
	result.err = fmt.Errorf("cannot start the command: %w", syserr.Describe(err, line))
	if failed, ok := errors.AsType[*syserr.Error](result.err); ok && n.spawn {
		result.code = message.Int(failed.Number())
	} else if ok {
		result.code = message.String(failed.Code())
	}
	return result
}

// supervise passes on signals until the command has ended, and ends it if it
// runs too long, writes too much or outlasts the flow.
func (n *execNode) supervise(run *execRun, process *os.Process, pipes [2]io.ReadCloser, overflow <-chan string, ended <-chan struct{}) (overflown string, stopped bool) {
	var late, defiant <-chan time.Time
	if n.timeout > 0 {
		late = time.After(n.timeout)
	}
	for stopping := n.ctx.Done(); ; {
		select {
		case <-ended:
			return overflown, stopped
		case signal := <-run.signals:
			signalGroup(process, signal)
			continue
		case <-defiant:
			signalGroup(process, os.Kill)
			for _, pipe := range pipes {
				_ = pipe.Close() // a process that left the group may hold it open
			}
			continue
		case <-stopping:
			stopping, stopped = nil, true
		case overflown = <-overflow:
		case <-late:
		}
		if signalGroup(process, syscall.SIGTERM); defiant == nil {
			defiant = time.After(killGrace)
		}
	}
}

// stream sends output as it comes. While the flow is congested the pipe fills,
// which makes the command wait.
func (n *execNode) stream(run *execRun, output int, pipe io.Reader) {
	buffer, kept := make([]byte, 64<<10), 0
	for {
		size, err := pipe.Read(buffer[kept:])
		data := buffer[:kept+size]
		whole := len(data)
		if err == nil {
			whole = wholeCharacters(data)
		}
		if piece := bytes.Clone(data[:whole]); whole > 0 {
			_ = n.host.Admit(n.ctx, func() { // refused only once the flow has stopped
				run.work.Continue(func() { n.host.SendTo(output, n.copyWith(run.msg, n.output(piece))) })
			})
		}
		if kept = copy(buffer, data[whole:]); err != nil {
			return
		}
	}
}

// wholeCharacters returns the length of data less a character that the read
// cut in two, which would make two Buffers of what is text.
func wholeCharacters(data []byte) int {
	for end := len(data) - 1; end > 0 && end > len(data)-utf8.UTFMax; end-- {
		if utf8.RuneStart(data[end]) && !utf8.FullRune(data[end:]) && utf8.Valid(data[:end]) {
			return end
		}
	}
	return len(data)
}
