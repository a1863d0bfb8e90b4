package sequence

import (
	"cmp"
	"fmt"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type joinConfig struct {
	reduceConfig
	Mode         string           `json:"mode"`
	Build        string           `json:"build"`
	Property     string           `json:"property"`
	PropertyType string           `json:"propertyType"`
	Key          string           `json:"key"`
	Joiner       string           `json:"joiner"`
	JoinerType   string           `json:"joinerType"`
	Count        *property.Number `json:"count"`
	Timeout      property.Number  `json:"timeout"`
	UseParts     bool             `json:"useparts"`
	Accumulate   bool             `json:"accumulate"`
}

// joinNode makes one message of several: as msg.parts describes in automatic
// mode, and otherwise as its dialog does.
type joinNode struct {
	joinConfig
	host     node.Host
	auto     bool
	manual   recipe
	count    float64
	timeout  float64
	keyPath  message.Path
	groups   *hold.Groups[joining]
	payload  message.Path
	lastName string // the msg.parts.property that lastPath was parsed from
	lastPath message.Path
}

// arrival is what one message adds to which group.
type arrival struct {
	id         string
	path       message.Path
	value      message.Value
	key, index message.Value
	complete   bool
}

func newJoin(h node.Host) (node.Node, error) {
	n := &joinNode{host: h, joinConfig: joinConfig{UseParts: true}, payload: message.Path{{Key: "payload"}}}
	if err := h.Decode(&n.joinConfig); err != nil {
		return nil, err
	}
	n.groups = hold.NewGroups(h, func(j *joining, why error) {
		h.Error(why, j.msg)
		n.abandon(j)
	})
	switch n.Mode {
	case "reduce":
		return newReducer(h, n.reduceConfig)
	case "auto", "":
		n.auto, n.Accumulate = true, false
		return n, nil
	}
	return n, n.configure()
}

// configure reads the settings of manual mode.
func (n *joinNode) configure() (err error) {
	n.timeout = n.Timeout.Float() * 1000
	if n.Count != nil {
		n.count = n.Count.Float()
	}
	n.manual = recipe{kind: cmp.Or(n.Build, "array"), path: n.payload, joiner: message.String(unescape(n.Joiner))}
	if n.JoinerType == "bin" {
		_, data, err := parseBytes(n.host.Realm(), cmp.Or(n.Joiner, "[]"))
		if err != nil {
			return err
		}
		n.manual.joiner = n.host.Realm().NewBuffer(data)
	}
	if n.PropertyType != "full" {
		if n.manual.path, err = message.ParseMessagePath(cmp.Or(n.Property, "payload")); err != nil {
			return err
		}
	}
	if n.Key = cmp.Or(n.Key, "topic"); n.Build == "object" {
		n.keyPath, err = message.ParseMessagePath(n.Key)
	}
	return err
}

func (n *joinNode) Receive(msg *message.Object) error {
	read := n.readManual
	if n.auto {
		read = n.readAuto
	}
	a, parts, err := read(msg)
	if err != nil || a.value == nil {
		return err
	}
	g, flags := n.groups.Find(a.id), message.OwnOf(msg)
	a.complete = flags.Has("complete")
	if g != nil && n.timeout > 0 && flags.Has("restartTimeout") {
		n.startTimeout(g)
	}
	if flags.Has("reset") {
		if g != nil {
			n.groups.Remove(g)
			n.abandon(&g.State)
		}
		return nil
	}
	how := n.manual
	if g != nil {
		how = g.State.recipe
	} else if n.auto {
		how = recipeOf(parts, a.path)
	}
	if how.kind == "object" && (message.IsNullish(a.key) || a.key.String() == "") {
		return n.withoutKey(g, a.complete)
	}
	if g == nil {
		g = n.groups.Open(a.id)
		g.State = newJoining(n.host.Realm(), how, msg, n.count)
		n.startTimeout(g)
	}
	return n.add(g, msg, parts, a)
}

// readAuto, like readManual, returns no value for a message that adds nothing.
func (n *joinNode) readAuto(msg *message.Object) (a arrival, parts *message.Object, err error) {
	var described message.Own
	if parts = hold.Parts(msg); parts != nil {
		described = message.OwnOf(parts)
	}
	if parts == nil || !described.Has("id") {
		if message.HasOwn(msg, "reset") {
			n.Close(false)
		} else {
			n.host.Logger().Warn("Message missing msg.parts property - cannot join in 'auto' mode")
		}
		return a, nil, nil
	}
	a = arrival{id: described.Get("id").String(), path: n.payload, key: described.Get("key"), index: described.Get("index")}
	if name := described.Get("property"); name.ToBoolean() {
		if name.String() != n.lastName {
			path, err := message.ParseMessagePath(name.String())
			if err != nil {
				return a, nil, err
			}
			n.lastName, n.lastPath = name.String(), path
		}
		a.path = n.lastPath
	}
	a.value, err = a.path.Get(msg)
	return a, parts, err
}

func (n *joinNode) readManual(msg *message.Object) (a arrival, parts *message.Object, err error) {
	a = arrival{value: msg, key: message.Undefined, index: message.Undefined}
	if n.PropertyType != "full" {
		if a.value, err = n.manual.path.Get(msg); err != nil {
			n.host.Logger().Warn("Message property " + n.Property + " not found")
			return arrival{}, nil, nil
		}
	}
	if parts = hold.Parts(msg); parts != nil && !n.UseParts && n.Mode == "custom" {
		if message.HasOwn(parts, "parts") {
			outer := message.Get(parts, "parts")
			parts = n.host.Realm().NewObject()
			message.Set(parts, "parts", outer)
			message.Set(msg, "parts", parts)
		} else {
			message.Delete(msg, "parts")
			parts = nil
		}
	}
	if parts != nil && n.Count != nil && *n.Count == "" && message.HasOwn(parts, "id") {
		a.id = message.Get(parts, "id").String()
	}
	if n.keyPath != nil {
		a.key, err = n.keyPath.Get(msg)
	}
	return a, parts, err
}

func (n *joinNode) withoutKey(g *hold.Group[joining], complete bool) error {
	switch {
	case n.auto:
		n.host.Logger().Warn("Message missing 'msg.parts.key' property - cannot add to object")
	case !complete:
		n.host.Logger().Warn(fmt.Sprintf("Message missing key property 'msg.%s' - cannot add to object", n.Key))
	case g != nil:
		return n.finish(g, true)
	}
	return nil
}

func (n *joinNode) add(g *hold.Group[joining], msg, parts *message.Object, a arrival) error {
	j, complete := &g.State, a.complete
	if known := j.target > 0; !known && parts != nil {
		j.target = message.ToFloat(message.Get(parts, "count"))
	}
	kept := a.value
	if n.host.Watched() {
		j.inputs, kept = append(j.inputs, msg), msg
	}
	if !n.groups.Resize(g, max(j.sizeWith(a.index), len(j.inputs)), j.target, kept) {
		return node.ErrLater
	}
	if j.kind == "merged" && (message.TypeOf(a.value) != "object" || message.KindOf(a.value) == message.KindArray) {
		if !complete {
			n.host.Logger().Warn("Cannot merge non-object types")
		}
	} else if err := j.add(a); err != nil {
		return err
	}
	message.Assign(j.msg, msg)
	if complete || j.target > 0 && float64(j.count) >= j.target {
		if err := n.finish(g, complete); err != nil {
			return err
		}
	}
	return node.ErrLater
}

func (n *joinNode) startTimeout(g *hold.Group[joining]) {
	if n.timeout > 0 {
		hold.Stop(g.State.timer)
		g.State.timer = n.host.After(hold.Millis(n.timeout), func() {
			if err := n.finish(g, false); err != nil {
				n.host.Error(err, g.State.msg)
			}
		})
	}
}

// finish sends the joined message. An accumulating node keeps the group until
// msg.complete ends it.
func (n *joinNode) finish(g *hold.Group[joining], complete bool) error {
	j, realm := &g.State, n.host.Realm()
	hold.Stop(j.timer)
	if complete || !n.Accumulate {
		n.groups.Remove(g)
	}
	joined, err := j.result(realm)
	if err != nil {
		return err
	}
	if parts := hold.Parts(j.msg, "parts"); parts != nil {
		message.Set(j.msg, "parts", message.Get(parts, "parts"))
	} else {
		message.Delete(j.msg, "parts")
	}
	message.Delete(j.msg, "complete")
	if _, err := j.path.Set(realm, j.msg, joined); err != nil {
		return err
	}
	n.host.Send(realm.CloneMessage(j.msg))
	n.abandon(j)
	return nil
}

// abandon stops waiting for a group, and completes the messages in it.
func (n *joinNode) abandon(j *joining) {
	hold.Stop(j.timer)
	hold.Complete(n.host, j.inputs)
	j.inputs = nil
}

func (n *joinNode) Close(bool) {
	for j := range n.groups.Drain() {
		n.abandon(j)
	}
}
