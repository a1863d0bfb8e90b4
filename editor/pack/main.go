// Command pack writes editor/dist/editor.zip from the installed npm packages
// and examples/. `make build` runs it from the repository's root.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"path"
	"regexp"
	"strings"
)

const (
	modules = "editor/node_modules/"
	client  = modules + "@node-red/editor-client/"
	nodes   = modules + "@node-red/nodes/"
	uplot   = modules + "uplot/"
	output  = "editor/dist/editor.zip"
)

// source is a file or a tree, and where it goes. What lies under public/ is served as it is.
type source struct {
	from, to string
	keep     func(name string, content []byte) bool
}

func sources() []source {
	unused := regexp.MustCompile(`/vendor/ace/|/red/(red|main)\.js$|/red/about$|/favicon\.ico$|/red/images/node-red-icon\.svg$`)
	return []source{
		{client + "public", "public", func(name string, _ []byte) bool { return !unused.MatchString(name) }},
		{client + "locales", "locales/editor", nil},
		{client + "LICENSE", "public/red/LICENSE", nil},
		{nodes + "icons", "public/icons/node-red", nil},
		{nodes + "core/common/lib/debug", "public/debug/view", nil},
		{nodes + "core", "nodes", func(name string, _ []byte) bool { return strings.HasSuffix(name, ".html") }},
		{nodes + "locales", "locales/nodes", nil},
		{uplot + "dist/uPlot.iife.min.js", "public/vendor/uplot/uplot.js", nil},
		{uplot + "dist/uPlot.min.css", "public/vendor/uplot/uplot.css", nil},
		{uplot + "LICENSE", "public/vendor/uplot/LICENSE", nil},
		{nodes + "examples", "examples/flows/node-red", isFlow},
		{"examples", "examples/flows/duckflow", isFlow},
		// The editor shows these two under fixed names.
		{"editor/static/about.md", "public/red/about", nil},
		{"editor/static/logo.svg", "public/red/images/node-red-icon.svg", nil},
	}
}

// isFlow tells an example's flow from its data and its tests.
func isFlow(name string, content []byte) bool {
	var saved []struct{ ID, Type string }
	return path.Ext(name) == ".json" && json.Unmarshal(content, &saved) == nil && len(saved) > 0 && saved[0].ID != "" && saved[0].Type != ""
}

func main() {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, s := range sources() {
		if err := s.addTo(archive); errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(s.from, uplot) {
			log.Printf("%s is missing, so the editor will have no charts: run npm ci in editor/", s.from)
		} else if err != nil {
			log.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), os.WriteFile(output, packed.Bytes(), 0o644)); err != nil {
		log.Fatal(err)
	}
}

func (s source) addTo(archive *zip.Writer) error {
	return fs.WalkDir(os.DirFS("."), s.from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(name)
		if err != nil || s.keep != nil && !s.keep(name, content) {
			return err
		}
		file, err := archive.Create(s.to + strings.TrimPrefix(name, s.from))
		if err == nil {
			_, err = file.Write(content)
		}
		return err
	})
}
