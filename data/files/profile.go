package files

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// kinds is a set of what a column can be besides text.
type kinds uint8

const (
	truths kinds = 1 << iota
	numbers
	dates
	clocks
	allKinds = truths | numbers | dates | clocks
)

// example is a cell to show in an error. line is 0 if it is not known.
type example struct {
	text string
	line int
}

func (e example) String() string {
	if e.line == 0 {
		return fmt.Sprintf("%.60q", e.text)
	}
	return fmt.Sprintf("%.60q (line %d)", e.text, e.line)
}

// profile is what the cells of a column have shown.
type profile struct {
	name     string
	seen     bool
	ruledOut kinds
	number   numberProfile
	date     dateProfile
	// bare marks a cell with no quotes, and quoted one with quotes that it does not need.
	bare, quoted bool
	// markedText is true if the quotes say that it is text.
	markedText bool
}

func (p *profile) add(text string, line int) {
	if text == "" {
		return
	}
	p.seen = true
	if p.ruledOut&truths == 0 && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		p.ruledOut |= truths
	}
	if p.ruledOut&numbers == 0 && !p.number.add(example{text, line}) {
		p.ruledOut |= numbers
	}
	if p.ruledOut&dates == 0 && !p.date.add(example{text, line}) {
		p.ruledOut |= dates
	}
	if p.ruledOut&clocks == 0 && !p.date.reader.isClock(text) {
		p.ruledOut |= clocks
	}
}

// sheet is the columns of files that are laid out alike, and so are taken to
// spell their numbers and dates alike.
type sheet struct {
	// name is the first file's.
	name    string
	columns []*profile
	// partial is true if some rows were not seen.
	partial bool
	// semicolons marks the delimiter that goes with decimal commas.
	semicolons bool
	// typed marks JSON, whose numbers are never codes and whose text is never guarded.
	typed bool
}

// errUnsure says that the rows seen leave open what the other rows may settle.
var errUnsure = errors.New("the first rows do not tell")

// verdict is how a column of one sheet is read.
type verdict struct {
	// kind is one of the kinds, or 0 for text.
	kind  kinds
	empty bool
	number
	mark byte
	moment
	// formats are strptime's, and isoFormats those of the cells that a cast reads.
	formats, isoFormats []string
}

// judge decides on a column that is to have the wanted type, if any.
func (s *sheet) judge(p *profile, want wanted, o ReadOptions) (v verdict, err error) {
	possible := allKinds &^ p.ruledOut
	switch class := classOf(want.typeName); {
	case want.typeName != "" && class == otherType, want.pattern(o) != "", p.markedText && want.typeName == "":
		return v, nil
	case !p.seen:
		return verdict{empty: true}, nil
	case class.isNumber() || possible == numbers && class == otherType:
		v, err = s.judgeNumbers(p, want, o)
	case possible == dates:
		v, err = s.judgeDates(p, o)
	case class == otherType && possible != numbers:
		v.kind = possible
	}
	if err != nil && !errors.Is(err, errUnsure) {
		err = fmt.Errorf("%s: column %q %w", s.name, p.name, err)
	}
	return v, err
}

func (s *sheet) judgeNumbers(p *profile, want wanted, o ReadOptions) (verdict, error) {
	n, must := &p.number, want.typeName != ""
	switch {
	case s.typed && p.ruledOut&numbers != 0 && n.point.misfit.text == "":
		return verdict{}, nil // JSON's strings are left to the cast.
	case n.zero.text != "" && !must:
		return verdict{}, nil
	case n.zero.text != "" && !want.declared:
		return verdict{}, fmt.Errorf("has %s, whose leading zero the table's %s column would lose; make that VARCHAR, or name the column in columnTypes to allow it", n.zero, want.typeName)
	}
	mark, err := s.decimalMark(n, o)
	if err != nil {
		return verdict{}, err
	}
	switch spelled := n.under(mark); {
	case spelled.misfit.text != "" && must:
		return verdict{}, fmt.Errorf("is to be %s, but has %s; see nullValues and decimal", want.typeName, spelled.misfit)
	case must || s.typed:
	case spelled.misfit.text != "", !n.hasDigits, spelled.doubtful && !spelled.fraction:
		return verdict{}, nil
	case mark == ',' && n.mark() == ',' && !spelled.fraction && !s.semicolons && o.Decimal == "":
		return verdict{}, nil // 1.234.567 may be a version or a code.
	}
	return verdict{kind: numbers, number: n.under(mark).number, mark: mark}, nil
}

func (s *sheet) decimalMark(n *numberProfile, o ReadOptions) (byte, error) {
	switch {
	case s.typed:
		return '.', nil
	case o.Decimal != "":
		return o.Decimal[0], nil
	case n.mark() != 0:
		return n.mark(), nil
	case n.point.misfit.text != "" && n.comma.misfit.line > n.point.misfit.line:
		return ',', nil // Neither fits, and this one fitted longer.
	case n.twoWays.text == "" || n.point.misfit.text != "":
		return '.', nil
	}
	var point, comma bool
	for _, other := range s.columns {
		if mark := other.number.mark(); other.ruledOut&numbers == 0 && mark != 0 {
			point, comma = point || mark == '.', comma || mark == ','
		}
	}
	hasComma := n.comma.fraction
	switch {
	case !hasComma && !comma && (point || !s.semicolons):
		return '.', nil
	case s.partial:
		return 0, errUnsure
	case comma && !point && (hasComma || s.semicolons):
		return ',', nil
	case point && !comma && !s.semicolons:
		return '.', nil
	}
	return 0, fmt.Errorf(`has numbers such as %s, and nothing tells whether that mark is for decimals or thousands; set decimal to "." or ","`, n.twoWays)
}

func (s *sheet) judgeDates(p *profile, o ReadOptions) (verdict, error) {
	d := &p.date
	given, _ := o.dateOrder()
	order := map[string]orders{"DMY": dayFirst, "MDY": monthFirst, "YMD": yearFirst}[given]
	switch {
	case d.clash.text != "":
		return verdict{}, fmt.Errorf("has both %s and %s, so day and month are not in one order; mend the file, or make the column VARCHAR in columnTypes", d.settled, d.clash)
	case order == yearFirst && d.misfit&order != 0:
		order = 0 // It says nothing of dates that end in the year.
	case d.misfit&order != 0:
		return verdict{}, fmt.Errorf("has %s, which does not fit the dateFormat %s", cmp.Or(d.settled, d.open), o.DateFormat)
	}
	if order = cmp.Or(order, d.order()); order != 0 || len(d.formats) == 0 {
		return d.verdict(order), nil
	}
	if s.partial && d.ordered {
		return verdict{}, errUnsure
	}
	fit := anyOrder &^ d.misfit
	for _, other := range s.columns {
		if other.ruledOut&dates == 0 && other.date.settled.text != "" {
			fit &^= other.date.misfit
		}
	}
	if !d.twoWays {
		fit = dayFirst
	}
	if fit == 0 || fit&(fit-1) != 0 {
		return verdict{}, fmt.Errorf("has dates such as %s, and none tells the order of day and month; set dateFormat to DMY, MDY or YMD", d.open)
	}
	return d.verdict(fit), nil
}

func (p *dateProfile) verdict(order orders) verdict {
	return verdict{kind: dates, moment: p.moment, formats: p.formatsIn(order), isoFormats: p.isoFormats}
}
