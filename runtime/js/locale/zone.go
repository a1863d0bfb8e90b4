package locale

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // small devices and containers often have no zone files

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

var offsetZone = regexp.MustCompile(`^([+-])([01]\d|2[0-3]):?([0-5]\d)?$`)

// Zone returns the time zone with an IANA name or an offset such as +05:30.
func (c *Catalog) Zone(name string) (*time.Location, error) {
	if zone := c.zones[name]; zone != nil {
		return zone, nil
	}
	zone := loadZone(name)
	if zone == nil {
		return nil, fmt.Errorf("RangeError: Invalid time zone specified: %s", name)
	}
	if c.zones == nil || len(c.zones) > maxCached {
		c.zones = map[string]*time.Location{}
	}
	c.zones[name] = zone
	return zone, nil
}

func loadZone(name string) *time.Location {
	if match := offsetZone.FindStringSubmatch(name); match != nil {
		minutes := cmp.Or(match[3], "00")
		offset, _ := time.ParseDuration(match[1] + match[2] + "h" + minutes + "m")
		return time.FixedZone(match[1]+match[2]+":"+minutes, int(offset.Seconds()))
	}
	switch strings.ToUpper(name) {
	case "", "LOCAL":
		return nil
	case "UTC", "GMT", "ETC/UTC", "ETC/GMT":
		return time.UTC
	}
	// JavaScript ignores the case of a zone's name, and the zone files do not.
	titled := strings.ReplaceAll(cases.Title(language.Und).String(strings.ReplaceAll(name, "_", " ")), " ", "_")
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}

// ZoneName is the IANA name of a zone, the local one included.
func ZoneName(zone *time.Location) string {
	name := zone.String()
	if name == "Local" {
		link, _ := os.Readlink("/etc/localtime")
		_, name, _ = strings.Cut(link, "zoneinfo/")
	}
	if name == "" || name == "Etc/UTC" {
		return "UTC"
	}
	return name
}

// ZoneText shows t's zone in one of the timeZoneName styles.
func (l *Locale) ZoneText(t time.Time, style string) string {
	long := 0
	if strings.HasPrefix(style, "long") {
		long = 1
	}
	abbreviation, seconds := t.Zone()
	if !strings.HasSuffix(style, "Offset") {
		for _, key := range [...]string{t.Location().String(), abbreviation + t.Format("-07:00")} {
			if names, ok := l.Zones[key]; ok {
				return names[long]
			}
		}
	}
	pattern := l.Offsets[2*long]
	if seconds < 0 {
		pattern, seconds = l.Offsets[2*long+1], -seconds
	}
	prefix, separator, _ := strings.Cut(pattern, "{}")
	hours, minutes := seconds/3600, seconds/60%60
	switch {
	case long == 1:
		return fmt.Sprintf("%s%02d%s%02d", prefix, hours, separator, minutes)
	case minutes > 0:
		return fmt.Sprintf("%s%d%s%02d", prefix, hours, separator, minutes)
	}
	return prefix + strconv.Itoa(hours)
}
