package picture

import (
	"math"
	"slices"
	"strings"
)

// letters numbers as a spreadsheet's columns are: a to z, then aa.
func letters(n float64) string {
	var text []byte
	for ; n > 0; n = math.Floor((n - 1) / 26) {
		text = append(text, 'a'+byte(math.Mod(n-1, 26)))
	}
	slices.Reverse(text)
	return string(text)
}

func parseLetters(text string) (n float64) {
	for _, c := range text {
		n = n*26 + float64(c-'a'+1)
	}
	return n
}

const romanLetters = "ivxlcdm"

func roman(n int) string {
	text := strings.Repeat("m", n/1000)
	for place, unit := 2, 100; place >= 0; place, unit = place-1, unit/10 {
		// 0, 1 and 2 stand for the letters of one, five and ten units.
		for _, letter := range [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}[n/unit%10] {
			text += string(romanLetters[2*place+int(letter-'0')])
		}
	}
	return text
}

func parseRoman(text string) (n float64) {
	largest := 0.0
	for _, c := range slices.Backward([]rune(text)) {
		i := strings.IndexRune(romanLetters, c)
		if i < 0 {
			return math.NaN()
		}
		if worth := math.Pow10(i/2) * float64(1+i%2*4); worth < largest {
			n -= worth
		} else {
			n, largest = n+worth, worth
		}
	}
	return n
}

type numberWord struct {
	worth             float64
	cardinal, ordinal string
}

// numberWords is in ascending order.
var numberWords = [...]numberWord{
	{0, "Zero", "Zeroth"}, {1, "One", "First"}, {2, "Two", "Second"}, {3, "Three", "Third"}, {4, "Four", "Fourth"},
	{5, "Five", "Fifth"}, {6, "Six", "Sixth"}, {7, "Seven", "Seventh"}, {8, "Eight", "Eighth"}, {9, "Nine", "Ninth"},
	{10, "Ten", "Tenth"}, {11, "Eleven", "Eleventh"}, {12, "Twelve", "Twelfth"}, {13, "Thirteen", "Thirteenth"},
	{14, "Fourteen", "Fourteenth"}, {15, "Fifteen", "Fifteenth"}, {16, "Sixteen", "Sixteenth"},
	{17, "Seventeen", "Seventeenth"}, {18, "Eighteen", "Eighteenth"}, {19, "Nineteen", "Nineteenth"},
	{20, "Twenty", "Twentieth"}, {30, "Thirty", "Thirtieth"}, {40, "Forty", "Fortieth"}, {50, "Fifty", "Fiftieth"},
	{60, "Sixty", "Sixtieth"}, {70, "Seventy", "Seventieth"}, {80, "Eighty", "Eightieth"}, {90, "Ninety", "Ninetieth"},
	{100, "Hundred", "Hundredth"}, {1e3, "Thousand", "Thousandth"}, {1e6, "Million", "Millionth"},
	{1e9, "Billion", "Billionth"}, {1e12, "Trillion", "Trillionth"},
}

// words spells n in British English.
func words(n float64, ordinal bool) string {
	var largest numberWord
	for _, word := range numberWords {
		if word.worth <= n {
			largest = word
		}
	}
	text, rest := "", n-largest.worth
	if largest.worth >= 100 {
		times := math.Floor(n / largest.worth)
		text, rest = words(times, false)+" ", n-float64(times*largest.worth)
	}
	switch {
	case rest <= 0 && ordinal:
		return text + largest.ordinal
	case rest <= 0:
		return text + largest.cardinal
	case largest.worth < 100:
		text += largest.cardinal + "-"
	case rest < 100:
		text += largest.cardinal + " and "
	default:
		text += largest.cardinal + ", "
	}
	return text + words(rest, ordinal)
}

func parseWords(text string) float64 {
	var total, current float64
	for _, part := range strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || c == ',' || c == '-' }) {
		i := slices.IndexFunc(numberWords[:], func(w numberWord) bool {
			return strings.EqualFold(part, w.cardinal) || strings.EqualFold(part, w.ordinal)
		})
		switch {
		case part == "and":
		case i < 0:
			return math.NaN()
		case numberWords[i].worth >= 100:
			current *= numberWords[i].worth
		case current >= 1000:
			total, current = total+current, numberWords[i].worth
		default:
			current += numberWords[i].worth
		}
	}
	return total + current
}

func wordsPattern() string {
	choices := []string{"and", "[-, ]"}
	for _, word := range numberWords {
		choices = append(choices, word.cardinal, word.ordinal)
	}
	return "(?:" + strings.Join(choices, "|") + ")+"
}
