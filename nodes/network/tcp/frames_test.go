package tcp

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func framesOf(t *testing.T, f framing, r io.Reader) []string {
	frames := []string{}
	require.NoError(t, f.read(r, func(group [][]byte, _ int) error {
		for _, frame := range group {
			frames = append(frames, string(frame))
		}
		return nil
	}))
	return frames
}

func TestLinesDoNotDependOnHowTheyArrive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		word := func(n int) string {
			text := make([]byte, n)
			for i := range text {
				text[i] = "ab"[random.IntN(2)]
			}
			return string(text)
		}
		text, delimiter := word(random.IntN(1500))+"c", word(1+random.IntN(3))
		f, want := framing{delimiter: []byte(delimiter)}, strings.Split(text, delimiter)
		require.Equal(t, want, framesOf(t, f, strings.NewReader(text)))
		require.Equal(t, want, framesOf(t, f, iotest.OneByteReader(strings.NewReader(text))))
	}
}

func TestTextIsNotCutInsideACharacter(t *testing.T) {
	assert.Equal(t, []string{"a", "é", "😀"}, framesOf(t, framing{text: true}, iotest.OneByteReader(strings.NewReader("aé😀"))))
}
