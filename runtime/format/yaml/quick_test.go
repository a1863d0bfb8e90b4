package yaml

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/runtime/message"
)

// agrees checks that whatever the quick parser accepts, the library reads alike.
func agrees(t require.TestingT, realm *message.Realm, text string) (accepted bool) {
	quick, accepted := parseQuickly(realm, text)
	if accepted {
		full, err := parseFully(realm, text)
		require.NoError(t, err, "%q", text)
		require.Equal(t, toJSON(t, full), toJSON(t, quick), "%q", text)
	}
	return accepted
}

func FuzzQuickParserAgreesWithTheLibrary(f *testing.F) {
	realm := message.NewRealm()
	for _, common := range []string{
		"---\n# c\na: 1 # c\nb:\n  c: x y\n\n  d:\n  - -1\n  - - 'it''s'\n    - \"a\\n\"\n  -\n  - e: http://h/#x\n    f:\ng: 2020-01-01\n",
		"a: [1, b c, {d: [], \"e\":2},]\r\n1.0: {}\r\n",
		"- |\n  x\n\n   y\n- a: >-\n    x\n    y\n\n    z\n\n- é",
	} {
		require.True(f, agrees(f, realm, common), common)
		f.Add(common)
	}
	f.Fuzz(func(t *testing.T, text string) { agrees(t, realm, text) })
}

func TestQuickParserOnJumbledLines(t *testing.T) {
	realm := message.NewRealm()
	line := rapid.StringMatching(`( |  |    )?(- ){0,2}([abc1]:|'d' ?:|~:)?( (x|x y|1|\||>|>-|\[a, 1\]|\{a: b\}|"q"|x#|a:b|-))?( #c)?`)
	rapid.Check(t, func(t *rapid.T) {
		agrees(t, realm, strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "\n")+"\n")
	})
}
