package editor

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func packed(t *testing.T, files map[string]string) *Editor {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, _ = io.WriteString(file, text)
	}
	require.NoError(t, archive.Close())
	return FromArchive(bytes.NewReader(content.Bytes()), int64(content.Len()))
}

func TestFilesAreServedAsTheyArePacked(t *testing.T) {
	script := strings.Repeat("code;", 100)
	e := packed(t, map[string]string{"public/red/red.js": script, "nodes/x.html": "not public"})
	get := func(name string, header http.Header) (*httptest.ResponseRecorder, bool) {
		answer := httptest.NewRecorder()
		return answer, e.Serve(answer, &http.Request{Method: http.MethodGet, Header: header}, name)
	}
	plain, _ := get("red/red.js", nil)
	assert.Equal(t, script, plain.Body.String())
	compressed, _ := get("red/red.js", http.Header{"Accept-Encoding": {"gzip"}})
	reader, err := gzip.NewReader(compressed.Body)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, script, string(text))
	cached, _ := get("red/red.js", http.Header{"If-None-Match": {plain.Header().Get("ETag")}})
	assert.Equal(t, http.StatusNotModified, cached.Code)

	for name, exists := range map[string]bool{"duckflow/logo.svg": true, "icons/duckflow/duck.svg": true, "red/none": false, "nodes/x.html": false, "red/../../nodes/x.html": false} {
		_, served := get(name, nil)
		assert.Equal(t, exists, served, name)
	}
}

func TestLanguagesFallBack(t *testing.T) {
	e := packed(t, map[string]string{
		"nodes/common/20-inject.html": "form;", "locales/nodes/en-US/common/20-inject.html": "help", "locales/nodes/de/common/20-inject.html": "Hilfe",
		"locales/nodes/fr/messages.json": `{"a":1}`,
	})
	inject := e.NodeSets()[1]
	assert.Equal(t, []string{"form;Hilfe", "form;help"}, []string{string(inject.HTML("de-AT")), string(inject.HTML("fr"))})
	assert.Equal(t, []string{`{"a":1}`, "{}"}, []string{string(e.Messages("node-red", "fr")), string(e.Messages("node-red", "../nodes/fr"))})
}

func TestOurDialogsHaveFormsAndHelp(t *testing.T) {
	for _, set := range ownSets("nodes") {
		assert.NotEmpty(t, set.Types, set.Name)
		for _, name := range set.Types {
			assert.Regexp(t, `data-help-name=["']`+regexp.QuoteMeta(name), string(set.HTML("")), "help for %s", name)
		}
	}
	assert.Contains(t, string(New().Plugins()[0].HTML("")), "RED.plugins.registerPlugin")
}

func TestVersionIsThePinnedOne(t *testing.T) {
	manifest, err := os.ReadFile("package.json")
	require.NoError(t, err)
	assert.Contains(t, string(manifest), `"@node-red/editor-client": "`+Version+`"`)
	assert.Contains(t, string(manifest), `"@node-red/nodes": "`+Version+`"`)
}
