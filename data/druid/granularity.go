package druid

import (
	"fmt"
	"strings"
	"time"

	"duckflow/data/isotime"
	"duckflow/data/sqltext"
)

const millisPerDay = 24 * 60 * 60 * 1000

// granularity cuts time into buckets of months or of milliseconds. The zero one leaves time as it is.
type granularity struct {
	all            bool
	months, millis int64
	// origin is where a bucket starts, on the zone's clock.
	origin int64
	zone   *time.Location // nil for UTC
}

var namedPeriods = map[string]string{
	"second": "PT1S", "minute": "PT1M", "five_minute": "PT5M", "ten_minute": "PT10M", "fifteen_minute": "PT15M", "thirty_minute": "PT30M",
	"hour": "PT1H", "six_hour": "PT6H", "eight_hour": "PT8H", "day": "P1D", "week": "P1W", "month": "P1M", "quarter": "P3M", "year": "P1Y",
}

// parseGranularity reads a name, such as HOUR, or an ISO 8601 period.
func parseGranularity(name string) (granularity, error) {
	iso, named := namedPeriods[strings.ToLower(name)]
	switch {
	case strings.EqualFold(name, "all"), strings.EqualFold(name, "none"):
		return granularity{all: strings.EqualFold(name, "all")}, nil
	case !named:
		iso = strings.ToUpper(name)
	}
	period, err := isotime.ParsePeriod(iso)
	g := granularity{months: int64(period.Months), millis: int64(period.Days)*millisPerDay + period.Time.Milliseconds()}
	switch {
	case err != nil || g.months < 0 || g.millis < 0 || g.months+g.millis == 0:
		return g, fmt.Errorf("%q is neither a granularity, such as hour, nor a period, such as PT15M", name)
	case g.months > 0 && g.millis > 0:
		return g, fmt.Errorf("the period %q mixes months with shorter units, which is not supported", name)
	case strings.HasSuffix(iso, "W"):
		g.origin = -3 * millisPerDay // a Monday
	}
	return g, nil
}

// placed sets the zone and the origin, where they are not empty.
func (g granularity) placed(zone, origin string) (_ granularity, err error) {
	if g.zone, err = parseZone(zone); err != nil || origin == "" {
		return g, err
	}
	at, err := isotime.ParseInstant(origin)
	if g.origin = at.UnixMilli(); g.zone != nil {
		_, offset := at.In(g.zone).Zone()
		g.origin += int64(offset) * 1000
	}
	return g, err
}

func parseZone(name string) (*time.Location, error) {
	if name == "" || name == "UTC" || name == "Etc/UTC" {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%q is not the name of a time zone, such as Europe/Paris", name)
	}
	return zone, nil
}

func readGranularity(parent *object, key, fallback string) granularity {
	if _, isObject := parent.members[key].(map[string]any); !isObject {
		g, err := parseGranularity(parent.text(key, fallback))
		parent.check(key, err)
		return g
	}
	o := parent.child(key)
	var g granularity
	var err error
	switch kind := o.kind("", "period", "duration", "all", "none"); kind {
	case "period":
		g, err = parseGranularity(o.text("period", ""))
		o.check("period", err)
	case "duration":
		if g.millis = o.whole("duration"); g.millis < 1 {
			o.fail("duration", "must be a positive number of milliseconds")
		}
	default:
		return granularity{all: kind == "all"}
	}
	g, err = g.placed(o.text("timeZone", ""), o.text("origin", ""))
	o.check("", err)
	return g
}

// floor is the start of the bucket that holds t. Both are milliseconds.
func (g granularity) floor(t string) string {
	switch {
	case g.all:
		return "0"
	case g.months == 0 && g.millis <= 1:
		return t
	case g.zone == nil:
		return g.floorClock(t)
	}
	clock := toClock(t, g.zone)
	if g.months == 0 && g.millis < millisPerDay {
		// Converting back would merge the two hours that share a name when summer time ends.
		return fmt.Sprintf("(%s - %s + %s)", t, clock, g.floorClock(clock))
	}
	return fromClock(g.floorClock(clock), g.zone)
}

// divides reports whether each of other's buckets is known to start with one of g's.
func (g granularity) divides(other granularity) bool {
	length := other.millis
	if other.months > 0 {
		length = millisPerDay
	}
	return g.zone == nil && other.zone == nil && g.millis > 0 && length%g.millis == 0 && (other.origin-g.origin)%g.millis == 0
}

func (g granularity) floorClock(t string) string {
	if g.months == 0 {
		return fmt.Sprintf("(%[1]s - ((%[1]s - (%[2]d)) %% %[3]d + %[3]d) %% %[3]d)", t, g.origin, g.millis)
	}
	// time_bucket takes only the month of an origin.
	origin := time.UnixMilli(g.origin).UTC()
	month := time.Date(origin.Year(), origin.Month(), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	return fmt.Sprintf("(epoch_ms(time_bucket(to_months(%d), %s, %s)) + %d)",
		g.months, timestampOf(fmt.Sprintf("%s - %d", t, g.origin-month)), timestampOf(fmt.Sprint(month)), g.origin-month)
}

func timestampOf(millis string) string { return "make_timestamp_ms(" + cast(millis, "BIGINT") + ")" }

// toClock is what a clock in the zone shows at t, counted as if it were UTC.
func toClock(t string, zone *time.Location) string {
	if zone == nil {
		return t
	}
	return fmt.Sprintf("epoch_ms(timezone(%s, timezone('UTC', %s)))", sqltext.Quote(zone.String()), timestampOf(t))
}

func fromClock(clock string, zone *time.Location) string {
	if zone == nil {
		return clock
	}
	return fmt.Sprintf("epoch_ms(timezone(%s, %s))", sqltext.Quote(zone.String()), timestampOf(clock))
}

// interval is milliseconds from start up to, but not including, end.
type interval struct{ start, end int64 }

func parseInterval(iso string) (interval, error) {
	start, end, err := isotime.ParseInterval(iso)
	return interval{start.UnixMilli(), end.UnixMilli()}, err
}

func readIntervals(o *object) (intervals []interval) {
	for i, iso := range o.texts("intervals") {
		span, err := parseInterval(iso)
		o.check(fmt.Sprintf("intervals[%d]", i), err)
		intervals = append(intervals, span)
	}
	return intervals
}

// covers tests whether t is in a bucket that one of the intervals touches.
func (g granularity) covers(intervals []interval, t string) string {
	if g.all {
		g = granularity{}
	}
	var tests []string
	for _, span := range intervals {
		if span.start < span.end {
			tests = append(tests, fmt.Sprintf("%s >= %s AND %s < %d", t, g.floor(fmt.Sprintf("(%d)::BIGINT", span.start)), g.floor(t), span.end))
		}
	}
	return anyOf(tests)
}
