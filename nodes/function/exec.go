package function

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const (
	// maxRunningCommands is for each node; further messages wait their turn.
	maxRunningCommands = 256
	// spawnGrace is how long a spawned command, which may never end, delays a deploy.
	spawnGrace = time.Second
)

// The exec node's outputs.
const (
	execStdout = iota
	execStderr
	execReturnCode
)

// execNode runs commands: through a shell, with their output in one message,
// or in spawn mode directly, with a message for each piece of output.
type execNode struct {
	host      node.Host
	command   string
	argument  message.Path // nil if no property is appended
	extra     string
	spawn     bool
	oldCode   bool // the third output is a bare number, as in early versions
	timeout   time.Duration
	hidden    bool
	processes *processGuard

	ctx      context.Context
	cancel   context.CancelFunc
	runs     []*execRun // in order of arrival, until they end
	launched int        // how many of runs have a goroutine
	started  chan struct{}
}

// execRun is one message's command.
type execRun struct {
	line    string
	signals chan os.Signal

	// Only the loop uses these.
	msg  *message.Object
	work node.Work
	pid  int
}

func newExec(h node.Host) (node.Node, error) {
	config := struct {
		Command  string  `json:"command"`
		Property string  `json:"addpay"` // a boolean in old flows
		Append   string  `json:"append"`
		Spawn    bool    `json:"useSpawn"`
		Seconds  float64 `json:"timer"`
		OldCode  bool    `json:"oldrc"`
		Hidden   bool    `json:"winHide"`
	}{Property: "true"}
	err := h.Decode(&config)
	if err != nil {
		return nil, err
	}
	n := &execNode{
		host: h, command: strings.TrimSpace(config.Command), extra: strings.TrimSpace(config.Append),
		spawn: config.Spawn, oldCode: config.OldCode, hidden: config.Hidden, timeout: time.Duration(config.Seconds * float64(time.Second)),
		processes: node.Shared(h, func() *processGuard { return &processGuard{} }), started: make(chan struct{}),
	}
	close(n.started)
	switch config.Property {
	case "", "false":
	case "true":
		n.argument = message.Path{{Key: "payload"}}
	default:
		if n.argument, err = message.ParseMessagePath(config.Property); err != nil {
			return nil, err
		}
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n, nil
}

func (n *execNode) Receive(msg *message.Object) error {
	if message.HasOwn(msg, "kill") {
		return n.kill(msg)
	}
	line := n.command
	if n.argument != nil {
		v, err := n.argument.Get(msg)
		if err != nil {
			return err
		}
		if !message.IsUndefined(v) {
			line += " " + v.String()
		}
	}
	if n.extra != "" {
		line += " " + n.extra
	}
	n.runs = append(n.runs, &execRun{line: line, signals: make(chan os.Signal, 8), msg: msg, work: n.host.Begin()})
	n.launchNext()
	return node.ErrLater
}

func (n *execNode) launchNext() {
	if n.launched < min(len(n.runs), maxRunningCommands) {
		run, previous, started := n.runs[n.launched], n.started, make(chan struct{})
		n.launched, n.started = n.launched+1, started
		go func() {
			<-previous // commands start in the order of their messages
			result := n.execute(run, started)
			n.host.Post(func() { n.finish(run, result) })
		}()
	}
}

func (n *execNode) kill(msg *message.Object) error {
	name, _ := message.AsString(message.Get(msg, "kill"))
	if name = strings.ToUpper(name); !strings.HasPrefix(name, "SIG") {
		name = "SIGTERM"
		message.Set(msg, "kill", message.String(name))
	}
	signal := signalNamed(name)
	if signal == nil {
		return fmt.Errorf("Unknown signal: %s", name)
	}
	byPID := message.HasOwn(msg, "pid")
	for _, run := range n.runs {
		if byPID && run.pid != 0 && message.Get(msg, "pid").String() == strconv.Itoa(run.pid) || !byPID && len(n.runs) == 1 {
			select {
			case run.signals <- signal:
			default: // it has not yet acted on the last several
			}
			n.show("red", "killed")
		}
	}
	return nil
}

func (n *execNode) Stop() {
	if n.spawn {
		time.AfterFunc(spawnGrace, n.cancel)
	}
}

func (n *execNode) Close(bool) {
	n.cancel()
	n.host.Status(node.Status{})
}

func (n *execNode) show(fill, text string) {
	n.host.Status(node.Status{Fill: fill, Shape: "dot", Text: text})
}

func (n *execNode) finish(run *execRun, result execResult) {
	i := slices.Index(n.runs, run)
	n.runs, n.launched = slices.Delete(n.runs, i, i+1), n.launched-1
	n.launchNext()
	run.work.End(func() {
		switch {
		case result.stopped && n.spawn:
		case result.stopped:
			n.host.Error(fmt.Errorf("the command was ended because %w", node.ErrStopped), run.msg)
		case n.spawn:
			n.finishSpawn(run.msg, result)
		default:
			n.finishShell(run, result)
		}
		n.host.Done(run.msg, nil)
	})
}

// output is text if it can be, and otherwise a Buffer.
func (n *execNode) output(data []byte) message.Value {
	if utf8.Valid(data) {
		return message.String(string(data))
	}
	return n.host.Realm().NewBuffer(data)
}

func (n *execNode) copyWith(msg *message.Object, payload message.Value) *message.Object {
	out := n.host.Realm().CloneMessage(msg)
	message.Set(out, "payload", payload)
	return out
}

func (n *execNode) returnCode(result execResult, problem string) *message.Object {
	o := n.host.Realm().NewObject()
	if message.Set(o, "code", result.code); problem != "" {
		message.Set(o, "message", message.String(problem))
	}
	if result.signal != "" {
		message.Set(o, "signal", message.String(result.signal))
	}
	return o
}

func (n *execNode) finishSpawn(msg *message.Object, result execResult) {
	switch {
	case result.signal != "":
		n.show("red", "killed")
	case result.err != nil:
		n.host.Logger().Warn(result.err.Error())
		n.show("red", "rc:"+result.code.String())
	default:
		n.show("yellow", "rc:"+result.code.String())
	}
	payload := result.code
	if !n.oldCode {
		payload = n.returnCode(result, "")
	}
	message.Set(msg, "payload", payload)
	n.host.SendTo(execReturnCode, n.host.Realm().CloneMessage(msg))
}

func (n *execNode) finishShell(run *execRun, result execResult) {
	msg, problem := run.msg, ""
	message.Delete(msg, "payload")
	outputs := [][]*message.Object{execStdout: {msg}, execStderr: nil, execReturnCode: nil}
	switch {
	case result.err != nil:
		problem = result.err.Error()
	case result.signal != "" || result.code.ToBoolean():
		problem = "Command failed: " + run.line + "\n" + message.DecodeUTF8(result.stderr)
	}
	switch {
	case problem == "":
		n.host.Status(node.Status{})
	case result.signal != "":
		n.show("red", "killed")
	default:
		n.show("red", "error:"+result.code.String())
	}
	if len(result.stderr) > 0 {
		outputs[execStderr] = []*message.Object{n.copyWith(msg, n.output(result.stderr))}
	}
	withCode := problem != "" || !n.oldCode
	if withCode {
		outputs[execReturnCode] = []*message.Object{n.copyWith(msg, n.returnCode(result, problem))}
	}
	message.Set(msg, "payload", n.output(result.stdout))
	for _, out := range slices.Concat(outputs[:execReturnCode]...) {
		if withCode {
			message.Set(out, "rc", n.returnCode(result, problem))
		}
	}
	n.host.SendAll(outputs)
}

var spawnWord = regexp.MustCompile(`(?:[^\s"]+|"[^"]*")+`)

// spawnWords splits a line at spaces outside double quotes, and drops the
// quotes around a whole word.
func spawnWords(line string) []string {
	words := spawnWord.FindAllString(line, -1)
	for i, word := range words {
		if word[0] == '"' && word[len(word)-1] == '"' {
			words[i] = word[1 : len(word)-1]
		}
	}
	return words
}
