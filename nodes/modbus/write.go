package modbus

import (
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newWriter(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	if err != nil {
		return nil, err
	}
	function, err := u.functionFor(map[string]int{"Coil": writeCoil, "HoldingRegister": writeRegister, "MCoils": writeCoils, "MHoldingRegisters": writeRegisters})
	address := message.Number(message.ToFloat(u.saved(u.Address)))
	return asker{u, func(msg *message.Object) (*message.Object, error) {
		value, err := valueToWrite(h.Realm(), message.Get(msg, "payload"))
		if err != nil {
			return nil, err
		}
		return object(h.Realm(),
			field{"value", value}, field{"unitid", u.saved(u.Unit)}, field{"fc", function},
			field{"address", address}, field{"quantity", u.saved(u.Quantity)},
		), nil
	}}, err
}

func newFlexWriter(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	return asker{u, func(msg *message.Object) (*message.Object, error) {
		payload, err := flexPayload(h.Realm(), msg)
		if err != nil {
			return nil, err
		}
		value, err := valueToWrite(h.Realm(), payload)
		if err != nil {
			return nil, err
		}
		request := object(h.Realm(), field{"value", value})
		for _, key := range []string{"unitid", "fc", "address", "quantity"} {
			message.Set(request, key, number(payload, key))
		}
		return request, checkFlex(request, false)
	}}, err
}

// valueToWrite is payload.value, which a form may have sent as text, or else the payload.
func valueToWrite(r *message.Realm, payload message.Value) (message.Value, error) {
	o, ok := message.AsObject(payload)
	if !ok || !message.HasOwn(o, "value") {
		return payload, nil
	}
	value := message.Get(o, "value")
	if text, ok := message.AsString(value); ok && (text == "true" || text == "false" || strings.ContainsAny(text, ",[")) {
		return r.ParseJSON(text)
	}
	return value, nil
}
