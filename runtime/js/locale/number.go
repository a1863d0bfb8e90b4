package locale

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/feature/plural"
)

// Unset is a count of digits that was not given.
const Unset = -1

// NumberOptions are those of Intl.NumberFormat, with their defaults filled in
// except for the counts of digits.
type NumberOptions struct {
	Style, Currency, CurrencyDisplay, CurrencySign string
	Unit, UnitDisplay, Notation, CompactDisplay    string
	SignDisplay, RoundingMode, TrailingZeroDisplay string
	// Grouping is always, auto, min2 or "".
	Grouping                       string
	MinInteger                     int
	MinFraction, MaxFraction       int
	MinSignificant, MaxSignificant int
}

type numberStyle struct {
	Positive, Negative, Plus string
	Group, Decimal           string
	// GroupSize is for all groups but the last; GroupFrom is the fewest digits grouped.
	GroupSize, GroupFrom int
}

// plurals is a pattern for each plural category that needs one.
type plurals map[string]string

// NumberFormat formats numbers in one way.
type NumberFormat struct {
	NumberOptions
	Locale *Locale
	style  *numberStyle
	symbol string
	name   plurals // a unit's or currency's
	// twoDigits is compact notation's default: whole numbers, but two digits at least.
	twoDigits bool
}

// NumberFormat prepares a format.
func (l *Locale) NumberFormat(o NumberOptions) (*NumberFormat, error) {
	f := &NumberFormat{NumberOptions: o, Locale: l, style: l.Styles["decimal"]}
	minFraction, maxFraction := 0, 3
	switch o.Style {
	case "percent":
		f.style, maxFraction = l.Styles["percent"], 0
	case "currency":
		if digits := f.chooseCurrency(); o.Notation == "standard" {
			minFraction, maxFraction = digits, digits
		}
	case "unit":
		widths, ok := l.Units[o.Unit]
		if !ok {
			return nil, fmt.Errorf("RangeError: Invalid unit argument for Intl.NumberFormat() '%s'", o.Unit)
		}
		f.name = widths[slices.Index([]string{"narrow", "short", "long"}, o.UnitDisplay)]
	}
	return f, f.chooseDigits(minFraction, maxFraction)
}

func (f *NumberFormat) chooseCurrency() (digits int) {
	currency, known := f.Locale.Currencies[f.Currency]
	if f.symbol = f.Currency; !known {
		currency.Digits = 2
	}
	switch {
	case f.CurrencyDisplay == "name":
		if f.name = currency.Names; f.name == nil {
			f.name = plurals{"other": "{number} {currency}"}
		}
		return currency.Digits
	case known && f.CurrencyDisplay == "symbol":
		f.symbol = currency.Symbol
	case known && f.CurrencyDisplay == "narrowSymbol":
		f.symbol = currency.Narrow
	}
	// A symbol is set apart from the digits unless a sign such as $ touches them.
	f.style = f.Locale.Styles[f.CurrencySign]
	touching, _ := utf8.DecodeLastRuneInString(f.symbol)
	if strings.Contains(f.style.Positive, "{number}{currency}") {
		touching, _ = utf8.DecodeRuneInString(f.symbol)
	}
	if !unicode.IsSymbol(touching) {
		f.style = f.Locale.Styles[f.CurrencySign+"Code"]
	}
	return currency.Digits
}

func (f *NumberFormat) chooseDigits(minFraction, maxFraction int) error {
	if f.MinSignificant != Unset || f.MaxSignificant != Unset {
		if f.MinSignificant = max(f.MinSignificant, 1); f.MaxSignificant == Unset {
			f.MaxSignificant = 21
		}
		if f.MinSignificant > f.MaxSignificant {
			return errors.New("RangeError: maximumSignificantDigits value is out of range.")
		}
		return nil
	}
	switch {
	case f.MinFraction == Unset && f.MaxFraction == Unset && f.Notation == "compact":
		f.MinFraction, f.MaxFraction, f.twoDigits = 0, 0, true
	case f.MaxFraction == Unset:
		if f.MinFraction == Unset {
			f.MinFraction = minFraction
		}
		f.MaxFraction = max(maxFraction, f.MinFraction)
	case f.MinFraction == Unset:
		f.MinFraction = min(minFraction, f.MaxFraction)
	case f.MinFraction > f.MaxFraction:
		return errors.New("RangeError: maximumFractionDigits value is out of range.")
	}
	return nil
}

func (f *NumberFormat) round(d Decimal) Decimal {
	places := f.MaxFraction
	if f.MaxSignificant != Unset {
		places = f.MaxSignificant - 1 - d.magnitude()
	} else if f.twoDigits {
		places = max(1-d.magnitude(), 0)
	}
	return d.round(places, f.RoundingMode)
}

// exponent is the power of ten that the notation takes out of a number.
func (f *NumberFormat) exponent(magnitude int) (int, plurals) {
	switch f.Notation {
	case "scientific":
		return magnitude, nil
	case "engineering":
		return magnitude - (magnitude%3+3)%3, nil
	case "compact":
		steps := f.Locale.Compact[f.CompactDisplay]
		step := steps[min(max(magnitude, 0), len(steps)-1)]
		return step.Shift, step.Forms
	}
	return 0, nil
}

// Parts formats d.
func (f *NumberFormat) Parts(d Decimal) []Part {
	if f.Style == "percent" {
		d = d.shifted(2)
	}
	exponent, _ := f.exponent(d.magnitude())
	// Rounding may carry into the next magnitude, as from 999.9K to 1M.
	d = f.round(d.shifted(-exponent)).shifted(exponent)
	exponent, compact := f.exponent(d.magnitude())
	d = d.shifted(-exponent)

	minFraction := f.MinFraction
	if f.MinSignificant != Unset {
		minFraction = f.MinSignificant - 1 - d.magnitude()
	}
	if f.TrailingZeroDisplay == "stripIfInteger" && d.point >= len(d.digits) {
		minFraction = 0
	}
	integer, fraction := d.split(f.MinInteger, minFraction)

	var parts []Part
	switch {
	case d.nan:
		parts = []Part{{"nan", f.Locale.NaN}}
	case d.inf:
		parts = []Part{{"infinity", "∞"}}
	default:
		if parts = f.grouped(integer); fraction != "" {
			parts = append(parts, Part{"decimal", f.style.Decimal}, Part{"fraction", fraction})
		}
		if compact != nil {
			parts = f.within(f.form(compact, integer, fraction), parts)
		} else if f.Notation != "standard" {
			if parts = append(parts, Part{"exponentSeparator", f.Locale.Exponent}); exponent < 0 {
				parts = append(parts, Part{"exponentMinusSign", f.Locale.Minus})
			}
			parts = append(parts, Part{"exponentInteger", strconv.Itoa(max(exponent, -exponent))})
		}
	}
	if parts = f.within(f.signed(d), parts); f.name != nil {
		parts = f.within(f.form(f.name, integer+zeros(exponent), fraction), parts)
	}
	return parts
}

func (f *NumberFormat) grouped(integer string) []Part {
	from := map[string]int{"always": 4, "auto": f.style.GroupFrom, "min2": 5}[f.Grouping]
	if from == 0 || len(integer) < from {
		return []Part{{"integer", integer}}
	}
	var parts []Part
	for head := integer[:len(integer)-3]; head != ""; {
		n := cmp.Or(len(head)%f.style.GroupSize, f.style.GroupSize)
		parts, head = append(parts, Part{"integer", head[:n]}, Part{"group", f.style.Group}), head[n:]
	}
	return append(parts, Part{"integer", integer[len(integer)-3:]})
}

func (f *NumberFormat) signed(d Decimal) string {
	zero := d.digits == "" && !d.inf
	switch display := f.SignDisplay; {
	case display == "never", zero && (display == "exceptZero" || display == "negative"):
	case d.negative:
		return f.style.Negative
	case display == "always", display == "exceptZero":
		return f.style.Plus
	}
	return f.style.Positive
}

// form picks the pattern for the plural category of a number as it is shown.
func (f *NumberFormat) form(forms plurals, integer, fraction string) string {
	// Plural rules look at no more than the last digits.
	value := func(digits string) int {
		n, _ := strconv.Atoi(digits[max(len(digits)-7, 0):])
		return n
	}
	trimmed := strings.TrimRight(fraction, "0")
	category := plural.Cardinal.MatchPlural(f.Locale.Tag, value(integer), len(fraction), len(trimmed), value(fraction), value(trimmed))
	name := [...]string{plural.Other: "other", plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many"}[category]
	return cmp.Or(forms[name], forms["other"], forms["many"], "{number}")
}

func (f *NumberFormat) within(pattern string, number []Part) (parts []Part) {
	if pattern == "{number}" {
		return number
	}
	for kind, text := range fields(pattern) {
		if kind == "number" {
			parts = append(parts, number...)
		} else {
			parts = append(parts, Part{kind, cmp.Or(text, f.symbol)})
		}
	}
	return parts
}
