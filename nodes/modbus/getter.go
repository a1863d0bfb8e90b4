package modbus

import (
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newGetter(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	if err != nil {
		return nil, err
	}
	function, err := u.readFunction()
	return asker{u, func(msg *message.Object) (*message.Object, error) {
		payload := message.Get(msg, "payload")
		return object(h.Realm(),
			field{"value", or(member(payload, "value"), payload)}, field{"unitid", u.saved(u.Unit)}, field{"fc", function},
			field{"address", u.saved(u.Address)}, field{"quantity", u.saved(u.Quantity)},
			field{"enableDeformedMessages", u.saved(u.Deformed)},
		), nil
	}}, err
}

func newFlexGetter(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	return asker{u, func(msg *message.Object) (*message.Object, error) {
		payload, err := flexPayload(h.Realm(), msg)
		if err != nil {
			return nil, err
		}
		request := object(h.Realm(),
			field{"value", or(member(payload, "value"), message.Get(msg, "value"))},
			field{"unitid", number(payload, "unitid")},
			field{"fc", or(number(payload, "fc"), message.Int(readHolding))},
			field{"address", or(number(payload, "address"), message.Int(0))},
			field{"quantity", or(number(payload, "quantity"), message.Int(1))},
			field{"emptyMsgOnFail", message.Bool(u.EmptyOnFailure)}, field{"keepMsgProperties", message.Bool(u.KeepProperties)},
			field{"enableDeformedMessages", u.saved(u.Deformed)},
		)
		if message.KindOf(payload) != message.KindObject {
			message.Set(request, "fc", message.Undefined)
		}
		return request, checkFlex(request, true)
	}}, err
}
