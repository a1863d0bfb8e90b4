package serial

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.bug.st/serial"

	"duckflow/runtime/node"
)

// line is what a serial control node can change.
type line struct {
	Path     string  `json:"serialport"`
	Baud     int     `json:"serialbaud"`
	DataBits int     `json:"databits"`
	Parity   string  `json:"parity"`
	StopBits float64 `json:"stopbits"`
	DTR      string  `json:"dtr"`
	RTS      string  `json:"rts"`
	CTS      string  `json:"cts"`
	DSR      string  `json:"dsr"`
}

// settings is the serial-port node.
type settings struct {
	Line line `json:"-"`
	// SplitOn is "char", "time", "interbyte" or "count", and Split accordingly a
	// character, milliseconds or a length.
	SplitOn string `json:"out"`
	Split   string `json:"newline"`
	Start   string `json:"waitfor"`
	Suffix  string `json:"addchar"`
	Deliver string `json:"bin"`
	Timeout int    `json:"responsetimeout"`
}

func newSettings(h node.Host) (node.Node, error) {
	s := &settings{
		Line:    line{Baud: 57600, DataBits: 8, Parity: "none", StopBits: 1, DTR: "none", RTS: "none", CTS: "none", DSR: "none"},
		SplitOn: "char", Split: `\n`, Timeout: 10_000,
	}
	if err := errors.Join(h.Decode(s), h.Decode(&s.Line)); err != nil {
		return nil, err
	}
	// The oldest layout has a checkbox for adding the character that input is split on.
	switch s.Suffix {
	case "true":
		if s.Suffix = ""; s.SplitOn == "char" {
			s.Suffix = s.Split
		}
	case "false":
		s.Suffix = ""
	}
	s.Line.Path, s.Suffix = strings.TrimSpace(s.Line.Path), unescape(s.Suffix)
	_, badLine := s.Line.mode()
	_, badSplit := newSplitter(s)
	return s, errors.Join(badLine, badSplit)
}

// unescape reads a dialog's 0x03, \n and the like.
func unescape(text string) string {
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		if b, err := strconv.ParseUint(digits, 16, 8); err == nil {
			return string([]byte{byte(b)})
		}
	}
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\e`, "\x1b", `\f`, "\f", `\0`, "\x00").Replace(text)
}

func (l line) mode() (*serial.Mode, error) {
	// Both lists are in the order of the library's constants.
	parity := slices.Index([]string{"none", "odd", "even", "mark", "space"}, cmp.Or(l.Parity, "none"))
	stopBits := slices.Index([]float64{1, 1.5, 2}, l.StopBits)
	switch {
	case l.Path == "":
		return nil, errors.New("no serial port is named")
	case l.Baud <= 0 || l.DataBits < 5 || l.DataBits > 8 || parity < 0 || stopBits < 0:
		return nil, fmt.Errorf("a serial port cannot be set to %d baud, %d data bits, parity %s and %v stop bits", l.Baud, l.DataBits, l.Parity, l.StopBits)
	}
	mode := &serial.Mode{BaudRate: l.Baud, DataBits: l.DataBits, Parity: serial.Parity(parity), StopBits: serial.StopBits(stopBits)}
	if cmp.Or(l.DTR, "none") != "none" || cmp.Or(l.RTS, "none") != "none" {
		mode.InitialStatusBits = &serial.ModemOutputBits{DTR: l.DTR != "low", RTS: l.RTS != "low"}
	}
	return mode, nil
}

func (l line) String() string {
	return fmt.Sprintf("%d,%d,%s,%v", l.Baud, l.DataBits, strings.ToUpper(cmp.Or(l.Parity, "none")[:1]), l.StopBits)
}
