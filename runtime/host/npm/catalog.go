// Package npm finds the node packages of a user directory, without running
// any of their code, and installs them through the user's npm.
package npm

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Loose is the package that Node-RED files the scripts of USERDIR/nodes under.
const Loose = "node-red"

// Package is an installed package that has nodes or editor plugins.
type Package struct {
	Name, Version, Dir string
	Nodes, Plugins     []Set
}

// Set is one script of a package, with its dialogs beside it.
type Set struct {
	Name, Script string
	Types        []string
}

// Dialogs is the path of the set's HTML file.
func (s Set) Dialogs() string { return strings.TrimSuffix(s.Script, filepath.Ext(s.Script)) + ".html" }

// Catalog is what a user directory held when it was scanned. It never changes.
type Catalog struct {
	Packages []*Package
	byType   map[string]*Package
}

// Provider returns the package that has a node type, or nil.
func (c *Catalog) Provider(nodeType string) *Package { return c.byType[nodeType] }

// Package returns the package of that name, or nil.
func (c *Catalog) Package(name string) *Package {
	if i := slices.IndexFunc(c.Packages, func(p *Package) bool { return p.Name == name }); i >= 0 {
		return c.Packages[i]
	}
	return nil
}

// Scan reads node_modules and nodes in dir. It leaves out the packages and
// script files that admits refuses by name.
func Scan(dir string, admits func(name string) bool) *Catalog {
	c := &Catalog{byType: map[string]*Package{}}
	modules := os.DirFS(filepath.Join(dir, "node_modules"))
	plain, _ := fs.Glob(modules, "[^@.]*")
	scoped, _ := fs.Glob(modules, "@*/*")
	c.add(readLoose(filepath.Join(dir, "nodes"), admits))
	for _, name := range slices.Concat(plain, scoped) {
		if admits(name) {
			c.add(readPackage(filepath.Join(dir, "node_modules", name)))
		}
	}
	return c
}

func (c *Catalog) add(p *Package) {
	if p == nil || len(p.Nodes)+len(p.Plugins) == 0 {
		return
	}
	c.Packages = append(c.Packages, p)
	for _, set := range p.Nodes {
		for _, name := range set.Types {
			if c.byType[name] == nil {
				c.byType[name] = p
			}
		}
	}
}

func readPackage(dir string) *Package {
	var manifest struct {
		Name, Version string
		NodeRED       struct{ Nodes, Plugins json.RawMessage } `json:"node-red"`
	}
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	if !bytes.Contains(text, []byte(`"node-red"`)) || json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &manifest) != nil {
		return nil
	}
	p := &Package{Name: manifest.Name, Version: manifest.Version, Dir: dir, Nodes: sets(dir, manifest.NodeRED.Nodes), Plugins: sets(dir, manifest.NodeRED.Plugins)}
	for i := range p.Nodes {
		p.Nodes[i].findTypes()
	}
	return p
}

// sets keeps the manifest's order, in which the dialogs must load.
func sets(dir string, scripts json.RawMessage) (found []Set) {
	decoder := json.NewDecoder(bytes.NewReader(scripts))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var script string
		if name, _ := key.(string); decoder.Decode(&script) == nil {
			found = append(found, Set{Name: name, Script: filepath.Join(dir, script)})
		}
	}
	return found
}

var orderPrefix = regexp.MustCompile(`^\d+-`)

func readLoose(dir string, admits func(string) bool) *Package {
	p := &Package{Name: Loose, Dir: dir}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		name, extension := entry.Name(), filepath.Ext(path)
		if entry.IsDir() && (name[0] == '.' || slices.Contains([]string{"lib", "icons", "node_modules", "test", "locales"}, name)) {
			return fs.SkipDir
		}
		if (extension == ".js" || extension == ".cjs") && admits(name) {
			set := Set{Name: orderPrefix.ReplaceAllString(strings.TrimSuffix(name, extension), ""), Script: path}
			if set.findTypes(); set.Types != nil {
				p.Nodes = append(p.Nodes, set)
			}
		}
		return nil
	})
	return p
}

var declaration = regexp.MustCompile("^(?:data-template-name\\s*=|registerType\\s*\\()\\s*[\"'`]([^\"'`$]+)[\"'`]\\s*[^+\\s]")

// findTypes takes a type from each form and from each definition, since a node need have no form.
func (s *Set) findTypes() {
	html, _ := os.ReadFile(s.Dialogs())
	for _, marker := range []string{"data-template-name", "registerType"} {
		for rest := html; ; rest = rest[len(marker):] {
			at := bytes.Index(rest, []byte(marker))
			if at < 0 {
				break
			}
			rest = rest[at:]
			if match := declaration.FindSubmatch(rest[:min(len(rest), 300)]); match != nil && !slices.Contains(s.Types, string(match[1])) {
				s.Types = append(s.Types, string(match[1]))
			}
		}
	}
}
