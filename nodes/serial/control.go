package serial

import (
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// control is the serial control node, which stops, starts and changes a port.
type control struct{ *user }

func newControl(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	if err != nil {
		return nil, err
	}
	u.show = func(status node.Status) {
		if status.Fill == "green" {
			status.Text = u.port.settings.Line.String()
		}
		h.Status(status)
	}
	return control{u}, nil
}

func (n control) Receive(msg *message.Object) error {
	p := n.port
	if message.Get(msg, "flush").StrictEquals(message.True) && p.device != nil {
		p.split.discard()
		p.queue(&job{command: command{flush: true}, owner: n.user})
	}
	if changes, ok := message.AsObject(message.Get(msg, "payload")); ok {
		if err := n.apply(changes); err != nil {
			return err
		}
	}
	n.host.Send(n.describe())
	return nil
}

func (n control) apply(changes *message.Object) error {
	p := n.port
	l := p.settings.Line
	if err := flow.Decode(message.Export(changes), &l); err != nil {
		return err
	}
	if _, err := l.mode(); err != nil {
		return err
	}
	enabled := p.stop != nil || l != p.settings.Line
	if message.HasOwn(changes, "enabled") {
		enabled = message.Get(changes, "enabled").String() == "true"
	}
	if !enabled || l != p.settings.Line {
		p.shut()
	}
	if p.settings.Line = l; enabled {
		p.open()
	}
	return nil
}

func (n control) describe() *message.Object {
	r, l := n.host.Realm(), n.port.settings.Line
	msg, payload := r.NewObject(), r.NewObject()
	for _, field := range []struct {
		key   string
		value any
	}{
		{"serialport", l.Path}, {"serialbaud", float64(l.Baud)}, {"databits", float64(l.DataBits)}, {"parity", l.Parity},
		{"stopbits", l.StopBits}, {"dtr", l.DTR}, {"rts", l.RTS}, {"cts", l.CTS}, {"dsr", l.DSR}, {"enabled", n.port.stop != nil},
	} {
		message.Set(payload, field.key, r.From(field.value))
	}
	message.Set(msg, "payload", payload)
	return msg
}
