package socket

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"duckflow/runtime/node"
)

const (
	writeChunk = 64 << 10
	// Patience is how long a peer that called us may take nothing of what waits
	// for it. Meanwhile it can hold up the flow that serves the other peers.
	Patience = 15 * time.Second
)

var errStalled = fmt.Errorf("the peer is too slow: it has read nothing for %v", Patience)

// Conn joins small writes and, if it has patience, gives up on a stalled peer.
type Conn struct {
	net.Conn
	patience time.Duration

	mu      sync.Mutex
	joining bool
	joined  []byte
}

// NewConn wraps conn. With no patience, a write waits for as long as it must.
func NewConn(conn net.Conn, patience time.Duration) *Conn {
	return &Conn{Conn: conn, patience: patience}
}

// SetWriteDeadline does nothing: the connection sets its own.
func (*Conn) SetWriteDeadline(time.Time) error { return nil }

// Together joins the writes that are made while f runs.
func (c *Conn) Together(f func() error) error {
	c.mu.Lock()
	c.joining = true
	c.mu.Unlock()
	err := f()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.joining = false; err != nil {
		return err
	}
	return c.flush()
}

func (c *Conn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.joined)+len(data) > writeChunk {
		if err := c.flush(); err != nil {
			return 0, err
		}
	}
	if c.joining && len(data) < writeChunk {
		c.joined = append(c.joined, data...)
		return len(data), nil
	}
	if err := c.write(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (c *Conn) flush() error {
	data := c.joined
	c.joined = data[:0]
	return c.write(data)
}

func (c *Conn) write(data []byte) error {
	for chunk := range slices.Chunk(data, writeChunk) {
		if c.patience > 0 {
			_ = c.Conn.SetWriteDeadline(time.Now().Add(c.patience))
		}
		if _, err := c.Conn.Write(chunk); errors.Is(err, os.ErrDeadlineExceeded) {
			return errStalled
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ReportLimit counts and logs a connection that was ended for passing a limit.
func ReportLimit(h node.Host, peer net.Addr, cause error) {
	if errors.Is(cause, errStalled) || errors.Is(cause, ErrQueueFull) || errors.Is(cause, ErrFrameTooLarge) {
		h.Refuse(fmt.Sprintf("disconnected %v: %v", peer, cause))
	}
}
