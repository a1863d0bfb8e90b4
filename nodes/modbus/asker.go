package modbus

import (
	"errors"
	"math"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// asker is a node that makes a request for each message: a getter or a writer.
type asker struct {
	*user
	// describe returns the request that msg calls for.
	describe func(msg *message.Object) (*message.Object, error)
}

// invalid is a request that catch nodes hear of even if errors are not shown.
type invalid struct{ error }

func (n asker) Receive(msg *message.Object) error {
	r := n.host.Realm()
	request, err := n.requestFor(msg)
	if err != nil {
		if errors.As(err, new(invalid)) {
			n.host.Error(err, shallowCopy(r, msg))
			err = errors.New("Invalid Modbus message")
		}
		n.fail(err, msg)
		return node.ErrLater
	}
	id := field{"messageId", n.newRequestID()}
	ask := object(r, field{"topic", or(message.Get(msg, "topic"), message.String(n.host.Info().ID))}, id, field{"payload", set(request, id)})
	result := ask
	if n.KeepProperties {
		result = shallowCopy(r, msg)
		message.Assign(result, ask)
	}
	n.request(ask, result, func(response *message.Object) {
		values := message.Get(response, "data")
		if message.IsUndefined(values) {
			values = request
			set(result, field{"responseBuffer", response})
			set(result, field{"input", shallowCopy(r, ask)})
		} else {
			set(result, field{"modbusRequest", request}, field{"payload", values}, field{"responseBuffer", response})
		}
		raw := set(shallowCopy(r, result), field{"payload", response}, field{"values", values})
		message.Delete(raw, "responseBuffer")
		n.host.SendAll([][]*message.Object{{result}, {raw}})
		n.host.Done(msg, nil)
	})
	return node.ErrLater
}

func (n asker) requestFor(msg *message.Object) (*message.Object, error) {
	switch {
	case !message.HasOwn(msg, "payload"):
		return nil, errors.New("Invalid message on input.")
	case n.host.Now().Before(n.readyAt):
		return nil, errors.New("Inject while node is not ready for input.")
	}
	return n.describe(msg)
}

// flexPayload returns the payload of a message for a flex node, which may be JSON.
func flexPayload(r *message.Realm, msg *message.Object) (payload message.Value, err error) {
	payload = message.Get(msg, "payload")
	if text, ok := message.AsString(payload); ok {
		return r.ParseJSON(text)
	}
	return payload, nil
}

// number returns the whole number under key, or NaN.
func number(payload message.Value, key string) message.Value {
	if n, ok := link.Whole(member(payload, key), math.MinInt32, math.MaxInt32); ok {
		return message.Int(n)
	}
	return message.Number(math.NaN())
}

// checkFlex refuses a request that a flex node cannot make.
func checkFlex(request *message.Object, reading bool) error {
	function, _ := link.Whole(message.Get(request, "fc"), 1, writeRegisters)
	_, addressOK := link.Whole(message.Get(request, "address"), 0, math.MaxUint16)
	_, quantityOK := link.Whole(message.Get(request, "quantity"), 1, math.MaxUint16)
	switch most := maxQuantity(function); {
	case most == 0 || reading != (function <= readInputWords):
		return invalid{errors.New("FC Not Valid")}
	case !addressOK:
		return invalid{errors.New("Address Not Valid")}
	case !quantityOK && most > 1:
		return invalid{errors.New("Quantity Not Valid")}
	}
	return nil
}
