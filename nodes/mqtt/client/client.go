// Package client speaks MQTT 3.1, 3.1.1 and 5 to a broker, and knows nothing of flows.
//
// It takes its packet codecs from the two paho modules but not their clients:
// the one for MQTT 5 sends manual acknowledgements only on a timer and finds
// each by a linear search, the one for 3.1.1 does not order them, and both
// write to the socket once for each packet.
package client

import (
	"crypto/tls"
	"net/url"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
)

// Version is a protocol level.
type Version byte

// The protocol levels.
const (
	V31  Version = 3
	V311 Version = 4
	V5   Version = 5
)

// MaxPacket is the size of the largest packet that is received.
const MaxPacket = 64 << 20

// Options says how to connect.
type Options struct {
	URL     *url.URL
	TLS     *tls.Config
	Version Version

	ClientID, Username, Password string
	// KeepAlive of 0 turns pings off.
	KeepAlive time.Duration
	Clean     bool
	Will      *Message
	// Properties go in an MQTT 5 CONNECT packet.
	Properties v5.Properties
}

// Message is an application message.
type Message struct {
	Topic, Payload string
	QoS            byte
	Retain         bool
	// Properties may be nil, and only MQTT 5 carries them.
	Properties *v5.Properties
}

// Subscription asks for the messages that match a topic filter.
type Subscription struct {
	v5.SubOptions
	// ID comes back with each message, if the broker supports that.
	ID int
}

// Incoming is a message from the broker.
type Incoming struct {
	Message
	// Oversize is the size of a packet past [MaxPacket], whose payload was skipped.
	Oversize int

	conn          *Conn
	id            uint16
	dup, done     bool
	propertyBytes int
}

// SubscriptionID returns the ID of the subscription that the message was sent
// for, or 0 if it names none or several.
func (in *Incoming) SubscriptionID() int {
	if in.Properties == nil || in.Properties.SubscriptionIdentifier == nil {
		return 0
	}
	// The codec keeps only the last of several, and so packs to fewer bytes.
	if packed, _ := in.Properties.Pack(v5.PUBLISH); len(packed) < in.propertyBytes {
		return 0
	}
	return *in.Properties.SubscriptionIdentifier
}

// weight is roughly the memory that the message holds.
func (in *Incoming) weight() int { return len(in.Topic) + len(in.Payload) + in.propertyBytes + 128 }

// Outgoing is a message for the broker.
type Outgoing struct {
	Message
	// Tag is the caller's own.
	Tag any
	// Err is why the message was not published.
	Err error

	id       uint16 // 0 until it is first sent
	order    uint64
	released bool // PUBREC has come
}
