package mqtt

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"
)

var errTopic = errors.New("Invalid topic specified")

// validText reports whether s fits in a packet. A broker hangs up on text that does not.
func validText(s string) bool {
	return len(s) <= math.MaxUint16 && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// validName also keeps out the control characters that brokers may hang up on.
func validName(s string) bool {
	return s != "" && len(s) <= math.MaxUint16 && !strings.ContainsFunc(s, func(r rune) bool {
		return r < ' ' || r >= 0x7f && (r <= 0x9f || r >= 0xfdd0 && r <= 0xfdef || r&0xfffe == 0xfffe)
	}) && utf8.ValidString(s)
}

func validTopic(topic string) bool { return validName(topic) && !strings.ContainsAny(topic, "+#") }

func validFilter(filter string) bool {
	for level := range strings.SplitSeq(strings.TrimSuffix(filter, "/#"), "/") {
		if level != "+" && strings.ContainsAny(level, "+#") {
			return filter == "#"
		}
	}
	return validName(filter)
}

// withoutShare returns the filter within $share/GROUP/FILTER.
func withoutShare(filter string) string {
	if shared, ok := strings.CutPrefix(filter, "$share/"); ok {
		_, filter, _ = strings.Cut(shared, "/")
	}
	return filter
}

func matches(filter, topic string) bool {
	for filter != "#" {
		want, restOfFilter, filterGoesOn := strings.Cut(filter, "/")
		level, restOfTopic, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case want != "+" && want != level:
			return false
		case !topicGoesOn:
			return !filterGoesOn || restOfFilter == "#"
		case !filterGoesOn:
			return false
		}
		filter, topic = restOfFilter, restOfTopic
	}
	return true
}
