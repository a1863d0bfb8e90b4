package message

import (
	"strings"
	"time"
)

// MatchTimeout bounds one search by a regular expression, which nothing can interrupt.
const MatchTimeout = 2 * time.Second

// RewordMatchTimeout names the limit in goja's error for a search that passed
// it, and leaves out the subject, which that quotes whole.
func RewordMatchTimeout(text string) (reworded string, timedOut bool) {
	rest, timedOut := strings.CutPrefix(text, "RangeError: match timeout after ")
	if !timedOut {
		return text, false
	}
	limit, _, _ := strings.Cut(rest, " ")
	return "RangeError: the regular expression ran for more than " + limit, true
}
