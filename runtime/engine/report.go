package engine

import (
	"cmp"
	"errors"
	"slices"

	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxErrorRounds stops a message that keeps failing at the same node from
// circling through a catch node for ever.
const maxErrorRounds = 10

type watcher struct {
	node.Watch
	instance *instance
}

func (n *instance) Watch(w node.Watch) {
	if n.watches = append(n.watches, w); !n.engine.starting {
		n.engine.indexWatchers(n.engine.order)
	}
}

func (n *instance) Watched() bool { return len(n.completions) > 0 }

// indexWatchers files each watch of the given nodes with what it watches.
func (e *Engine) indexWatchers(nodes []*instance) {
	for _, n := range e.order {
		n.completions, n.users, n.scope.flow().watchers = nil, nil, nil
	}
	for _, n := range nodes {
		in := n.scope.flow()
		for _, id := range n.uses {
			if config := e.nodes[id]; config != nil && config.scope.parent == nil && in.parent != nil {
				config.users = append(config.users, n)
			}
		}
		for _, w := range n.watches {
			if w.Event != node.Errors {
				// Watching the very node that it feeds would loop for ever.
				fed := slices.Concat(n.saved.Wires...)
				w.Nodes = slices.DeleteFunc(slices.Clone(w.Nodes), func(id string) bool { return slices.Contains(fed, id) })
			}
			if w.Event != node.Completions {
				in.watchers = append(in.watchers, watcher{w, n})
				continue
			}
			for _, id := range w.Nodes {
				if watched := e.nodes[id]; watched != nil && watched.scope.flow() == in {
					watched.completions = append(watched.completions, n)
				}
			}
		}
	}
}

// offer gives an event of n to take, once for each flow whose watchers may see
// it, and reports whether any took it. What no watcher in a subflow takes is
// the instance's event in the flow around it, and that of a global config node
// is its users'.
func (n *instance) offer(event node.Event, take func([]watcher) bool) (taken bool) {
	for _, user := range n.users {
		taken = user.offer(event, take) || taken
	}
	if taken || take(n.watchers(event)) {
		return true
	}
	in := n.scope.flow().saved
	return in.Kind == flow.Subflow && (event == node.Errors || !in.OwnStatus) &&
		n.engine.nodes[in.ID] != nil && n.engine.nodes[in.ID].offer(event, take)
}

// watchers returns those who take an event of n: the nearest group first, and
// within it the most specific.
func (n *instance) watchers(event node.Event) []watcher {
	var found []watcher
	for _, w := range n.scope.flow().watchers {
		_, inGroup := n.scope.distanceTo(w.instance.scope)
		if w.Event == event && (inGroup || !w.Group) && (w.Nodes == nil || slices.Contains(w.Nodes, n.info.ID)) {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b watcher) int {
		aDistance, _ := n.scope.distanceTo(a.instance.scope)
		bDistance, _ := n.scope.distanceTo(b.instance.scope)
		return cmp.Or(cmp.Compare(aDistance, bDistance), cmp.Compare(a.rank(), b.rank()))
	})
	return found
}

func (w watcher) rank() int {
	switch {
	case w.Event == node.Errors && (w.Nodes != nil || w.Group):
		return 0
	case w.Uncaught:
		return 2
	}
	return 1
}

func (n *instance) source() *message.Object {
	source := n.Realm().NewObject()
	message.Set(source, "id", message.String(n.info.ID))
	message.Set(source, "type", message.String(n.info.Type))
	message.Set(source, "name", n.name())
	return source
}

func (n *instance) Done(msg *message.Object, err error) {
	if err != nil {
		n.Error(err, msg)
	} else if msg != nil {
		n.complete(msg)
	}
}

func (n *instance) complete(msg *message.Object) {
	for _, watcher := range n.completions {
		copied, complete := n.Realm().CloneMessage(msg), n.Realm().NewObject()
		message.Set(complete, "source", n.source())
		message.Set(copied, "complete", complete)
		n.hand(watcher, copied)
	}
}

func (n *instance) Error(err error, msg *message.Object) {
	n.errors.Add(1)
	n.engine.receipt.noteError(err)
	if n.closing { // its work was cancelled, which is no fault of the message
		n.engine.receipt.fail(node.ErrStopped)
	}
	if msg != nil && n.offerToCatchers(err, msg) {
		return
	}
	if _, overflow := errors.AsType[node.Overflow](err); overflow {
		n.Refuse(err.Error())
		return
	}
	n.engine.uncaught.Add(1)
	logger := n.Logger()
	if located, ok := err.(interface{ Position() string }); ok {
		logger = logger.With("at", located.Position())
	}
	logger.Error(err.Error())
}

func (n *instance) offerToCatchers(err error, msg *message.Object) bool {
	round := 1
	earlier := message.Path{{Key: "error"}, {Key: "source"}}.Lookup(msg)
	if source, ok := message.AsObject(earlier); ok && message.Get(source, "id").String() == n.info.ID {
		round = int(message.Get(source, "count").ToInteger()) + 1
	}
	if round == maxErrorRounds {
		n.Logger().Warn("a message keeps failing here, so it is not caught again")
		return false
	}
	return n.offer(node.Errors, func(catchers []watcher) (caught bool) {
		lastResort := false
		for _, w := range catchers {
			if w.Uncaught && caught && !lastResort {
				continue
			}
			copied := n.Realm().CloneMessage(msg)
			if message.HasOwn(copied, "error") {
				message.Set(copied, "_error", message.Get(copied, "error"))
			}
			message.Set(copied, "error", n.describe(err, round))
			n.hand(w.instance, copied)
			caught, lastResort = true, lastResort || w.Uncaught
		}
		return caught
	})
}

// describe builds a catch node's msg.error.
func (n *instance) describe(err error, round int) *message.Object {
	described, source := n.Realm().NewObject(), n.source()
	message.Set(source, "count", message.Int(round))
	message.Set(described, "message", message.String(err.Error()))
	message.Set(described, "source", source)
	if coded, ok := errors.AsType[node.Coded](err); ok {
		message.Set(described, "code", message.String(coded.Code()))
	}
	if thrown, ok := errors.AsType[*message.Thrown](err); ok {
		if o, ok := thrown.Value.(*message.Object); ok {
			for _, key := range [...]string{"code", "stack", "cause"} {
				if message.HasOwn(o, key) {
					message.Set(described, key, message.Get(o, key))
				}
			}
		}
	}
	return described
}

func (n *instance) Status(status node.Status) {
	n.hasStatus = status.Fill != "" || status.Shape != "" || status.Text != ""
	n.engine.options.Observer.Status(n.info, status)
	n.offer(node.Statuses, func(watchers []watcher) bool {
		for _, w := range watchers {
			msg, shown := n.Realm().NewObject(), n.statusObject(status)
			message.Set(shown, "source", n.source())
			message.Set(msg, "status", shown)
			n.hand(w.instance, msg)
		}
		return len(watchers) > 0
	})
}

func (n *instance) statusObject(status node.Status) *message.Object {
	if status.Object != nil {
		shown := n.Realm().CloneMessage(status.Object)
		if text := message.Get(shown, "text"); !message.IsNullish(text) {
			message.Set(shown, "text", message.String(text.String()))
		}
		return shown
	}
	shown := n.Realm().NewObject()
	for _, field := range [...][2]string{{"fill", status.Fill}, {"shape", status.Shape}, {"text", status.Text}} {
		if field[1] != "" {
			message.Set(shown, field[0], message.String(field[1]))
		}
	}
	return shown
}

func (n *instance) Progress(p node.Progress) { n.engine.options.Observer.Progress(n.info, p) }
func (n *instance) Debug(d node.Debug)       { n.engine.options.Observer.Debug(n.info, d) }
