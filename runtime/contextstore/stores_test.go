package contextstore_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/message"
)

// session is open stores, with the test as their loop.
type session struct {
	*contextstore.Stores
	t      *testing.T
	realm  *message.Realm
	posted chan func()
	log    bytes.Buffer
}

func open(t *testing.T, settings contextstore.Settings) *session {
	s := &session{t: t, realm: message.NewRealm(), posted: make(chan func(), 16)}
	var err error
	s.Stores, err = contextstore.Open(settings, s.realm, slog.New(slog.NewTextHandler(&s.log, nil)), func(f func()) bool {
		s.posted <- f
		return true
	})
	require.NoError(t, err)
	return s
}

func in(dir string) contextstore.Settings {
	return contextstore.Settings{Stores: []contextstore.Store{{Name: "file", Dir: dir, FlushInterval: time.Millisecond}}}
}

func (s *session) set(owner contextstore.Owner, key, json string) {
	v, err := s.realm.ParseJSON(json)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Of(owner).Set("", key, v))
}

func (s *session) get(owner contextstore.Owner, key string) string {
	v, err := s.Of(owner).Get("", key)
	require.NoError(s.t, err)
	text, _ := message.ToJSON(v)
	return text
}

func holds(path, want string) func() bool {
	return func() bool {
		text, _ := os.ReadFile(path)
		return string(text) == want
	}
}

func TestKeysAndStores(t *testing.T) {
	s, global := open(t, contextstore.Settings{
		Stores: []contextstore.Store{{Name: "one"}, {Name: "two"}}, Default: "two",
		Global: func(r *message.Realm) *message.Object {
			return r.From(map[string]any{"site": "north"}).(*message.Object)
		},
	}), contextstore.Global()
	s.set(global, "a.list[1]", "5")
	s.set(global, "#:(one)::b", "6")
	for key, want := range map[string]string{
		"a": `{"list":[null,5]}`, "#:(two)::a.list[1]": "5", "#:(typo)::a.list[1]": "5", "b": "", "#:(one)::b": "6",
		"site": `"north"`, "constructor": "", "no.such.key": "", "$parent.a": "",
	} {
		assert.Equal(t, want, s.get(global, key), key)
	}
	assert.Contains(t, s.log.String(), "store=typo")
	assert.Equal(t, []string{"site", "b"}, s.Of(global).Keys("one"))
	require.NoError(t, s.Of(global).Set("one", "b", message.Undefined))
	assert.Equal(t, []string{"site"}, s.Of(global).Keys("one"))
	for _, key := range []string{"", "a b", "a["} {
		assert.Error(t, s.Of(global).Set("", key, message.True), key)
	}
}

func TestReadsAndWritesNodeREDsLayout(t *testing.T) {
	dir := t.TempDir()
	owners := map[string]contextstore.Owner{
		"global/global.json": contextstore.Global(), "f1.a/flow.json": {Flow: "f1.a"}, "f1.a/n1.json": {Flow: "f1.a", Node: "n1"},
	}
	for path := range owners {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte("\ufeff{\r\n\"z\": \""+path+"\"}"), 0o644))
	}
	s := open(t, in(dir))
	for path, owner := range owners {
		assert.Equal(t, `"`+path+`"`, s.get(owner, "z"))
		s.set(owner, "a", "1")
		(<-s.posted)()
		assert.Eventually(t, holds(filepath.Join(dir, path), "{\n    \"z\": \""+path+"\",\n    \"a\": 1\n}"), time.Minute, time.Millisecond)
	}
	require.NoError(t, s.Close())
}

func TestAnyIDStaysInsideTheDirectory(t *testing.T) {
	root := t.TempDir()
	owners := []contextstore.Owner{{}, {Flow: "..", Node: "../x"}, {Flow: "a", Node: "flow"}, {Flow: "a"}, {Flow: "50%", Node: `a\b:c`}}
	s := open(t, in(filepath.Join(root, "context")))
	for i, owner := range owners {
		s.set(owner, "n", message.Int(i).String())
	}
	require.NoError(t, s.Close())
	s = open(t, in(filepath.Join(root, "context")))
	for i, owner := range owners {
		assert.Equal(t, message.Int(i).String(), s.get(owner, "n"))
	}
	require.NoError(t, s.Close())
	entries, _ := os.ReadDir(root)
	assert.Len(t, entries, 1)
}

func TestADamagedFile(t *testing.T) {
	for name, damage := range map[string]string{"emptied": "", "cut": `{"n":`, "zeros": "\x00\x00\x00", "no object": "[]"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "global", "global.json")
			s := open(t, in(dir))
			s.set(contextstore.Global(), "n", "1")
			require.NoError(t, s.Close())

			require.NoError(t, os.WriteFile(path, []byte(damage), 0o644))
			s = open(t, in(dir))
			assert.Equal(t, "1", s.get(contextstore.Global(), "n"))
			require.NoError(t, s.Close())
			assert.Contains(t, s.log.String(), "last good copy")

			// With no good copy either, it starts empty and says so.
			dir = t.TempDir()
			path = filepath.Join(dir, "global", "global.json")
			require.NoError(t, os.Mkdir(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(damage), 0o644))
			s = open(t, in(dir))
			assert.Empty(t, s.Of(contextstore.Global()).Keys(""))
			require.NoError(t, s.Close())
			assert.Contains(t, s.log.String(), "starts empty")
			kept, _ := filepath.Glob(path + ".damaged-*")
			require.Len(t, kept, 1)
			assert.True(t, holds(kept[0], damage)())
		})
	}
}

func TestSavingResumesAfterAFailure(t *testing.T) {
	dir := t.TempDir()
	obstacle := filepath.Join(dir, "global")
	require.NoError(t, os.WriteFile(obstacle, nil, 0o644))
	s := open(t, in(dir))
	s.set(contextstore.Global(), "n", "1")
	assert.ErrorContains(t, s.Close(), "global")

	s = open(t, in(dir))
	s.set(contextstore.Global(), "n", "2")
	(<-s.posted)()
	time.Sleep(20 * time.Millisecond)
	require.NoError(t, os.Remove(obstacle))
	assert.Eventually(t, holds(filepath.Join(obstacle, "global.json"), "{\n    \"n\": 2\n}"), time.Minute, time.Millisecond)
	require.NoError(t, s.Close())
}

func TestAChangeInPlaceIsSavedAtTheEnd(t *testing.T) {
	dir := t.TempDir()
	s := open(t, in(dir))
	s.set(contextstore.Global(), "o", "{}")
	(<-s.posted)()
	o, _ := s.Of(contextstore.Global()).Get("", "o")
	message.Set(o.(*message.Object), "self", o)
	require.NoError(t, s.Close())
	s = open(t, in(dir))
	assert.Equal(t, `{"self":"[Circular]"}`, s.get(contextstore.Global(), "o"))
	require.NoError(t, s.Close())
}
