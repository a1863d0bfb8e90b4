package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMatches(t *testing.T) {
	for _, c := range [][2]string{{"#", "a/b"}, {"a/#", "a"}, {"a/#", "a/b/c"}, {"a/+/c", "a//c"}, {"+", "a"}, {"$share/g/a/+", "a/b"}, {"/+", "/a"}} {
		assert.True(t, matches(withoutShare(c[0]), c[1]), c)
	}
	for _, c := range [][2]string{{"a/+", "a"}, {"a/+", "a/b/c"}, {"a", "a/"}, {"a/#", "ab"}, {"a.b", "axb"}, {"+", "/a"}} {
		assert.False(t, matches(c[0], c[1]), c)
	}
}

func TestValidity(t *testing.T) {
	for _, filter := range []string{"#", "+", "a/+/#", "/", "é/ x"} {
		assert.True(t, validFilter(filter), filter)
	}
	for _, filter := range []string{"", "a#", "a/#/b", "#/#", "a+/b", "a\n", "a\xff"} {
		assert.False(t, validFilter(filter), filter)
	}
	assert.False(t, validTopic("a/+"))
}
