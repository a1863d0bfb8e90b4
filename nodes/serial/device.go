package serial

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.bug.st/serial"
)

// closePatience is how long closing waits for a write that is stuck.
const closePatience = time.Second

var errNotOpen = errors.New("the serial port is not open")

// device is an open port.
type device struct {
	port serial.Port
	mode *serial.Mode

	// The library would write to a closed descriptor, which may be another file's by then.
	inUse  sync.Mutex
	closed atomic.Bool
}

func openDevice(l line) (*device, error) {
	mode, err := l.mode()
	if err != nil {
		return nil, err
	}
	port, err := serial.Open(l.Path, mode)
	if err != nil {
		return nil, fmt.Errorf("serial port %s: %w", l.Path, err)
	}
	return &device{port: port, mode: mode}, nil
}

// read passes on frames until the port fails or closes, or put fails.
func (d *device) read(split *splitter, put func(frame string, size int) error) error {
	buffer := make([]byte, 4096)
	for timeout := serial.NoTimeout; ; {
		if err := d.port.SetReadTimeout(timeout); err != nil {
			return err
		}
		n, err := d.port.Read(buffer)
		if err != nil {
			return err
		}
		frames, due := split.feed(buffer[:n], time.Now())
		for _, frame := range frames {
			if err := put(frame, len(frame)); err != nil {
				return err
			}
		}
		if timeout = serial.NoTimeout; !due.IsZero() {
			timeout = max(0, time.Until(due))
		}
	}
}

// command is what one message asks of the port, in this order.
type command struct {
	baud  int
	flush bool
	data  string
}

func (d *device) run(c command) error {
	d.inUse.Lock()
	defer d.inUse.Unlock()
	if d.closed.Load() {
		return errNotOpen
	}
	if c.baud > 0 {
		d.mode.BaudRate = c.baud
		// What was written before must leave at the old rate.
		if err := errors.Join(d.port.Drain(), d.port.SetMode(d.mode)); err != nil {
			return err
		}
	}
	if c.flush {
		if err := errors.Join(d.port.ResetInputBuffer(), d.port.ResetOutputBuffer()); err != nil {
			return err
		}
	}
	for data := []byte(c.data); len(data) > 0; {
		if d.closed.Load() {
			return errNotOpen
		}
		n, err := d.port.Write(data)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (d *device) close() {
	d.closed.Store(true)
	for limit := time.Now().Add(closePatience); time.Now().Before(limit); time.Sleep(5 * time.Millisecond) {
		if d.inUse.TryLock() {
			d.inUse.Unlock()
			break
		}
	}
	_ = d.port.Close()
}
