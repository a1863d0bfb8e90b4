package tcp

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"duckflow/nodes/network/socket"
)

const (
	readSize = 64 << 10
	// Frames reach the loop in groups of at most maxGroup. Each weighs frameCost
	// beside its bytes, which holds a turn of the loop to about a thousand.
	maxGroup  = 256
	frameCost = 4 << 10
)

// framing cuts a stream of bytes into payloads. With nothing set, each read is one.
type framing struct {
	delimiter []byte
	attach    bool // keep the delimiter
	text      bool // never cut a UTF-8 sequence
	whole     bool // everything until the peer finishes
}

// read passes on groups of frames, which emit may keep, until the stream ends.
// What is left at a clean end is the last frame.
func (f framing) read(r io.Reader, emit func(frames [][]byte, weight int) error) error {
	buffer := make([]byte, readSize)
	var pending []byte
	for {
		n, readErr := r.Read(buffer)
		// Only what is new is searched, so that a long frame costs no more than its length.
		from := max(0, len(pending)-len(f.delimiter)+1)
		var err error
		if pending, err = f.cut(append(pending, buffer[:n]...), from, emit); err != nil {
			return err
		}
		switch {
		case len(pending) > socket.MaxFrame:
			return socket.ErrFrameTooLarge
		case errors.Is(readErr, io.EOF) && len(pending) > 0:
			return emit([][]byte{pending}, len(pending)+frameCost)
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return readErr
		}
	}
}

// cut emits the frames that are complete and returns the rest.
func (f framing) cut(data []byte, from int, emit func([][]byte, int) error) (rest []byte, err error) {
	if f.whole {
		return data, nil
	}
	if len(f.delimiter) == 0 {
		end := len(data)
		if f.text {
			end = wholeRunes(data)
		}
		if end == 0 {
			return data, nil
		}
		return bytes.Clone(data[end:]), emit([][]byte{data[:end:end]}, end+frameCost)
	}
	var group [][]byte
	start, weight := 0, 0
	for {
		i := bytes.Index(data[from:], f.delimiter)
		if i >= 0 {
			end := from + i
			if from = end + len(f.delimiter); f.attach {
				end = from
			}
			group, weight, start = append(group, data[start:end:end]), weight+end-start+frameCost, from
		}
		if len(group) == maxGroup || i < 0 && len(group) > 0 {
			if err := emit(group, weight); err != nil {
				return nil, err
			}
			group, weight = nil, 0
		}
		if i < 0 && start == 0 {
			return data, nil
		} else if i < 0 {
			return bytes.Clone(data[start:]), nil
		}
	}
}

// wholeRunes is the length of data without a last UTF-8 sequence that is unfinished.
func wholeRunes(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
