package modbus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/simonvetter/modbus"
)

var (
	errTimeout = errors.New("Timed out")
	errNotOpen = errors.New("Port Not Open")
)

// settings are the saved fields of a modbus-client.
type settings struct {
	Type    string `json:"clienttype"`
	Host    string `json:"tcpHost"`
	Port    int    `json:"tcpPort"`
	TCPType string `json:"tcpType"`

	Path       string `json:"serialPort"`
	SerialType string `json:"serialType"`
	Baud       uint   `json:"serialBaudrate"`
	DataBits   uint   `json:"serialDatabits"`
	StopBits   uint   `json:"serialStopbits"`
	Parity     string `json:"serialParity"`
	OpenDelay  int    `json:"serialConnectionDelay"`

	Unit               int  `json:"unit_id"`
	CommandDelay       int  `json:"commandDelay"`
	Timeout            int  `json:"clientTimeout"`
	ReconnectOnTimeout bool `json:"reconnectOnTimeout"`
}

func (s settings) serial() bool { return s.Type != "tcp" }

// rtu reports whether frames go without the header that ties a reply to its request.
func (s settings) rtu() bool { return s.serial() || s.TCPType == "TELNET" }

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

func (s settings) configuration() (*modbus.ClientConfiguration, error) {
	c := &modbus.ClientConfiguration{Timeout: milliseconds(max(s.Timeout, 0)), Logger: log.New(io.Discard, "", 0)}
	if !s.serial() {
		scheme := "tcp://"
		switch s.TCPType {
		case "TELNET":
			scheme = "rtuovertcp://"
		case "UDP":
			scheme = "udp://"
		case "C701":
			return nil, errors.New("the C701 bridge is not supported")
		}
		c.URL = scheme + net.JoinHostPort(strings.TrimSpace(s.Host), strconv.Itoa(s.Port))
		return c, nil
	}
	// The list is in the order of the library's constants.
	parity := slices.Index([]string{"none", "even", "odd"}, s.Parity)
	switch {
	case s.SerialType == "ASCII":
		return nil, errors.New("Modbus ASCII is not supported; use RTU")
	case parity < 0:
		return nil, fmt.Errorf("the parity must be none, even or odd, not %s", s.Parity)
	case strings.TrimSpace(s.Path) == "":
		return nil, errors.New("no serial port is named")
	}
	c.URL, c.Speed, c.DataBits, c.StopBits, c.Parity = "rtu://"+strings.TrimSpace(s.Path), s.Baud, s.DataBits, s.StopBits, uint(parity)
	return c, nil
}

// connection is the device's end of a client. One goroutine uses it.
type connection struct {
	settings
	device *modbus.ModbusClient
	bus    *sync.Mutex // shared by the clients of one serial port
	open   bool
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (c *connection) reopen(ctx context.Context) error {
	c.close()
	if err := c.device.Open(); err != nil {
		if c.serial() {
			return fmt.Errorf("serial port %s: %w", c.Path, err)
		}
		return err
	}
	if c.open = true; c.serial() {
		pause(ctx, milliseconds(c.OpenDelay))
	}
	return nil
}

func (c *connection) close() {
	if c.open {
		c.open = false
		_ = c.device.Close()
	}
}

// serve performs calls one at a time, until the connection is lost or ctx ends.
func (c *connection) serve(ctx context.Context, calls <-chan *call, up func(), finish func(*call)) error {
	c.bus.Lock()
	lost := c.reopen(ctx)
	c.bus.Unlock()
	if lost != nil {
		return lost
	}
	defer c.close()
	up()
	for lost == nil {
		select {
		case <-ctx.Done():
			return nil
		case next := <-calls:
			c.bus.Lock()
			next.err, lost = c.perform(ctx, next.operation, true)
			finish(next)
			pause(ctx, milliseconds(c.CommandDelay))
			c.bus.Unlock()
		}
	}
	return lost
}

// perform returns why o failed, and why the connection is lost if it is.
func (c *connection) perform(ctx context.Context, o *operation, mayRepeat bool) (failure, lost error) {
	err := o.run(c.device)
	if refusal := exception(err); err == nil || refusal != nil {
		return refusal, nil
	}
	if !errors.Is(err, modbus.ErrRequestTimedOut) {
		// Devices hang up on idle connections, so a read gets a second chance.
		if lost = c.reopen(ctx); lost == nil && mayRepeat && o.reads() {
			return c.perform(ctx, o, false)
		}
		return err, lost
	}
	if c.rtu() && o.unit == 0 && !o.reads() {
		return nil, nil // nothing answers a broadcast
	}
	// Reopening discards a late RTU reply, which would pass for the next one.
	if ctx.Err() == nil && (c.ReconnectOnTimeout || c.rtu()) {
		lost = c.reopen(ctx)
	}
	return errTimeout, lost
}
