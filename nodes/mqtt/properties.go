package mqtt

import (
	"errors"
	"math"
	"slices"

	v5 "github.com/eclipse/paho.golang/packets"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
)

// flag reads a boolean that may have been saved as text.
func flag(v message.Value) (value, given bool) {
	if kind := message.KindOf(v); kind != message.KindBool && kind != message.KindString {
		return false, false
	}
	text := v.String()
	return text == "true", text == "true" || text == "false"
}

func seconds(v message.Value) *uint32 {
	if n, ok := link.Whole(v, 0, math.MaxUint32); ok {
		return new(uint32(n))
	}
	return nil
}

// parsedObject returns the object that v is or holds as JSON, or undefined.
func parsedObject(r *message.Realm, v message.Value) message.Value {
	if text, ok := message.AsString(v); ok {
		v, _ = r.ParseJSON(text)
	}
	if o, ok := message.AsObject(v); ok && len(message.Keys(o)) > 0 {
		return o
	}
	return message.Undefined
}

func userProperties(v message.Value) (user []v5.User) {
	o, ok := message.AsObject(v)
	if !ok {
		return nil
	}
	for key, value := range message.Entries(o) {
		text, ok := message.AsString(value)
		if !ok && !message.IsNullish(value) {
			text, _ = message.ToJSON(value)
			ok = text != ""
		}
		if ok {
			user = append(user, v5.User{Key: key, Value: text})
		}
	}
	return user
}

// readProperties collects the MQTT 5 properties of a message to be published.
func readProperties(msg *message.Object) (*v5.Properties, error) {
	p := &v5.Properties{
		MessageExpiry: seconds(message.Get(msg, "messageExpiryInterval")),
		User:          userProperties(message.Get(msg, "userProperties")),
	}
	p.ResponseTopic, _ = message.AsString(message.Get(msg, "responseTopic"))
	p.ContentType, _ = message.AsString(message.Get(msg, "contentType"))
	if data, ok := message.ToBytes(message.Get(msg, "correlationData")); ok && len(data) > 0 {
		p.CorrelationData = slices.Clone(data)
	}
	if isText, given := flag(message.Get(msg, "payloadFormatIndicator")); given {
		if p.PayloadFormat = new(byte); isText {
			*p.PayloadFormat = 1
		}
	}
	if alias, ok := link.Whole(message.Get(msg, "topicAlias"), 1, math.MaxUint16); ok {
		p.TopicAlias = new(uint16(alias))
	}
	switch {
	case p.ResponseTopic != "" && !validTopic(p.ResponseTopic):
		return nil, errors.New("the response topic is not a valid topic")
	case len(p.CorrelationData) > math.MaxUint16 || !validText(p.ContentType) ||
		slices.ContainsFunc(p.User, func(u v5.User) bool { return !validText(u.Key) || !validText(u.Value) }):
		return nil, errors.New("an MQTT property is longer than 65,535 bytes or holds a null character")
	}
	return p, nil
}

// showProperties adds the MQTT 5 properties of a received message to msg.
func showProperties(r *message.Realm, msg *message.Object, p *v5.Properties) {
	if p.ResponseTopic != "" {
		message.Set(msg, "responseTopic", message.String(p.ResponseTopic))
	}
	if p.CorrelationData != nil {
		message.Set(msg, "correlationData", r.NewBuffer(slices.Clone(p.CorrelationData)))
	}
	if p.ContentType != "" {
		message.Set(msg, "contentType", message.String(p.ContentType))
	}
	if p.MessageExpiry != nil {
		message.Set(msg, "messageExpiryInterval", message.Int(int64(*p.MessageExpiry)))
	}
	if p.PayloadFormat != nil {
		message.Set(msg, "payloadFormatIndicator", message.Bool(*p.PayloadFormat == 1))
	}
	if len(p.User) > 0 {
		message.Set(msg, "userProperties", showUserProperties(r, p.User))
	}
}

// showUserProperties gives the values of a repeated key as a JSON array in a string.
func showUserProperties(r *message.Realm, user []v5.User) *message.Object {
	values := map[string][]message.Value{}
	shown := r.NewObject()
	for _, u := range user {
		values[u.Key] = append(values[u.Key], message.String(u.Value))
		message.Set(shown, u.Key, message.String(u.Value))
	}
	for key, all := range values {
		if len(all) > 1 {
			text, _ := message.ToJSON(r.NewArray(all))
			message.Set(shown, key, message.String(text))
		}
	}
	return shown
}
