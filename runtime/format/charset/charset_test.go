package charset

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBothDirections(t *testing.T) {
	for _, c := range []struct{ name, text, data string }{
		{"none", "\ufeffé", "\ufeffé"}, {"UTF-8", "é", "é"}, {"ucs2", "a😀", "a\x00\x3d\xd8\x00\xde"}, {"utf-16be", "é", "\x00\xe9"},
		{"binary", "\u0080ÿ", "\x80\xff"}, {"ascii", "a", "a"}, {"base64", "AQIDBA==", "\x01\x02\x03\x04"}, {"hex", "00ff", "\x00\xff"},
		{"Shift_JIS", "あ", "\x82\xa0"}, {"EUC-JP", "あ", "\xa4\xa2"}, {"GBK", "中", "\xd6\xd0"}, {"EUC-KR", "가", "\xb0\xa1"}, {"Big5", "中", "\xa4\xa4"},
		{"cp1252", "€", "\x80"}, {"ISO-8859-15", "€", "\xa4"}, {"cp437", "é", "\x82"}, {"cp858", "€", "\xd5"}, {"koi8-r", "я", "\xd1"},
		{"cp737", "aΑ", "a\x80"}, {"macroman", "é", "\x8e"}, {"iso646jp", "¥", `\`},
	} {
		charset, err := Lookup(c.name)
		require.NoError(t, err)
		data, err := charset.Encode(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.data, string(data), c.name)
		text, err := charset.Decode(data)
		require.NoError(t, err)
		assert.Equal(t, c.text, text, c.name)
		trickled, err := io.ReadAll(charset.Reader(iotest.OneByteReader(strings.NewReader(c.data))))
		require.NoError(t, err)
		assert.Equal(t, c.text, string(trickled), c.name)
	}
}

func TestWhatAnEncodingLacks(t *testing.T) {
	for _, name := range []string{"ascii", "cp1252", "EUC-JP"} {
		charset, err := Lookup(name)
		require.NoError(t, err)
		data, err := charset.Encode("a😀b")
		require.NoError(t, err)
		assert.Equal(t, "a?b", string(data), name)
	}
	text, err := Charset{}.Decode([]byte("a\xffb"))
	require.NoError(t, err)
	assert.Equal(t, "a\ufffdb", text)
	_, err = Lookup("ISO-8859-12")
	assert.ErrorContains(t, err, `"ISO-8859-12"`)
}
