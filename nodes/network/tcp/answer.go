package tcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"duckflow/nodes/network/socket"
)

// ending says when the answer to a tcp request is complete: at a character,
// after a count of bytes, or a time after its first byte.
type ending struct {
	mode  string
	value int
}

func parseEnding(mode, typed string) (ending, error) {
	switch mode {
	case "sit", "immed":
		return ending{mode: mode}, nil
	case "char":
		if named := map[string]int{`\n`: '\n', `\r`: '\r', `\t`: '\t', `\e`: 0x1b, `\f`: '\f', `\0`: 0}; len(typed) > 1 {
			if c, ok := named[typed[:2]]; ok {
				return ending{mode, c}, nil
			}
		}
		if digits, ok := strings.CutPrefix(typed, "0x"); ok {
			c, err := strconv.ParseUint(strings.TrimSpace(digits), 16, 8)
			return ending{mode, int(c)}, err
		}
		if typed == "" || []rune(typed)[0] > 0xff {
			return ending{}, fmt.Errorf("the character that ends an answer must be one byte, not %q", typed)
		}
		return ending{mode, int([]rune(typed)[0])}, nil
	case "time", "count":
		n, err := strconv.ParseFloat("0"+strings.TrimLeft(strings.TrimSpace(typed), "-"), 64)
		switch {
		case err != nil:
			return ending{}, fmt.Errorf("the %s that ends an answer must be a number, not %q", mode, typed)
		case mode == "time" && strings.Contains(typed, "-"):
			return ending{mode: "immed"}, nil
		case mode == "count" && n > socket.MaxFrame:
			return ending{}, socket.ErrFrameTooLarge
		}
		return ending{mode, max(1, int(n))}, nil
	}
	return ending{}, fmt.Errorf("the way of returning %q is unknown", mode)
}

// read returns the answer or, with an error, what came of it.
func (e ending) read(conn net.Conn) ([]byte, error) {
	answer := bytes.NewBuffer(make([]byte, 0, bytes.MinRead))
	for {
		answer.Grow(bytes.MinRead)
		start, room := answer.Len(), answer.AvailableBuffer()
		n, err := conn.Read(room[:cap(room)])
		answer.Write(room[:n])
		data := answer.Bytes()
		switch e.mode {
		case "count":
			if len(data) >= e.value {
				return data[:e.value:e.value], nil
			}
		case "char":
			if i := bytes.IndexByte(data[start:], byte(e.value)); i >= 0 {
				return data[:start+i+1], nil
			}
		default:
			if len(data) > 0 && (errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded)) {
				return data, nil
			}
			if start == 0 && n > 0 {
				_ = conn.SetReadDeadline(time.Now().Add(time.Duration(e.value) * time.Millisecond))
			}
		}
		if len(data) > socket.MaxFrame {
			return nil, socket.ErrFrameTooLarge
		}
		if err != nil {
			return data, err
		}
	}
}
