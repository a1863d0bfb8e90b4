package parser

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// csvConfig is the csv node's dialog.
type csvConfig struct {
	Spec         string `json:"spec"`
	Separator    string `json:"sep"`
	Newline      string `json:"ret"`
	Template     string `json:"temp"`
	Multi        string `json:"multi"`
	HeaderIn     bool   `json:"hdrin"`
	HeaderOut    string `json:"hdrout"` // none, all or once; a boolean in old flows
	Skip         int    `json:"skip"`
	Strings      any    `json:"strings"` // despite its name, whether numbers are parsed
	EmptyStrings bool   `json:"include_empty_strings"`
	NullValues   bool   `json:"include_null_values"`
}

// rfc tells the RFC 4180 parser from the legacy one.
func (c *csvConfig) rfc() bool { return c.Spec == "rfc" }

// names reads a comma-separated list of column names; nil if there are none.
func (c *csvConfig) names(list string) ([]string, error) {
	s := csvScanner{text: list, separator: ",", rfc: c.rfc()}
	return s.names()
}

// quote writes a cell, in quotes if it holds the separator, a quote or a line break.
func (c *csvConfig) quote(b []byte, cell, separator string) []byte {
	for i := range len(cell) {
		if ch := cell[i]; ch == '"' || ch == '\n' || ch == '\r' || ch == separator[0] && strings.HasPrefix(cell[i:], separator) {
			return append(append(append(b, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
		}
	}
	return append(b, cell...)
}

// quoteName is quote, except that the legacy writer lets a name's own quotes stand.
func (c *csvConfig) quoteName(b []byte, name, separator string) []byte {
	if !c.rfc() && !strings.Contains(name, separator) && !strings.ContainsAny(name, "\r\n") {
		return append(b, name...)
	}
	return c.quote(b, name, separator)
}

// columns returns names as msg.columns has them.
func (c *csvConfig) columns(names []string, keepEmpty bool) message.Value {
	var b []byte
	for _, name := range names {
		if name != "" || keepEmpty {
			b = append(c.quoteName(b, name, ","), ',')
		}
	}
	return message.String(strings.TrimSuffix(string(b), ","))
}

type csvNode struct {
	host   node.Host
	rfc    bool
	reader *csvReader
	writer *csvWriter
	failed bool // a status is showing
}

var (
	errCSVTemplate = errors.New("Malformed columns template")
	errCSVType     = errors.New("This node only handles CSV strings or js objects")
)

func newCSV(h node.Host) (node.Node, error) {
	config := &csvConfig{Strings: true}
	if err := h.Decode(config); err != nil {
		return nil, err
	}
	unescape := strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r").Replace
	config.Separator = unescape(cmp.Or(config.Separator, ","))
	if config.rfc() {
		config.Newline = cmp.Or(config.Newline, "\r\n")
	}
	config.Newline = unescape(cmp.Or(config.Newline, "\n"))
	template, err := config.names(config.Template)
	if err != nil {
		return nil, err
	}
	return &csvNode{host: h, rfc: config.rfc(), reader: newCSVReader(h, config, template), writer: newCSVWriter(h, config, template)}, nil
}

func (n *csvNode) Receive(msg *message.Object) error {
	if n.failed {
		n.failed = false
		n.host.Status(node.Status{})
	}
	err := n.convert(msg)
	for _, shown := range [...]error{errCSVTemplate, errCSVType} {
		if errors.Is(err, shown) {
			n.failed = true
			n.host.Status(node.Status{Fill: "red", Shape: "dot", Text: shown.Error() + "."})
		}
	}
	return err
}

func (n *csvNode) convert(msg *message.Object) error {
	reset := message.HasOwn(msg, "reset")
	if reset {
		n.writer.headerSent = false
	}
	payload := message.Get(msg, "payload")
	if text, ok := message.AsString(payload); ok {
		return n.reader.read(msg, text)
	}
	switch {
	case message.TypeOf(payload) == "object":
		return n.writer.write(msg, payload)
	case !message.HasOwn(msg, "payload"):
		if !reset {
			n.host.Send(msg)
		}
	case n.rfc:
		return fmt.Errorf("%w, but the payload is of type %s", errCSVType, message.TypeOf(payload))
	default:
		n.host.Logger().Warn(errCSVType.Error())
	}
	return nil
}
