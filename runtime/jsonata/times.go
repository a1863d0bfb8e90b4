package jsonata

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"duckflow/runtime/jsonata/picture"
	"duckflow/runtime/message"
)

// latestMillis is the end of the range of JavaScript's dates.
const latestMillis = 8.64e15

func fromMillis(c call) value {
	millis := c.number(0)
	if !(math.Abs(millis) <= latestMillis) {
		panic(outOfRange(c.args[0]))
	}
	return formatTime(time.UnixMilli(int64(millis)), c.args[1], c.args[2])
}

func formatTime(t time.Time, layout, zone value) value {
	if layout == nil && zone == nil {
		return message.String(string(message.AppendISOTime(nil, t)))
	}
	t = t.UTC()
	if zone != nil {
		hhmm, err := strconv.Atoi(strings.Replace(zone.String(), ":", "", 1))
		if err != nil || max(hhmm, -hhmm) > 9999 {
			panic(fail("D3134", "a time zone is written as +0100 or -0530, not %s", describe(zone)))
		}
		t = t.In(time.FixedZone("", hhmm/100*3600+hhmm%100*60))
	}
	text := "[Y0001]-[M01]-[D01]T[H01]:[m01]:[s01].[f001][Z01:01t]"
	if layout != nil {
		text = layout.String()
	}
	return message.String(must(picture.FormatTime(t, text)))
}

var isoTimestamp = regexp.MustCompile(`^\d{4}(-[01]\d)?(-[0-3]\d)?(T[0-2]\d:[0-5]\d:[0-5]\d)?(\.\d+)?([+-][0-2]\d:?[0-5]\d|Z)?$`)

// toMillis keeps the parser of its last picture, which seldom changes at one
// place in an expression and is slow to make.
func toMillis() func(call) value {
	var layout string
	var parser *picture.TimeParser
	return func(c call) value {
		if c.args[1] == nil {
			return isoMillis(c)
		}
		if wanted := c.string(1); parser == nil || wanted != layout {
			parser, layout = must(picture.NewTimeParser(wanted)), wanted
		}
		if t := must(parser.Parse(c.string(0), c.now())); t != nil {
			return message.Int(t.UnixMilli())
		}
		return nil
	}
}

func isoMillis(c call) value {
	text := c.string(0)
	if t, err := time.Parse(time.RFC3339, text); err == nil && !strings.Contains(text, ",") {
		return message.Int(t.UnixMilli())
	}
	if !isoTimestamp.MatchString(text) {
		panic(fail("D3110", "%s is not an ISO 8601 timestamp", quote(text)))
	}
	return must(c.Realm.Construct("Date", c.args[0])).ToNumber()
}
