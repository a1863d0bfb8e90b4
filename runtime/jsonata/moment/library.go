package moment

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"duckflow/runtime/message"
)

// maxCached bounds the names of zones and locales that are remembered.
const maxCached = 1024

// Library makes moment objects in one realm. An object's state is in its own
// properties, so it can be cloned, and its methods work in a function node too.
type Library struct {
	realm     *message.Realm
	now       func() time.Time
	prototype *message.Object
	zones     map[string]*time.Location
	locales   map[string]*locale
}

// NewLibrary returns a library on the given clock. It costs nothing until used.
func NewLibrary(realm *message.Realm, now func() time.Time) *Library {
	return &Library{realm: realm, now: now}
}

// New is moment(input, format, locale, strict); args must hold all four.
func (l *Library) New(args []message.Value) (message.Value, error) {
	if l.prototype == nil {
		l.zones, l.locales = map[string]*time.Location{}, map[string]*locale{"en": english()}
		l.prototype = l.newPrototype()
	}
	input, layout, tag, strict := args[0], args[1], args[2], args[3]
	if message.KindOf(layout) == message.KindBool {
		layout, strict = message.Undefined, layout
	}
	if message.KindOf(tag) == message.KindBool {
		tag, strict = message.Undefined, tag
	}
	now := l.current()
	if tag.ToBoolean() {
		var err error
		if now.locale, err = l.locale(tag.String()); err != nil {
			return nil, err
		}
	}
	if _, isObject := input.(*message.Object); layout.ToBoolean() && !isObject {
		return l.object(byFormats(input.String(), layout, strict.ToBoolean(), now)), nil
	}
	return l.object(l.convert(input, now, strict.ToBoolean())), nil
}

func (l *Library) current() moment {
	return moment{Time: l.now().Truncate(time.Millisecond).Local(), valid: true, locale: l.locales["en"]}
}

// byFormats parses text by a format, or by the one of several that fits best.
func byFormats(text string, layouts message.Value, strict bool, now moment) moment {
	choices := []message.Value{layouts}
	if array, ok := message.AsArray(layouts); ok {
		choices = message.Items(array)
	}
	best, least := now.at(math.NaN()), math.MaxInt
	for _, layout := range choices {
		if m, misfit := parse(text, layout.String(), strict, now); m.valid && misfit < least {
			best, least = m, misfit
		}
	}
	return best
}

var dotNetDate = regexp.MustCompile(`(?i)^/?Date\((-?\d+)`)

// convert reads anything that stands for a time without a format.
func (l *Library) convert(v message.Value, now moment, strict bool) moment {
	var r reading
	switch message.KindOf(v) {
	case message.KindUndefined:
		return now
	case message.KindNumber, message.KindDate, message.KindBigInt:
		return now.at(message.ToFloat(v))
	case message.KindString:
		return l.convertText(v.String(), now, strict)
	case message.KindArray:
		for u := year; u <= millisecond; u++ {
			r.putValue(u, message.At(v.(*message.Object), int(u)))
		}
	case message.KindObject:
		if m, ok := l.read(v); ok {
			return m
		}
		for key, amount := range message.Entries(v.(*message.Object)) {
			if u := unitNamed(key); u == day {
				r.putValue(date, amount)
			} else if u <= millisecond {
				r.putValue(u, amount)
			}
		}
	default:
		return now.at(math.NaN())
	}
	if r == (reading{}) {
		return now
	}
	return r.resolve(now)
}

func (r *reading) putValue(u unit, v message.Value) {
	if !message.IsNullish(v) {
		n, ok := integer(v)
		r.broken = r.broken || !ok
		r.put(u, n)
	}
}

func integer(v message.Value) (int, bool) {
	f := message.ToFloat(v)
	return int(f), math.Abs(f) < math.MaxInt32
}

func (l *Library) convertText(text string, now moment, strict bool) moment {
	if m, ok := parseISO(text, now); ok {
		return m
	}
	if match := dotNetDate.FindStringSubmatch(text); match != nil {
		millis, _ := strconv.ParseFloat(match[1], 64)
		return now.at(millis)
	}
	// Like Moment.js, leave the rest, such as RFC 2822, to JavaScript's Date.
	parsed, err := l.realm.Construct("Date", message.String(text))
	if err != nil || strict || strings.Trim(text, digitChars) == "" {
		return now.at(math.NaN())
	}
	return now.at(parsed.ToFloat())
}

func (l *Library) object(m moment) *message.Object {
	o := l.realm.NewInstance(l.prototype)
	message.Set(o, "_isAMomentObject", message.True)
	store(o, m)
	if m.written != nil {
		message.Set(o, "_tzm", message.Int(*m.written))
	}
	return o
}

// store keeps the zone as null for local time, a name, or an offset in minutes.
func store(o *message.Object, m moment) {
	zone := message.Null
	if name := m.Location().String(); name == "" {
		zone = message.Int(m.offset())
	} else if !m.isLocal() {
		zone = message.String(name)
	}
	message.Set(o, "_time", message.Number(m.millis()))
	message.Set(o, "_zone", zone)
	message.Set(o, "_locale", message.String(m.locale.name))
}

// read reports false if v is not a moment object.
func (l *Library) read(v message.Value) (moment, bool) {
	o, ok := v.(*message.Object)
	if !ok || message.Get(o, "_isAMomentObject") != message.True {
		return moment{}, false
	}
	language, err := l.locale(message.Get(o, "_locale").String())
	zone, saved := time.Local, message.Get(o, "_zone")
	if name, named := message.AsString(saved); named && err == nil {
		zone, err = l.zone(name)
	} else if minutes, fixed := message.AsNumber(saved); fixed {
		zone = fixedZone(int(minutes))
	}
	if err != nil {
		return moment{}, false
	}
	m := moment{Time: time.Time{}.In(zone), valid: true, locale: language}
	return m.at(message.Get(o, "_time").ToFloat()), true
}

func cached[T any](known map[string]*T, name string, find func(string) *T) *T {
	found, ok := known[name]
	if !ok {
		if found = find(name); len(known) < maxCached {
			known[name] = found
		}
	}
	return found
}

func (l *Library) locale(tag string) (*locale, error) {
	if found := cached(l.locales, tag, findLocale); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("$moment does not have the locale %.40q; it has %s", tag, languages)
}

func (l *Library) zone(name string) (*time.Location, error) {
	if found := cached(l.zones, name, findZone); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%.60q is not a time zone; a name looks like Europe/Paris", name)
}

var wordOfZone = regexp.MustCompile(`[a-z]+`)

// findZone forgives letter case, as Moment Timezone does.
func findZone(name string) *time.Location {
	if name == "" || strings.EqualFold(name, "local") {
		return nil
	}
	titled := wordOfZone.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		if word == "utc" || word == "gmt" || word == "us" {
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range [...]string{name, titled, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}
