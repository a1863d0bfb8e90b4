package message

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja/ftoa"
)

const (
	longText = 4 << 20 // anything shorter is allowed
	maxText  = 512 << 20
)

// MaxText is the longest text that a value is printed as, or read into. A few
// objects that refer to each other many times can stand for any amount of it.
// A buffer that grows needs room for two copies, and its string for a third.
func MaxText() int { return int(min(maxText, debug.SetMemoryLimit(-1)/4)) }

// TooLong reports whether a length passes [MaxText], and is quick for most.
func TooLong(length int) bool { return length > longText && length > MaxText() }

// ErrTooLong reports a text that would pass [MaxText].
var ErrTooLong error = tooLongError{}

type tooLongError struct{}

func (tooLongError) Error() string {
	return fmt.Sprintf("the text would be longer than the limit of %d MiB", MaxText()>>20)
}

// Reserve is called as a long list is printed into b, from offset start. When
// b is nearly full it makes room for the items to come, judging by those done,
// since append alone would copy a large text five times over.
func Reserve(b []byte, start, done, total int) []byte {
	const sample, maxGrowth = 64, 8
	if done%sample != 0 {
		return b
	}
	each := (len(b)-start)/done + 1
	if cap(b)-len(b) >= each*min(2*sample, total-done) {
		return b
	}
	return slices.Grow(b, min((each+each/8)*(total-done), maxGrowth*len(b), MaxText()))
}

// AppendNumber writes f as JavaScript's String(f) does.
func AppendNumber(b []byte, f float64) []byte {
	if abs := math.Abs(f); abs <= MaxSafeInteger && f == math.Trunc(f) {
		return strconv.AppendInt(b, int64(f), 10)
	} else if thousandths := math.Round(abs * 1000); abs < 1e11 && thousandths/1000 == abs {
		return appendThousandths(b, f < 0, uint64(thousandths))
	} else if abs >= 1e-6 && abs < 1e21 {
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	}
	return append(b, ftoa.FToStr(f, ftoa.ModeStandard, 0, nil)...)
}

// appendThousandths spares the typical reading the search for its shortest form.
func appendThousandths(b []byte, negative bool, n uint64) []byte {
	if negative {
		b = append(b, '-')
	}
	b = append(strconv.AppendUint(b, n/1000, 10), '.')
	for n %= 1000; n > 0; n = n % 100 * 10 {
		b = append(b, '0'+byte(n/100))
	}
	return b
}

// AppendISOTime writes t as Date.prototype.toISOString does.
func AppendISOTime(b []byte, t time.Time) []byte {
	t = t.UTC()
	if year := t.Year(); year < 0 || year > 9999 {
		sign := byte('+')
		if year < 0 {
			sign, year = '-', -year
		}
		b = append(append(b, sign), strconv.Itoa(1_000_000 + year)[1:]...)
		return t.AppendFormat(b, "-01-02T15:04:05.000Z")
	}
	return t.AppendFormat(b, "2006-01-02T15:04:05.000Z")
}
