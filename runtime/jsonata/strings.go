package jsonata

import (
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"duckflow/runtime/message"
)

// byteOffset returns where character number n of s starts, or len(s).
func byteOffset(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

// whole truncates f to an integer that is safe to add to a length.
func whole(f float64) int {
	if math.IsNaN(f) {
		return 0
	}
	return int(max(-1<<30, min(f, 1<<30)))
}

func length(c call) value { return message.Int(utf8.RuneCountInString(c.string(0))) }

func substring(c call) value {
	s := c.string(0)
	n := utf8.RuneCountInString(s)
	resolve := func(f float64) int {
		if i := whole(f); i >= 0 {
			return min(i, n)
		}
		return max(n+whole(f), 0)
	}
	start, end := c.number(1), n
	if start < -float64(n) {
		start = 0
	}
	if c.args[2] != nil {
		switch count := c.number(2); {
		case count <= 0:
			end = 0
		case start < 0:
			end = resolve(float64(n) + start + count)
		default:
			end = resolve(start + count)
		}
	}
	from := resolve(start)
	s = s[byteOffset(s, from):]
	return message.String(s[:byteOffset(s, end-from)])
}

func substringBefore(c call) value {
	if before, _, found := strings.Cut(c.string(0), c.string(1)); found && c.args[1] != nil {
		return message.String(before)
	}
	return c.args[0]
}

func substringAfter(c call) value {
	if _, after, found := strings.Cut(c.string(0), c.string(1)); found {
		return message.String(after)
	}
	return c.args[0]
}

func isASCII(s string) bool { return utf8.RuneCountInString(s) == len(s) }

// Beyond ASCII a letter's case may take two letters, or depend on its place.
func uppercase(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func lowercase(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func trim(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(c rune) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }), " ")
}

func pad(c call) value {
	s, width, filler := c.string(0), whole(c.number(1)), c.string(2)
	missing := max(width, -width) - utf8.RuneCountInString(s)
	if missing <= 0 {
		return c.args[0]
	}
	if filler == "" {
		filler = " "
	}
	size := utf8.RuneCountInString(filler)
	checkText(missing)
	checkText(len(s) + missing/size*len(filler))
	c.spendOnText(missing)
	padding := strings.Repeat(filler, missing/size) + filler[:byteOffset(filler, missing%size)]
	if width < 0 {
		return message.String(padding + s)
	}
	return message.String(s + padding)
}

func join(c call) value {
	items, separator := c.list(0), c.string(1)
	var text strings.Builder
	for i := range items.len() {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(items.at(i).String())
		checkText(text.Len())
	}
	c.spendOnText(text.Len())
	return message.String(text.String())
}

// base64Encode takes each UTF-16 unit for a byte, as Node-RED does, so it suits
// binary strings and Latin-1 but not other text.
func base64Encode(s string) string {
	units := utf16.Encode([]rune(s))
	data := make([]byte, len(units))
	for i, unit := range units {
		data[i] = byte(unit)
	}
	return base64.StdEncoding.EncodeToString(data)
}

// base64Decode reads the bytes as Latin-1.
func base64Decode(s string) string {
	data := message.DecodeBase64(s)
	text := make([]rune, len(data))
	for i, b := range data {
		text[i] = rune(b)
	}
	return string(text)
}

// urlFunction is JavaScript's own function of the other name.
func urlFunction(name, scriptName string) func(call) value {
	return func(c call) value {
		s := c.string(0)
		result, err := c.Realm.CallBuiltin(scriptName, c.args[0])
		if err != nil {
			panic(fail("D3140", "$%s was given a malformed URL: %s", name, quote(s)))
		}
		return result
	}
}
