package mqtt

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"

	"duckflow/nodes/link"
	"duckflow/nodes/mqtt/client"
	"duckflow/runtime/flow"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// settings are a broker's saved fields, which a connect action can change.
type settings struct {
	URL             string `json:"url"`
	Broker          string `json:"broker"`
	Port            int    `json:"port"`
	UseTLS          bool   `json:"usetls"`
	Verify          bool   `json:"verifyservercert"`
	ClientID        string `json:"clientid"`
	Username        string `json:"username"`
	Password        string `json:"password"`
	Version         int    `json:"protocolVersion"`
	Compatible      bool   `json:"compatmode"`
	KeepAlive       int    `json:"keepalive"`
	Clean           bool   `json:"cleansession"`
	AutoConnect     bool   `json:"autoConnect"`
	AutoUnsubscribe bool   `json:"autoUnsubscribe"`

	tls                *tls.Config
	sessionExpiry      *uint32
	user               []v5.User
	birth, close, will *client.Message
}

func savedSettings(h node.Host) (settings, error) {
	s := settings{Verify: true, KeepAlive: 60, Clean: true, AutoConnect: true, AutoUnsubscribe: true}
	var fields map[string]any
	var secrets struct {
		User     string `json:"user"`
		Password string `json:"password"`
	}
	if err := errors.Join(h.Decode(&s), h.Decode(&fields), h.Credentials(&secrets)); err != nil {
		return s, err
	}
	s.Username, s.Password = secrets.User, secrets.Password
	r := h.Realm()
	saved, _ := message.AsObject(r.From(fields))
	s.readSession(r, saved)
	err := s.readAnnouncements(r, func(name string) *message.Object {
		described := r.NewObject()
		for key, suffix := range map[string]string{"topic": "Topic", "payload": "Payload", "qos": "Qos", "retain": "Retain", "properties": "Msg"} {
			message.Set(described, key, message.Get(saved, name+suffix))
		}
		return described
	})
	if id, _ := fields["tls"].(string); err == nil && s.UseTLS {
		s.tls, err = link.TLS(h, id)
	}
	return s, err
}

// with returns s as changed by the msg.broker of a connect action.
func (s settings) with(r *message.Realm, changes *message.Object) (settings, error) {
	if err := flow.Decode(message.Export(changes), &s); err != nil {
		return s, err
	}
	if message.HasOwn(changes, "broker") && !message.HasOwn(changes, "url") {
		s.URL = ""
	}
	s.readSession(r, changes)
	err := s.readAnnouncements(r, func(name string) *message.Object {
		described, ok := message.AsObject(message.Get(changes, name))
		if !ok && message.HasOwn(changes, name) {
			return r.NewObject()
		}
		return described
	})
	return s, err
}

// either returns o[key], or o[other] if there is none.
func either(o *message.Object, key, other string) (v message.Value, given bool) {
	if v = message.Get(o, key); message.IsUndefined(v) {
		v = message.Get(o, other)
	}
	return v, !message.IsUndefined(v)
}

func (s *settings) readSession(r *message.Realm, from *message.Object) {
	if v, given := either(from, "sessionExpiry", "sessionExpiryInterval"); given {
		s.sessionExpiry = seconds(v)
	}
	if v, given := either(from, "userProperties", "userProps"); given {
		s.user = userProperties(parsedObject(r, v))
	}
}

// readAnnouncements replaces those of the three messages that describe gives.
func (s *settings) readAnnouncements(r *message.Realm, describe func(name string) *message.Object) (err error) {
	for name, into := range map[string]**client.Message{"birth": &s.birth, "close": &s.close, "will": &s.will} {
		if described := describe(name); described != nil {
			if *into, err = announcement(r, described); err != nil {
				return fmt.Errorf("the %s message: %w", name, err)
			}
		}
	}
	return nil
}

func announcement(r *message.Realm, described *message.Object) (_ *client.Message, err error) {
	var m client.Message
	if m.Topic, _ = message.AsString(message.Get(described, "topic")); m.Topic == "" {
		return nil, nil
	} else if !validTopic(m.Topic) {
		return nil, errTopic
	}
	qos, _ := link.Whole(message.Get(described, "qos"), 0, 2)
	m.QoS = byte(qos)
	m.Retain, _ = flag(message.Get(described, "retain"))
	if m.Payload, err = encodePayload(message.Get(described, "payload")); err != nil {
		return nil, err
	}
	if saved, ok := message.AsObject(message.Get(described, "properties")); ok {
		if m.Properties, err = readProperties(longNames(r, saved)); err != nil {
			return nil, err
		}
		delay, _ := either(saved, "delay", "willDelayInterval")
		m.Properties.WillDelayInterval = seconds(delay)
	}
	return &m, nil
}

// longNames returns the properties that a dialog set, under their names in a message.
func longNames(r *message.Realm, saved *message.Object) *message.Object {
	named := r.NewObject()
	for _, names := range [][2]string{
		{"userProps", "userProperties"}, {"respTopic", "responseTopic"}, {"correl", "correlationData"},
		{"contentType", "contentType"}, {"expiry", "messageExpiryInterval"},
	} {
		v, _ := either(saved, names[0], names[1])
		if names[0] == "userProps" {
			v = parsedObject(r, v)
		}
		if v.ToBoolean() {
			message.Set(named, names[1], v)
		}
	}
	return named
}

func (s settings) address() string {
	switch host := strings.TrimSpace(s.Broker); {
	case s.URL != "":
		return s.URL
	case strings.Contains(host, "://"):
		return host
	default:
		scheme := "mqtt://"
		if s.UseTLS {
			scheme = "mqtts://"
		}
		return scheme + net.JoinHostPort(cmp.Or(strings.Trim(host, "[]"), "localhost"), strconv.Itoa(cmp.Or(s.Port, 1883)))
	}
}

func (s settings) options() (o client.Options, err error) {
	o = client.Options{
		Version: client.V311, TLS: s.tls, Will: s.will,
		ClientID: cmp.Or(s.ClientID, "duckflw"+message.NewID()), // 23 characters, the most that 3.1 allows
		Username: s.Username, Password: s.Password,
		Clean:     s.Clean || s.ClientID == "",
		KeepAlive: time.Duration(min(max(s.KeepAlive, 0), math.MaxUint16)) * time.Second,
		Properties: v5.Properties{
			RequestResponseInfo: new(byte(1)), RequestProblemInfo: new(byte(1)), SessionExpiryInterval: s.sessionExpiry, User: s.user,
		},
	}
	if o.URL, err = client.ParseURL(s.address()); err != nil {
		return o, err
	}
	if user := o.URL.User; user != nil {
		o.Username = user.Username()
		o.Password, _ = user.Password()
	}
	if s.Compatible || s.Version == int(client.V31) {
		o.Version = client.V31
	} else if s.Version == int(client.V5) {
		o.Version = client.V5
	}
	if o.TLS == nil {
		o.TLS = &tls.Config{InsecureSkipVerify: !s.Verify}
	}
	if max(len(o.ClientID), len(o.Username), len(o.Password)) > math.MaxUint16 || s.will != nil && len(s.will.Payload) > math.MaxUint16 {
		return o, errors.New("the client ID, username, password or will message is longer than 65,535 bytes")
	}
	return o, nil
}
