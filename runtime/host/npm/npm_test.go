package npm

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func userDir(t *testing.T, texts map[string]string) string {
	dir, files := t.TempDir(), fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}

func TestScan(t *testing.T) {
	dir := userDir(t, map[string]string{
		"node_modules/@a/b/package.json":           "\ufeff" + `{"name":"@a/b","version":"1.2.3","node-red":{"nodes":{"z":"n/z.js","a":"n/a.cjs"}}}`,
		"node_modules/@a/b/n/z.html":               `RED.nodes.registerType( "z in" ,{}); registerType("z-" + kind, {}); <script data-template-name='z out'>`,
		"node_modules/@a/b/n/a.html":               "registerType(`a`, {}); registerType(`${b}`, {})",
		"node_modules/@a/b/n/locales/de/z.json":    `{"hello":"Hallo"}`,
		"node_modules/@a/b/n/locales/en-US/z.json": `{"hello":"Hello"}`,
		"node_modules/plain/package.json":          `{"name":"plain","keywords":["node-red"]}`,
		"node_modules/damaged/package.json":        `{"node-red":`,
		"node_modules/unwanted/package.json":       `{"name":"unwanted","node-red":{"plugins":{"p":"p.js"}}}`,
		"nodes/mine/99-own.js":                     "",
		"nodes/mine/99-own.html":                   `<script data-template-name="own">`,
		"nodes/mine/helper.js":                     "",
	})
	c := (&Manager{Dir: dir, Excludes: []string{"unwanted"}}).Catalog()
	require.Len(t, c.Packages, 2)
	require.Equal(t, []string{"z out", "z in", "a"}, c.Package("@a/b").Types())
	require.Equal(t, "own", c.Provider("own").Nodes[0].Name)
	set := c.Provider("z in").Nodes[0]
	require.JSONEq(t, `{"hello":"Hallo"}`, string(set.Messages("de-CH")))
	require.JSONEq(t, `{"hello":"Hello"}`, string(set.Messages("../locales/de")))
}

func TestPolicy(t *testing.T) {
	for _, c := range []struct {
		policy          Policy
		allowed, denied string
	}{
		{Policy{DenyList: []string{"bad-*"}}, "good", "bad-one"},
		{Policy{AllowList: []string{"@acme/*"}}, "@acme/x", "other"},
		{Policy{AllowList: []string{"bad-but-fine@^2"}, DenyList: []string{"bad-*"}}, "bad-but-fine", "bad-one"},
		{Policy{AllowList: []string{"a.b"}, DenyList: []string{"*"}}, "a.b", "axb"},
	} {
		require.True(t, c.policy.admits(c.allowed), c)
		require.False(t, c.policy.admits(c.denied), c)
	}
}

func TestReadOnlyInstallsNothing(t *testing.T) {
	require.ErrorContains(t, (&Manager{Dir: t.TempDir(), ReadOnly: true}).Install(t.Context(), "./nothing"), "readOnly")
}
