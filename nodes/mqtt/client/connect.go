package client

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	connectTimeout = 30 * time.Second
	// maxInFlight bounds the messages that await the broker's acknowledgement.
	maxInFlight = 512
	// Before MQTT 5 a broker cannot state its bound, so this is Mosquitto's default.
	maxInFlightQoS2 = 20
)

// terms are what the broker allows on a connection.
type terms struct {
	window, windowQoS2 int
	maxPacket          int
	maxQoS             byte
	maxAlias           uint16
	retain             bool
	subscriptionIDs    bool
}

// Dial connects to the broker. The caller must then call [Conn.Serve], and
// let that return before it dials again.
func (s *Session) Dial(ctx context.Context, o Options) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := dial(ctx, o)
	if err != nil {
		return nil, err
	}
	c := &Conn{
		session: s, socket: socket, version: o.Version,
		terms:       terms{window: maxInFlight, windowQoS2: maxInFlightQoS2, maxPacket: maxRemainingLength, maxQoS: 2, retain: true},
		subscribing: map[uint16]string{}, aliases: map[uint16]string{},
	}
	c.reader = bufio.NewReaderSize(patientReader{c}, 64<<10)
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = c.handshake(o)
	if !keep() {
		err = fmt.Errorf("the broker did not answer: %w", ctx.Err())
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	s.attach(c, c.resumed)
	return c, nil
}

func (c *Conn) handshake(o Options) error {
	request, err := connectPacket(o)
	if err != nil {
		return err
	}
	if _, err := c.socket.Write(request); err != nil {
		return err
	}
	p, err := readPacket(c.reader)
	switch {
	case err != nil:
		return fmt.Errorf("the broker did not accept the connection: %w", err)
	case p.kind != v5.CONNACK || len(p.body) < 2:
		return errMalformed
	}
	c.resumed, c.keepAlive = p.body[0]&1 != 0, o.KeepAlive
	// A broker that lacks MQTT 5 refuses it in the older form.
	if code := p.body[1]; o.Version != V5 || len(p.body) == 2 {
		if code != 0 {
			return fmt.Errorf("%s (code %d)", v3.ConnackReturnCodes[code], code)
		}
		return nil
	}
	answer := v5.Connack{Properties: &v5.Properties{}}
	if err := p.unpack(&answer); err != nil {
		return err
	}
	if answer.ReasonCode != 0 {
		return fmt.Errorf("Connection Refused: %s", reason(answer.ReasonCode, answer.Reason(), answer.Properties))
	}
	c.agree(answer.Properties)
	return nil
}

func (c *Conn) agree(p *v5.Properties) {
	window := min(maxInFlight, max(1, int(valueOr(p.ReceiveMaximum, maxInFlight))))
	c.terms = terms{
		window: window, windowQoS2: window,
		maxPacket:       int(min(valueOr(p.MaximumPacketSize, maxRemainingLength), maxRemainingLength)),
		maxQoS:          valueOr(p.MaximumQOS, 2),
		maxAlias:        valueOr(p.TopicAliasMaximum, 0),
		retain:          valueOr(p.RetainAvailable, 1) == 1,
		subscriptionIDs: valueOr(p.SubIDAvailable, 1) == 1,
	}
	if p.ServerKeepAlive != nil {
		c.keepAlive = time.Duration(*p.ServerKeepAlive) * time.Second
	}
}

func valueOr[T any](p *T, absent T) T {
	if p == nil {
		return absent
	}
	return *p
}

// connectPacket frames CONNECT itself, because paho's codec leaves out the
// content type and the other message properties of a will.
func connectPacket(o Options) ([]byte, error) {
	will := valueOr(o.Will, Message{})
	own, err := o.Properties.Pack(v5.CONNECT)
	ofWill, errOfWill := will.Properties.Pack(v5.PUBLISH)
	if err := errors.Join(err, errOfWill); err != nil {
		return nil, err
	}
	if will.Properties != nil && will.Properties.WillDelayInterval != nil {
		ofWill = binary.BigEndian.AppendUint32(append(ofWill, v5.PropWillDelayInterval), *will.Properties.WillDelayInterval)
	}
	flags := v5.Connect{
		CleanStart: o.Clean, WillFlag: o.Will != nil, WillQOS: will.QoS, WillRetain: will.Retain,
		UsernameFlag: o.Username != "" || o.Password != "" && o.Version != V5, PasswordFlag: o.Password != "",
	}
	name := "MQTT"
	if o.Version == V31 {
		name = "MQIsdp"
	}
	body := append(appendText(nil, name), byte(o.Version), flags.PackFlags())
	body = binary.BigEndian.AppendUint16(body, uint16(o.KeepAlive/time.Second))
	body = appendText(appendProperties(body, own, o.Version), o.ClientID)
	if flags.WillFlag {
		body = appendText(appendText(appendProperties(body, ofWill, o.Version), will.Topic), will.Payload)
	}
	if flags.UsernameFlag {
		body = appendText(body, o.Username)
	}
	if flags.PasswordFlag {
		body = appendText(body, o.Password)
	}
	return append(binary.AppendUvarint([]byte{v5.CONNECT << 4}, uint64(len(body))), body...), nil
}
