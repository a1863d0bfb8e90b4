package message

import (
	"encoding/base64"
	"strings"
)

// DecodeBase64 is Buffer.from(text, "base64"): it takes either alphabet, skips
// other characters and stops at padding.
func DecodeBase64(text string) []byte {
	digits, _, _ := strings.Cut(text, "=")
	digits = strings.Map(func(c rune) rune {
		if i := strings.IndexRune("+/-_", c); i >= 0 {
			return rune("+/"[i%2])
		}
		if '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			return c
		}
		return -1
	}, digits)
	// The only error left is a last digit that is too few bits for a byte.
	data, _ := base64.RawStdEncoding.DecodeString(digits)
	return data
}
