package message

import (
	"math"
	"strings"
)

// jsonRun is some records near each other in a large text. Their cells stay in
// a copy of that part of it until they are read.
type jsonRun struct {
	cells      deferredCells
	decoder    jsonDecoder
	start, end int
}

// jsonDecoder reads the scalars of a text that the parser has checked.
type jsonDecoder struct {
	text  string
	exact bool
}

func (d *jsonDecoder) ValueAt(place int) Value {
	s := jsonScanner{text: d.text, at: place, exact: d.exact}
	return s.scalar()
}

func (d *jsonDecoder) MakesObjects() bool { return false }

// seal ends the run, if there is one.
func (p *jsonParser) seal() {
	if run := p.run; run != nil {
		run.decoder = jsonDecoder{strings.Clone(p.text[run.start:run.end]), p.exact}
	}
}

// runHere returns the run that the next record belongs to.
func (p *jsonParser) runHere() *jsonRun {
	if p.run != nil && p.at-p.run.start < Excerpt {
		return p.run
	}
	next := &jsonRun{start: p.at, end: p.at}
	if next.cells.decoder = &next.decoder; p.run != nil {
		next.cells.places = make([]int32, 0, len(p.run.cells.places)*9/8)
	}
	p.seal()
	p.run, p.slab.free = next, nil
	return next
}

// likeLast reads a record of scalars that has the keys of the one before it,
// or else reads nothing and returns nil.
func (p *jsonParser) likeLast() *Object {
	start, run := p.at, p.runHere()
	run.cells.places = Doubled(run.cells.places, len(p.last.names))
	first, places := len(run.cells.places), run.cells.places
	for i, label := range p.last.jsonLabels() {
		if i == 0 {
			label = label[1:]
		}
		if strings.HasPrefix(p.text[p.at:], label) {
			p.at += len(label)
		} else if i > 0 && !p.take(',') || !p.takeKey(p.last.names[i]) {
			break
		}
		c := p.next()
		if c == '{' || c == '[' || p.at-run.start > math.MaxInt32 {
			break
		}
		places = append(places, int32(p.at-run.start))
		p.skipScalar(c)
	}
	if len(places)-first < len(p.last.names) || !p.take('}') {
		if p.err == nil {
			p.at = start
		}
		return nil
	}
	run.cells.places, run.end = places, p.at
	return p.members.realm.NewTableRow(&p.slab, p.last, &run.cells, first)
}

// takeKey passes a key that is spelt without escapes, and its colon.
func (p *jsonParser) takeKey(key string) bool {
	if !p.take('"') || !strings.HasPrefix(p.text[p.at:], key) {
		return false
	}
	p.at += len(key)
	return p.skip('"') && p.take(':')
}
