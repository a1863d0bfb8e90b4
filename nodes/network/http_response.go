package network

import (
	"cmp"
	"net/http"

	"duckflow/nodes/network/express"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// httpResponse answers the request that a message came from.
type httpResponse struct {
	host    node.Host
	Status  int               `json:"statusCode"`
	Headers map[string]string `json:"headers"`
}

func newHTTPResponse(h node.Host) (node.Node, error) {
	n := &httpResponse{host: h}
	return n, h.Decode(n)
}

func (n *httpResponse) Receive(msg *message.Object) error {
	response, ok := express.ResponseOf(message.Get(msg, "res"))
	if !ok {
		n.host.Logger().Warn("No response object")
		return nil
	}
	err := n.answer(response, msg)
	if err != nil {
		// The client must not be left waiting; the cause is for the flow alone.
		response.Refuse(http.StatusInternalServerError, http.StatusText(http.StatusInternalServerError))
	}
	return err
}

func (n *httpResponse) answer(response *express.Response, msg *message.Object) error {
	status := cmp.Or(n.Status, int(message.Get(msg, "statusCode").ToInteger()), http.StatusOK)
	if err := cmp.Or(response.SetStatus(status), n.setHeaders(response, msg), n.setCookies(response, msg)); err != nil {
		return err
	}
	switch payload := message.Get(msg, "payload"); message.KindOf(payload) {
	case message.KindUndefined, message.KindString, message.KindBuffer:
		return response.Send(payload)
	case message.KindNumber, message.KindBigInt:
		return response.Send(message.String(payload.String()))
	default:
		return response.SendJSONP(payload)
	}
}

// setHeaders lets the node's own headers win over the message's.
func (n *httpResponse) setHeaders(response *express.Response, msg *message.Object) error {
	if headers, ok := express.Headers(msg); ok {
		for name, value := range message.Entries(headers) {
			if err := response.SetHeader(name, value); err != nil {
				return err
			}
		}
	}
	for name, value := range n.Headers {
		if err := response.SetHeader(name, message.String(value)); err != nil {
			return err
		}
	}
	return nil
}

func (n *httpResponse) setCookies(response *express.Response, msg *message.Object) error {
	cookies, ok := message.AsObject(message.Get(msg, "cookies"))
	if !ok {
		return nil
	}
	for name, cookie := range message.Entries(cookies) {
		value := cookie
		if options, ok := message.AsObject(cookie); ok {
			value = message.Get(options, "value")
		}
		if err := response.SetCookie(name, value, cookie); err != nil {
			return err
		}
	}
	return nil
}
