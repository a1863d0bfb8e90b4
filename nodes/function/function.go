package function

import (
	"errors"
	"fmt"
	"time"

	"duckflow/runtime/js"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxAwaitingStart bounds the messages held while On Start has not finished.
const maxAwaitingStart = 1_000_000

// functionNode runs the user's JavaScript on each message.
type functionNode struct {
	host    node.Host
	script  *js.Script
	started bool
	failure error // why On Start failed
	waiting []waitingMessage
}

type waitingMessage struct {
	msg     *message.Object
	receipt node.Work
}

func newFunction(h node.Host) (node.Node, error) { return prepareFunction(h)() }

func prepareFunction(h node.Host) func() (node.Node, error) {
	var settings struct {
		Func       string   `json:"func"`
		Initialize string   `json:"initialize"`
		Finalize   string   `json:"finalize"`
		Outputs    int      `json:"outputs"`
		Timeout    float64  `json:"timeout"`
		Libs       []js.Lib `json:"libs"`
	}
	if err := h.Decode(&settings); err != nil {
		return func() (node.Node, error) { return nil, err }
	}
	finish := js.PrepareScript(h, js.Options{
		Code:       settings.Func,
		Initialize: settings.Initialize,
		Finalize:   settings.Finalize,
		InOrder:    true,
		Libs:       settings.Libs,
		Outputs:    settings.Outputs,
		Timeout:    time.Duration(settings.Timeout * float64(time.Second)),
	})
	return func() (node.Node, error) {
		script, err := finish()
		if err != nil {
			return nil, err
		}
		return &functionNode{host: h, script: script}, nil
	}
}

func (n *functionNode) Start() {
	n.script.Start(func(_ message.Value, err error) {
		if err != nil {
			n.failure = fmt.Errorf("On Start failed: %w", err)
			n.host.Error(n.failure, nil)
		}
		waiting := n.waiting
		n.started, n.waiting = true, nil
		for _, w := range waiting {
			w.receipt.End(func() { n.run(w.msg) })
		}
	})
}

func (n *functionNode) Receive(msg *message.Object) error {
	switch {
	case n.started:
		n.run(msg)
	case len(n.waiting) < maxAwaitingStart:
		n.waiting = append(n.waiting, waitingMessage{msg, n.host.Hold()})
	default:
		return fmt.Errorf("%d messages are already waiting for On Start to finish", maxAwaitingStart)
	}
	return node.ErrLater
}

func (n *functionNode) run(msg *message.Object) {
	if n.failure != nil {
		n.host.Done(msg, n.failure)
		return
	}
	n.script.Run(msg, func(result message.Value, err error) {
		if err == nil {
			err = n.script.Send(msg, result)
		}
		if err != nil {
			n.fail(msg, err)
		} else if !n.script.CallsDone() {
			n.host.Done(msg, nil)
		}
	})
}

// fail leaves a thrown Error in msg.error, which a catch node keeps as msg._error.
func (n *functionNode) fail(msg *message.Object, err error) {
	if thrown, ok := errors.AsType[*js.Error](err); ok && !thrown.Stopped {
		if o, ok := thrown.Value().(*message.Object); ok && message.HasOwn(o, "stack") {
			message.Set(msg, "error", o)
		}
	}
	n.host.Done(msg, js.Verbatim(err))
}

func (n *functionNode) Close(removed bool) { n.script.Close(removed) }
