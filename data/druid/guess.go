package druid

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// A run first guesses that its input is plain, and reads it by shorter SQL that fails on a row which is not.
// It then runs again without guessing.

// quickly returns SQL that has Go parse the texts that it can, and general the others.
func (r *rows) quickly(text string, parse func(string) (int64, bool), general string) string {
	call, release := database.Parser{Kind: value.Int, Parse: func(text string) (int64, bool, error) {
		n, ok := parse(text)
		return n, ok, nil
	}}.Open(text)
	r.hold(release)
	if general == "" {
		return call
	}
	return fmt.Sprintf("coalesce(%s, %s)", call, general)
}

// millis is [timestampSpec.millis], with the commonest spellings read by Go.
func (r *rows) millis(t timestampSpec, f field) string {
	general := t.millis(f)
	if t.parsePlain == nil || f.kind != text {
		return general
	}
	if r.mayGuess && t.missing == "" {
		r.guessed, general = true, "" // A row with no time fails the run.
	}
	return r.quickly(f.sql, t.parsePlain, general)
}

// plainISO reads a date and a time to the second or finer, from 1970 on, in UTC unless it has an offset.
func plainISO(text string) (millis int64, ok bool) {
	const clock, longest = len(time.DateTime), len("2006-01-02T15:04:05.999999+07:00")
	if len(text) < clock || len(text) > longest || text[10] != 'T' && text[10] != ' ' || text[13] != ':' {
		return 0, false
	}
	spelled := append(make([]byte, 0, longest+1), text...)
	if sign := text[len(text)-len("+07:00")]; sign != '+' && sign != '-' && text[len(text)-1] != 'Z' {
		spelled = append(spelled, 'Z')
	}
	spelled[10] = 'T'
	var at time.Time
	err := at.UnmarshalText(spelled)
	// Go would also take a comma before the fraction.
	return at.UnixMilli(), err == nil && at.Unix() >= 0 && spelled[clock] != ','
}

// plainAuto also takes the milliseconds that [newTimeParser] does.
func plainAuto(text string) (millis int64, ok bool) {
	if millis, ok = plainISO(text); ok {
		return millis, true
	}
	millis, ok = plainLong(text)
	return millis, ok && millis >= 1e11
}

func plainLong(text string) (int64, bool) {
	for i := range len(text) {
		if text[i]-'0' > 9 && (i > 0 || text[i] != '-') {
			return 0, false // An error from strconv would allocate.
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// jsonKeys lists the keys whose values a run needs as JSON, and not only as text.
func (s *Spec) jsonKeys() []string {
	keys := slices.Clone(s.typed)
	for _, d := range s.dimensions {
		if d.kind == "auto" || d.kind == "json" {
			keys = append(keys, d.name)
		}
	}
	for _, part := range s.input.format.flattened {
		keys = append(keys, part.root)
	}
	return keys
}

// isScalar reports whether a JSON key is read as text, on the guess that it holds no arrays.
func (r *rows) isScalar(key string) bool {
	return r.mayGuess && !r.allJSON && sqltext.IndexName(r.jsonKeys, key) < 0
}

func (r *rows) scalar(column string) field {
	r.guessed = true
	return field{sql: r.let(reading, fmt.Sprintf("CASE WHEN starts_with(%[1]s, '[') THEN error('this may be an array') ELSE %[1]s END", column)), kind: text}
}
