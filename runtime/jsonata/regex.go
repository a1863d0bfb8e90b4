package jsonata

import (
	"errors"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/dlclark/regexp2/v2"

	"duckflow/runtime/message"
)

// regex is a regular expression in JavaScript's dialect.
type regex struct{ compiled *regexp2.Regexp }

func compileRegex(pattern, flags string, timeout time.Duration) (*regex, error) {
	options := regexp2.ECMAScript
	if strings.Contains(flags, "i") {
		options |= regexp2.IgnoreCase
	}
	if strings.Contains(flags, "m") {
		options |= regexp2.Multiline
	}
	compiled, err := regexp2.Compile(pattern, options, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = min(timeout, message.MatchTimeout)
	return &regex{compiled}, nil
}

// match is one match of a regular expression or of a user's matcher function.
type match struct {
	text   string
	groups []value
	// from and to are byte offsets; index is from in UTF-16 units.
	from, to, index int
	next            func() *match
}

// search finds the matches in one string, keeping its place in runes, bytes
// and UTF-16 units so that no match counts from the start again.
type search struct {
	regex *regex
	run   *run
	text  string
	runes []rune
}

type place struct{ runes, bytes, units int }

func (s *search) advance(p place, to int) place {
	for _, c := range s.runes[p.runes:to] {
		p.units += utf16.RuneLen(c)
	}
	p.bytes += byteOffset(s.text[p.bytes:], to-p.runes)
	p.runes = to
	return p
}

func (s *search) from(start place) *match {
	found, err := s.regex.compiled.FindRunesMatchStartingAt(s.runes, start.runes)
	if errors.Is(err, regexp2.ErrBacktrackingStackLimit) {
		panic(fail("D1011", "the regular expression went past its limit of backtracking"))
	} else if err != nil {
		panic(fail("D1012", "the regular expression ran for more than %s", s.regex.compiled.MatchTimeout))
	}
	s.run.check() // one match can take long
	if found == nil {
		return nil
	}
	first := s.advance(start, found.RuneIndex)
	end := s.advance(first, found.RuneIndex+found.RuneLength)
	m := &match{text: s.text[first.bytes:end.bytes], from: first.bytes, to: end.bytes, index: first.units}
	for i := 1; i < found.GroupCount(); i++ {
		var captured value
		if group := found.GroupByNumber(i); len(group.Captures) > 0 {
			captured = message.String(group.String())
		}
		m.groups = append(m.groups, captured)
	}
	m.next = func() *match {
		if end.runes == len(s.runes) {
			return nil
		}
		next := s.from(end)
		if next != nil && next.text == "" {
			panic(fail("D1004", "the regular expression matches an empty string, so it would never finish"))
		}
		return next
	}
	return m
}

func (re *regex) first(r *run, text string) *match {
	r.spendOnText(len(text))
	return (&search{re, r, text, []rune(text)}).from(place{})
}

// function is the expression as a value: called, it gives its first match.
func (re *regex) function() *function {
	return &function{regex: re, arity: 2, native: func(c call) value {
		subject := argument(c.args, 0)
		if subject == nil {
			return nil
		}
		return c.matchObject(re.first(c.run, c.export(subject).String()))
	}}
}

func (r *run) matchObject(m *match) value {
	if m == nil {
		return nil
	}
	o := r.Realm.NewObject()
	message.Set(o, "match", message.String(m.text))
	message.Set(o, "start", message.Int(m.index))
	message.Set(o, "end", message.Int(m.index+len(utf16.Encode([]rune(m.text)))))
	message.Set(o, "groups", r.export(arrayOf(m.groups)))
	message.Set(o, "next", r.export(&function{native: func(call) value { return r.matchObject(m.next()) }}))
	return o
}

// firstMatch runs a regular expression or a user's matcher function.
func (r *run) firstMatch(matcher *function, text string) *match {
	if matcher = r.own(matcher); matcher.regex != nil {
		return matcher.regex.first(r, text)
	}
	return r.readMatch(r.invoke(matcher, message.String(text)), text, 0)
}

// readMatch reads what a matcher function returned; after is where its last match ended.
func (r *run) readMatch(v value, text string, after int) *match {
	if v == nil {
		return nil
	}
	o, ok := v.(*message.Object)
	if !ok || typeOf(get(o, "start")) != tNumber {
		panic(fail("T1010", "a matcher function must return an object with match, start, end, groups and next"))
	}
	r.spendOnText(len(text))
	m := &match{text: r.text(get(o, "match"), ""), index: int(get(o, "start").ToInteger())}
	m.from = max(after, byteOffset(text, m.index))
	m.to = max(m.from, byteOffset(text, int(message.Get(o, "end").ToInteger())))
	if groups, ok := get(o, "groups").(*list); ok {
		m.groups = r.copyItems(groups)
	}
	m.next = func() *match {
		if next, ok := get(o, "next").(*function); ok {
			return r.readMatch(r.invoke(next), text, m.to)
		}
		return nil
	}
	return m
}

// eachMatch visits up to limit matches.
func (r *run) eachMatch(matcher *function, text string, limit int, visit func(*match)) {
	if limit == 0 {
		return
	}
	for m := r.firstMatch(matcher, text); m != nil; m = m.next() {
		visit(m)
		if limit--; limit == 0 {
			return
		}
	}
}
