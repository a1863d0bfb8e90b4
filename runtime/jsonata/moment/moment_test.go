package moment_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/jsonata/moment"
	"duckflow/runtime/message"
)

func TestMain(m *testing.M) {
	time.Local, _ = time.LoadLocation("Europe/Berlin")
	os.Exit(m.Run())
}

// newScripts returns a way to run JavaScript that has a moment function.
func newScripts(t testing.TB) func(source string) (message.Value, error) {
	realm := message.NewRealm()
	library := moment.NewLibrary(realm, func() time.Time { return time.UnixMilli(1718454896789) })
	require.NoError(t, realm.VM().Set("moment", func(input, layout, locale, strict message.Value) (message.Value, error) {
		args := []message.Value{input, layout, locale, strict}
		for i, arg := range args {
			if arg == nil {
				args[i] = message.Undefined
			}
		}
		return library.New(args)
	}))
	require.NoError(t, realm.VM().Set("clone", realm.Clone))
	return realm.VM().RunString
}

// The results in cases.txt are those of Moment.js 2.30.1 with Moment Timezone.
func TestCases(t *testing.T) {
	cases, err := os.ReadFile("testdata/cases.txt")
	require.NoError(t, err)
	run := newScripts(t)
	for line := range strings.Lines(string(cases)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " → ")
		got, err := run("JSON.stringify(" + source + ")")
		require.NoError(t, err, source)
		assert.Equal(t, want, got.String(), source)
	}
}

func TestACloneChangesAlone(t *testing.T) {
	got, err := newScripts(t)(`const a = moment(0).tz("Asia/Tokyo"); clone(a).add(1, "h").format("H z") + " " + a.hour()`)
	require.NoError(t, err)
	assert.Equal(t, "10 JST 9", got.String())
}

func TestUnknownNamesAreErrors(t *testing.T) {
	run := newScripts(t)
	_, err := run(`moment().tz("Mars/Olympus")`)
	assert.ErrorContains(t, err, `"Mars/Olympus" is not a time zone`)
	_, err = run(`moment().locale("tlh")`)
	assert.ErrorContains(t, err, `does not have the locale "tlh"`)
}

func FuzzParseAndFormat(f *testing.F) {
	f.Add("March 5th 2024, 9:30 pm +01:00", "MMMM Do YYYY, h:mm a Z")
	f.Add("2024-W10-2T10:11:12.5Z", `GGGG-[W]WW-E \T LLLL SSSS x`)
	realm := message.NewRealm()
	library := moment.NewLibrary(realm, time.Now)
	f.Fuzz(func(t *testing.T, text, layout string) {
		for _, format := range []message.Value{message.Undefined, message.String(layout)} {
			m, err := library.New([]message.Value{message.String(text), format, message.Undefined, message.Undefined})
			require.NoError(t, err)
			_, err = realm.Invoke(m.(*message.Object), "format", message.String(layout))
			require.NoError(t, err)
		}
	})
}
