package serial

import "duckflow/runtime/node"

// in is the serial in node.
type in struct{ *user }

func newIn(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	if err != nil {
		return nil, err
	}
	u.hears = true
	return in{u}, nil
}

func (n in) Stop() {
	n.port.inbox.Flush()
	n.hears = false
}
