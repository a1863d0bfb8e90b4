package parser

import (
	"math"
	"strings"
	"unicode/utf8"

	"duckflow/runtime/message"
)

// csvValues gives cells their types.
type csvValues struct {
	numbers bool
	lenient bool // as the RFC parser is about what a number looks like
}

// csvDecoder reads the cells of some lines of a large text when they are needed.
type csvDecoder struct {
	csvValues
	scanner csvScanner
	start   int    // of the lines, in the whole text
	kept    string // what a part of the lines would keep in memory
}

// seal gives the decoder a copy of its lines, so that a row that is kept does not keep the whole text.
func (d *csvDecoder) seal(end int) {
	d.scanner.text = strings.Clone(d.scanner.text[:end-d.start])
	d.kept = d.scanner.text
}

func (d *csvDecoder) textAt(place int) string {
	scanner := d.scanner // several goroutines may be reading
	scanner.at, scanner.unquoted = place, nil
	return scanner.cell().text
}

func (d *csvDecoder) ValueAt(place int) message.Value {
	return d.value(message.Detached(d.textAt(place), d.kept))
}

func (d *csvDecoder) MakesObjects() bool { return false }

func (c csvValues) value(text string) message.Value {
	if f, ok := c.number(text); ok {
		return message.Number(f)
	}
	return message.String(text)
}

func (c csvValues) number(text string) (float64, bool) {
	if !c.numbers || text == "" || text[0] > 'I' && text[0] < utf8.RuneSelf {
		return 0, false
	}
	if isDecimal(text) {
		return message.ParseDecimal(text), true
	}
	text = message.Trim(text)
	if isDecimal(text) {
		return message.ParseDecimal(text), true
	}
	if c.lenient && isOtherNumber(text) {
		f := message.String(text).ToFloat()
		return f, !math.IsNaN(f)
	}
	return 0, false
}

// isOtherNumber reports whether text may be one of the further forms that
// JavaScript's Number() reads, and with it the RFC parser: 0x1F, 1., Infinity.
func isOtherNumber(text string) bool {
	return text == "" || strings.TrimPrefix(text, "-") == "Infinity" ||
		len(text) > 2 && text[0] == '0' && strings.IndexByte("xob", text[1]|0x20) >= 0 ||
		text[len(text)-1] == '.' && isDecimal(text[:len(text)-1])
}

// isDecimal reports whether text is digits with perhaps a minus, a point and
// an exponent. A leading zero marks a code, which must stay text.
func isDecimal(text string) bool {
	text = strings.TrimPrefix(text, "-")
	digits, point := 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case '0' <= c && c <= '9':
			if digits++; i == 1 && text[0] == '0' {
				return false
			}
		case c == '.' && !point:
			point = true
		case c|0x20 == 'e' && digits > 0 && i+1 < len(text):
			exponent := text[i+1:]
			if len(exponent) > 1 && (exponent[0] == '-' || exponent[0] == '+') {
				exponent = exponent[1:]
			}
			return strings.Trim(exponent, "0123456789") == ""
		default:
			return false
		}
	}
	return digits > 0 && text[len(text)-1] != '.'
}
