// Package locale formats dates and numbers as JavaScript's Intl does. Its data
// is the Unicode CLDR's (Unicode License v3), because the Go libraries lack the
// patterns for combinations of fields; generate.mjs extracts it.
package locale

//go:generate node generate.mjs

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
)

//go:embed cldr.jsonl.gz
var cldr []byte

// Locale is the conventions of a language and region. Its patterns are literal
// text with fields in braces: {day}, {day 2} for two digits, {month #3} for a
// name from list 3 of Names, {unit km} for fixed text of a given type.
type Locale struct {
	// Tag is what the user asked for, which the data may only approximate.
	Tag language.Tag
	*conventions
}

type conventions struct {
	// Dates has a pattern alone and one with {time} for each weekday, year,
	// month and day option. Times goes by clock, hour, minute, second and zone.
	Dates, DateStyles [][2]string
	Times, TimeStyles []string
	Names             [][]string
	Cycle, Cycle12    string
	// Zones has short and long names by zone, or by abbreviation and offset.
	Zones map[string][2]string
	// Offsets is short and long, each east and west. {} is the hours, and what
	// follows it precedes the minutes.
	Offsets [4]string

	Styles               map[string]*numberStyle
	NaN, Exponent, Minus string
	Compact              map[string][]struct {
		Shift int
		Forms plurals
	}
	Currencies map[string]struct {
		Symbol, Narrow string
		Digits         int
		Names          plurals
	}
	Units map[string][3]plurals
}

// Part is a piece of formatted text, as formatToParts gives it.
type Part struct{ Type, Value string }

// Join returns the parts' text.
func Join(parts []Part) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Value)
	}
	return text.String()
}

// fields yields the type and argument of each field, and "literal" between them.
func fields(pattern string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for pattern != "" {
			literal, rest, found := strings.Cut(pattern, "{")
			if literal != "" && !yield("literal", literal) || !found {
				return
			}
			var field string
			field, pattern, _ = strings.Cut(rest, "}")
			if kind, argument, _ := strings.Cut(field, " "); !yield(kind, argument) {
				return
			}
		}
	}
}

// maxCached bounds the caches, whose keys come from flows.
const maxCached = 256

// Catalog loads locales and time zones when they are first used. The zero value
// is ready, for one goroutine.
type Catalog struct {
	tags    []string
	matcher language.Matcher
	loaded  map[int]*conventions
	locales map[string]*Locale
	zones   map[string]*time.Location
}

// Find returns the locale closest to a BCP 47 tag, or nil if none is close.
func (c *Catalog) Find(name string) (*Locale, error) {
	if found, ok := c.locales[name]; ok {
		return found, nil
	}
	tag, err := language.Raw.Parse(name)
	if _, unknown := errors.AsType[language.ValueError](err); err != nil && !unknown || strings.Contains(name, "_") {
		return nil, fmt.Errorf("RangeError: Invalid language tag: %s", name)
	}
	if c.tags == nil {
		readLine(0, &c.tags)
		c.loaded = map[int]*conventions{}
	}
	if c.locales == nil || len(c.locales) > maxCached {
		c.locales = map[string]*Locale{}
	}
	var found *Locale
	if i := c.closest(tag); i >= 0 {
		if c.loaded[i] == nil {
			c.loaded[i] = new(conventions)
			readLine(i+1, c.loaded[i])
		}
		found = &Locale{tag, c.loaded[i]}
	}
	c.locales[name] = found
	return found, nil
}

func (c *Catalog) closest(tag language.Tag) int {
	if i := slices.Index(c.tags, tag.String()); i >= 0 {
		return i
	}
	if c.matcher == nil {
		tags := make([]language.Tag, len(c.tags))
		for i, name := range c.tags {
			tags[i] = language.MustParse(name)
		}
		c.matcher = language.NewMatcher(tags)
	}
	if _, i, confidence := c.matcher.Match(tag); confidence >= language.High && !tag.IsRoot() {
		return i
	}
	return -1
}

// Default is the process's locale, as Node.js finds it, or else en-US.
func (c *Catalog) Default() *Locale {
	name, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), ".")
	found, _ := c.Find(strings.ReplaceAll(name, "_", "-"))
	if found == nil {
		found, _ = c.Find("en-US")
	}
	return found
}

func readLine(number int, into any) {
	unzipped, err := gzip.NewReader(bytes.NewReader(cldr))
	if err == nil {
		lines := bufio.NewScanner(unzipped)
		lines.Buffer(nil, 1<<20)
		for range number + 1 {
			lines.Scan()
		}
		err = json.Unmarshal(lines.Bytes(), into)
	}
	if err != nil {
		panic(fmt.Errorf("the built-in locale data is damaged: %w", err))
	}
}
