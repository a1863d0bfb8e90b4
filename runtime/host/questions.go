package host

import (
	"encoding/json"
	"fmt"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// answer replies to a question, for which the whole child is waiting.
func (c *child) answer(question record) {
	reply := encoder{handles: c.encoder.handles, out: make([]byte, headerSize, 64)}
	if err := c.host.guarded(reply.realm, func() error {
		v, err := c.resolve(question)
		if err != nil {
			return err
		}
		return reply.record(v)
	}); err != nil {
		_ = reply.record(message.Undefined, message.String(err.Error()))
	}
	select {
	case c.answers <- sealed(reply.out):
	default: // Only a child that has died can have left the last one.
	}
}

// guarded runs what may call a flow's JavaScript, under the engine's watchdog.
func (h *Host) guarded(realm *message.Realm, f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if supervised, ok := h.anyNode().(interface{ Supervisor() property.Supervisor }); ok {
		return supervised.Supervisor().Supervise(func() error { return realm.Try(f) })
	}
	return realm.Try(f)
}

func (h *Host) anyNode() node.Host {
	for _, p := range h.byID {
		return p.node
	}
	return nil
}

func (c *child) resolve(q record) (message.Value, error) {
	h, realm := c.host, c.encoder.realm
	switch q.text(0) {
	case "boot":
		text, err := json.Marshal(map[string]any{
			"runtime": c.runtime, "socket": c.socket, "secret": c.secret, "batch": h.Batch,
			"settingsFile": h.SettingsFile, "defines": append([]string{}, h.Defines...), "overrides": h.Overrides,
		})
		return message.String(string(text)), err
	case "user":
		if user := h.Identify(q.text(1), q.text(2)); user != nil {
			return realm.From(user), nil
		}
	case "env":
		if p := h.byID[q.text(1)]; p != nil {
			return p.node.Env(q.text(2)), nil
		} else if n := h.anyNode(); n != nil { // A twin is asking.
			return n.Env(q.text(2)), nil
		}
	case "context":
		if context := h.contextOf(q); context != nil {
			return context.Get(q.text(3), q.text(4))
		}
	case "keys":
		var keys []string
		if context := h.contextOf(q); context != nil {
			keys = context.Keys(q.text(3))
		}
		return list(realm, keys), nil

	// The rest are about an object that we lent.
	case "get":
		return message.Get(q.object(1), q.text(2)), nil
	case "has":
		return message.Bool(message.Has(q.object(1), q.text(2))), nil
	case "put":
		message.Set(q.object(1), q.text(2), q.at(3))
		return message.True, nil
	case "ownKeys":
		return list(realm, message.Keys(q.object(1))), nil
	case "apply":
		return realm.Apply(q.object(1), q.at(2), message.Items(q.object(3)))
	}
	return message.Undefined, nil
}

func list(realm *message.Realm, texts []string) message.Value {
	items := make([]message.Value, len(texts))
	for i, text := range texts {
		items[i] = message.String(text)
	}
	return realm.NewArray(items)
}

// contextOf finds the context of a node's id and a scope. A package may go on
// using global context through a node that has gone.
func (h *Host) contextOf(r record) node.Context {
	scope := node.ContextScope(r.number(2))
	if p := h.byID[r.text(1)]; p != nil {
		return p.node.Context(scope)
	} else if n := h.anyNode(); n != nil && scope == node.GlobalScope {
		return n.Context(scope)
	}
	return nil
}

func (h *Host) setContext(event record) {
	context := h.contextOf(event)
	if context == nil {
		return
	}
	if err := context.Set(event.text(3), event.text(4), event.at(5)); err != nil {
		h.Log.Error("a hosted node could not set a context value: "+err.Error(), "id", event.text(1))
	}
}
