package modbus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// user is what the nodes that make requests have in common.
type user struct {
	options
	host   node.Host
	client *client

	readyAt     time.Time
	unanswered  int
	status      node.Status
	lastFailure string
}

// options are the saved fields of those nodes. The values of type any appear
// in messages as they were saved.
type options struct {
	Server   string `json:"server"`
	DataType string `json:"dataType"`
	Unit     any    `json:"unitid"`
	Address  any    `json:"adr"`
	Quantity any    `json:"quantity"`
	Deformed any    `json:"enableDeformedMessages"`

	ShowActivity   bool   `json:"showStatusActivities"`
	ShowErrors     bool   `json:"showErrors"`
	EmptyOnFailure bool   `json:"emptyMsgOnFail"`
	KeepProperties bool   `json:"keepMsgProperties"`
	DelayOnStart   bool   `json:"delayOnStart"`
	StartDelay     int    `json:"startDelayTime"`
	UseIOFile      bool   `json:"useIOFile"`
	IOFile         string `json:"ioFile"`
}

func newUser(h node.Host) (_ *user, err error) {
	u := &user{host: h, options: options{StartDelay: 10}, readyAt: h.Now()}
	switch err := h.Decode(&u.options); {
	case err != nil:
		return nil, err
	case u.Server == "":
		return nil, errors.New("no Modbus server is chosen")
	case u.UseIOFile && u.IOFile != "":
		return nil, errors.New("IO files are not supported; name the values in a function node")
	}
	if u.DelayOnStart {
		u.readyAt = u.readyAt.Add(time.Duration(u.StartDelay) * time.Second)
	}
	u.client, err = node.ConfigNode[*client](h, u.Server)
	return u, err
}

func (u *user) Start() {
	u.client.users = append(u.client.users, u)
	u.client.connect()
	u.show(u.client.state.Status())
}

func (u *user) Close(bool) {
	u.client.users = slices.DeleteFunc(u.client.users, func(other *user) bool { return other == u })
	u.client.cancel(func(c *call) bool { return c.owner == u }, node.ErrStopped)
}

func (u *user) show(status node.Status) {
	if status != u.status {
		u.status = status
		u.host.Status(status)
	}
}

// saved returns one of the options of type any.
func (u *user) saved(v any) message.Value {
	if v == nil {
		return message.Undefined
	}
	return u.host.Realm().From(v)
}

// functionFor returns the code that the node's data type has among the given ones.
func (u *user) functionFor(codes map[string]int) (message.Value, error) {
	if code, ok := codes[u.DataType]; ok {
		return message.Int(code), nil
	}
	return nil, fmt.Errorf("the data type %q is unknown", u.DataType)
}

// newRequestID has the form of a BSON ObjectId.
func (u *user) newRequestID() message.Value {
	return message.String(fmt.Sprintf("%08x%s", uint32(u.host.Now().Unix()), message.NewID()))
}

// unit returns the unit that a request is for. The client's stands in for a
// blank one, and for a 0 that was saved as text.
func (u *user) unit(v message.Value) (int, error) {
	unit, given := link.Whole(v, math.MinInt32, math.MaxInt32)
	if !given || unit == 0 && message.KindOf(v) == message.KindString {
		unit = u.client.connection.Unit
	}
	if unit < 0 || unit > math.MaxUint8 {
		return 0, fmt.Errorf("UnitId %d is not valid from msg or node", unit)
	}
	return unit, nil
}

// request performs what ask.payload describes and gives answered the response.
// A failure is reported with subject.
func (u *user) request(ask, subject *message.Object, answered func(response *message.Object)) {
	r := u.host.Realm()
	payload, _ := message.AsObject(message.Get(ask, "payload"))
	o, err := newOperation(payload)
	finish := func(err error) {
		u.unanswered--
		if err != nil {
			u.fail(err, subject)
			return
		}
		u.succeed(o)
		answered(o.response(r))
	}
	u.unanswered++
	var unit int
	if err == nil {
		unit, err = u.unit(message.Get(payload, "unitid"))
	}
	if err == nil {
		o.unit = uint8(unit)
		if o.function == writeCoil {
			message.Set(payload, "value", message.Bool(o.bits[0]))
		}
		id := message.Int(unit)
		queue := object(r, field{"unitId", id}, field{"queueLength", message.Int(u.client.waiting[unit])})
		set(ask, field{"queueLengthByUnitId", queue}, field{"queueUnitId", id}, field{"unitId", id})
		err = u.client.submit(u, o, finish)
	}
	if err != nil {
		finish(err)
	}
}

func (u *user) succeed(o *operation) {
	status := link.State{Phase: link.Connected}.Status()
	if u.lastFailure = ""; u.ShowActivity {
		if status.Text = "write done"; o.reads() {
			status.Text = "reading done"
		}
	}
	u.show(status)
}

// fail shows a failure. Catch nodes see it only if the node is set to show errors.
func (u *user) fail(err error, msg *message.Object) {
	if u.ShowErrors {
		u.host.Error(err, msg)
	} else if err.Error() != u.lastFailure {
		u.host.Logger().Warn(err.Error())
	}
	u.lastFailure = err.Error()
	if !errors.Is(err, errNotOpen) {
		u.show(node.Status{Fill: "red", Shape: "ring", Text: node.Abridge(err.Error())})
	}
	if u.EmptyOnFailure {
		set(msg, field{"payload", message.String("")}, field{"error", u.host.Realm().NewError(err.Error())})
		u.host.SendAll([][]*message.Object{{msg}, {msg}})
	}
}

type field struct {
	key   string
	value message.Value
}

func object(r *message.Realm, fields ...field) *message.Object { return set(r.NewObject(), fields...) }

func set(o *message.Object, fields ...field) *message.Object {
	for _, f := range fields {
		message.Set(o, f.key, f.value)
	}
	return o
}

func shallowCopy(r *message.Realm, o *message.Object) *message.Object {
	copied := r.NewObject()
	message.Assign(copied, o)
	return copied
}

// or is JavaScript's a || b.
func or(a, b message.Value) message.Value {
	if a.ToBoolean() {
		return a
	}
	return b
}

// member is v[key], which is undefined if v has none.
func member(v message.Value, key string) message.Value {
	if found := message.Member(v, key); found != nil {
		return found
	}
	return message.Undefined
}
