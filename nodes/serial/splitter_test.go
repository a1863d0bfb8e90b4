package serial

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitter(t *testing.T) {
	long := strings.Repeat("x", maxFrame)
	for name, c := range map[string]struct {
		settings settings
		reads    []string // 30 ms apart
		want     []string
	}{
		"character":       {settings{SplitOn: "char", Split: `\n`}, []string{"a\r\nb", "c\nd"}, []string{"a\r\n", "bc\n"}},
		"start and end":   {settings{SplitOn: "char", Split: "0x03", Start: "0x02"}, []string{"z\x02a\x03z\x02b\x03"}, []string{"\x02a\x03", "\x02b\x03"}},
		"each byte":       {settings{SplitOn: "char"}, []string{"ab"}, []string{"a", "b"}},
		"count":           {settings{SplitOn: "count", Split: "3"}, []string{"abcd", "efg"}, []string{"abc", "def"}},
		"from first byte": {settings{SplitOn: "time", Split: "50"}, []string{"a", "b", "c", "d", "", ""}, []string{"abc", "d"}},
		"silence":         {settings{SplitOn: "interbyte", Split: "50"}, []string{"a", "b", "c", "d", "", ""}, []string{"abcd"}},
		"no end in sight": {settings{SplitOn: "char", Split: `\n`}, []string{long + "y\n"}, []string{long, "y\n"}},
	} {
		split, err := newSplitter(&c.settings)
		require.NoError(t, err, name)
		var got []string
		for i, data := range c.reads {
			frames, _ := split.feed([]byte(data), time.Unix(1, int64(i)*30e6))
			got = append(got, frames...)
		}
		assert.Equal(t, c.want, got, name)
	}
	_, err := newSplitter(&settings{SplitOn: "time", Split: `\n`})
	assert.ErrorContains(t, err, "needs a number")
}
