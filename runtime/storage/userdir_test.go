package storage

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/flow"
	"duckflow/runtime/storage/settings"
)

type fixture struct {
	t    *testing.T
	path string
	log  bytes.Buffer
}

func newFixture(t *testing.T) *fixture { return &fixture{t: t, path: t.TempDir()} }

func (f *fixture) open(defines ...string) *UserDir {
	s, err := settings.Load(settings.Source{Defines: append(defines, "userDir="+f.path)})
	require.NoError(f.t, err)
	d, err := Open(s, slog.New(slog.NewTextHandler(&f.log, nil)))
	require.NoError(f.t, err)
	return d
}

func (f *fixture) write(name, text string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(filepath.Join(f.path, name)), 0o755))
	require.NoError(f.t, os.WriteFile(filepath.Join(f.path, name), []byte(text), 0o644))
}

func (f *fixture) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.path, name))
	return string(text)
}

func TestFindingTheFiles(t *testing.T) {
	f := newFixture(t)
	files := func(d *UserDir) []string { return []string{d.FlowFile, d.CredentialsFile} }
	in := func(names ...string) []string {
		return []string{filepath.Join(f.path, names[0]), filepath.Join(f.path, names[1])}
	}
	assert.Equal(t, in("flows.json", "flows_cred.json"), files(f.open()))
	host, _ := os.Hostname()
	f.write("flows_"+host+".json", "[]")
	assert.Equal(t, in("flows_"+host+".json", "flows_"+host+"_cred.json"), files(f.open()))
	assert.Equal(t, in("sub/a.json", "sub/a_cred.json"), files(f.open("flowFile=sub/a.json")))
	f.write("a_cred.json", "{}")
	assert.Equal(t, in("sub/a.json", "a_cred.json"), files(f.open("flowFile=sub/a.json")))

	f.write(".config.projects.json", `{"activeProject": "p", "projects": {"p": {"credentialSecret": "s"}}}`)
	f.write("projects/p/package.json", `{"node-red": {"settings": {"flowFile": "flow.json", "credentialsFile": "c.json"}}}`)
	project := f.open("editorTheme.projects.enabled=true")
	assert.Equal(t, in("projects/p/flow.json", "projects/p/c.json"), files(project))
	assert.Equal(t, "user", project.KeyType())
}

func TestFlowsKeepTheirText(t *testing.T) {
	const node = `{"z":"<é>","id":"a","type":"t","n":1.50,"big":12345678901234567890}`
	for _, saved := range []string{"[" + node + "]", "\uFEFF[\r\n" + node + "\r\n]", node, `{"rev":"1","flows":[` + node + "]}"} {
		f := newFixture(t)
		f.write("flows.json", saved)
		nodes, err := f.open().ReadFlows()
		require.NoError(t, err)
		assert.Equal(t, "["+node+"]", string(Compact(nodes)))
	}
}

func secrets() flow.Credentials { return flow.Credentials{"n": {"password": "hunter2"}} }

func TestCredentialsFollowTheSecret(t *testing.T) {
	f := newFixture(t)
	reopened := func(defines ...string) *UserDir {
		d := f.open(defines...)
		read, err := d.ReadCredentials()
		require.NoError(t, err)
		require.Equal(t, secrets(), read)
		return d
	}
	require.NoError(t, f.open().WriteCredentials(secrets()))
	assert.NotContains(t, f.read("flows_cred.json"), "hunter2")
	reopened()

	require.NoError(t, reopened("credentialSecret=mine").WriteCredentials(secrets()))
	assert.NotContains(t, f.read(".config.runtime.json"), generatedKey)
	reopened("credentialSecret=mine")

	saved := f.read("flows_cred.json")
	_, err := f.open("credentialSecret=other").ReadCredentials()
	assert.ErrorContains(t, err, "credentialSecret")
	assert.Equal(t, saved, f.read("flows_cred.json"))
}

func TestDamagedFilesComeBack(t *testing.T) {
	for _, name := range []string{"flows.json", "flows_cred.json", ".config.runtime.json"} {
		for _, damage := range []func(string) string{
			func(string) string { return "" },
			func(text string) string { return text[:len(text)/2] },
			func(text string) string { return string(make([]byte, len(text))) },
		} {
			f := newFixture(t)
			require.NoError(t, f.open().WriteFlows([]byte(`[{"id":"n","type":"t"}]`)))
			require.NoError(t, f.open().WriteCredentials(secrets()))
			f.write(name, damage(f.read(name)))

			nodes, err := f.open().ReadFlows()
			require.NoError(t, err)
			read, err := f.open().ReadCredentials()
			require.NoError(t, err)
			assert.Len(t, nodes, 1)
			assert.Equal(t, secrets(), read)
			assert.Contains(t, f.log.String(), name+".damaged-")
		}
	}
}

func TestDamageWithNoCopy(t *testing.T) {
	f := newFixture(t)
	f.write("flows.json", "[\n{\"id\"}]")
	_, err := f.open().ReadFlows()
	assert.ErrorContains(t, err, "line 2")
	f.write("flows.json", "")
	_, err = f.open().ReadFlows()
	require.NoError(t, err)
	assert.Contains(t, f.log.String(), "is empty")
}

func TestReadOnlyWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.write("flows.json", "[]")
	d := f.open("readOnly=true")
	_, err := d.ReadFlows()
	require.NoError(t, err)
	require.NoError(t, d.WriteFlows([]byte("[1]")))
	require.NoError(t, d.WriteCredentials(secrets()))
	entries, _ := os.ReadDir(f.path)
	assert.Len(t, entries, 1)
	assert.Equal(t, "[]", f.read("flows.json"))
}
