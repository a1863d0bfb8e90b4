package charset

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// codePage is an encoding of one byte a character.
type codePage [256]rune

//go:embed codepages.txt
var rarePages string

// findCodePage returns nil if no code page has the name, which must be squashed.
func findCodePage(name string) *codePage {
	switch name {
	case "binary", "latin1":
		name = "iso88591"
	case "ascii", "usascii":
		return pageOf(func(b byte) rune {
			if b < utf8.RuneSelf {
				return rune(b)
			}
			return utf8.RuneError
		})
	}
	name = strings.Replace(name, "windows", "cp", 1)
	for line := range strings.Lines(rarePages) {
		if label, quoted, _ := strings.Cut(strings.TrimSpace(line), " "); label == name {
			text, _ := strconv.Unquote(quoted)
			last := []rune(text)
			return pageOf(func(b byte) rune {
				if i := int(b) - (256 - len(last)); i >= 0 {
					return last[i]
				}
				return rune(b)
			})
		}
	}
	shorten := strings.NewReplacer("ibmcodepage", "cp", "windowscodepage", "cp", "windows", "cp")
	for _, e := range charmap.All {
		if known, ok := e.(*charmap.Charmap); ok && shorten.Replace(squash(known.String())) == name {
			return pageOf(func(b byte) rune {
				// x/text leaves out the control characters that every ISO 8859 part has.
				if strings.HasPrefix(name, "iso8859") && b < 0xA0 {
					return rune(b)
				}
				return known.DecodeByte(b)
			})
		}
	}
	return nil
}

func pageOf(decode func(byte) rune) *codePage {
	var page codePage
	for b := range page {
		page[b] = decode(byte(b))
	}
	return &page
}

func (p *codePage) charset() Charset {
	codes := make(map[rune]byte, len(p))
	for b, c := range p {
		codes[c] = byte(b)
	}
	delete(codes, utf8.RuneError)
	decode := func(dst, src []byte) []byte {
		for _, b := range src {
			dst = utf8.AppendRune(dst, p[b])
		}
		return dst
	}
	encode := func(text string) ([]byte, error) {
		out := make([]byte, 0, len(text))
		for _, c := range text {
			b, known := byte(c), p[byte(c)] == c
			if !known {
				if b, known = codes[c]; !known {
					b = '?'
				}
			}
			out = append(out, b)
		}
		return out, nil
	}
	return Charset{spelling{1, utf8.UTFMax, decode}.new, encode}
}
