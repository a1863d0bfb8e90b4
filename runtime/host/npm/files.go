package npm

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// translation reads a file from the locales beside the set's script, in the nearest language that has it.
func (s Set) translation(language, extension string) []byte {
	locales := os.DirFS(filepath.Join(filepath.Dir(s.Script), "locales"))
	name := strings.TrimSuffix(filepath.Base(s.Script), filepath.Ext(s.Script)) + extension
	base, _, _ := strings.Cut(language, "-")
	for _, candidate := range []string{language, base, "en-US", "en"} {
		if text, err := fs.ReadFile(locales, candidate+"/"+name); err == nil {
			return text
		}
	}
	return nil
}

// HTML returns the set's definitions, forms and help.
func (s Set) HTML(language string) []byte {
	dialogs, _ := os.ReadFile(s.Dialogs())
	return append(dialogs, s.translation(language, ".html")...)
}

// Messages returns the set's catalogue of texts, or an empty one.
func (s Set) Messages(language string) json.RawMessage {
	if text := s.translation(cmp.Or(language, "en-US"), ".json"); json.Valid(text) {
		return text
	}
	return json.RawMessage("{}")
}

// Icons maps the name of each of the package's icons to its path.
func (p *Package) Icons() map[string]string {
	icons, read := map[string]string{}, map[string]bool{}
	for _, set := range slices.Concat(p.Nodes, p.Plugins) {
		dir := filepath.Join(filepath.Dir(set.Script), "icons")
		if read[dir] {
			continue
		}
		read[dir] = true
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if slices.Contains([]string{".svg", ".png", ".gif"}, strings.ToLower(filepath.Ext(entry.Name()))) {
				icons[entry.Name()] = filepath.Join(dir, entry.Name())
			}
		}
	}
	return icons
}

// Resources are the files that the package's dialogs may load.
func (p *Package) Resources() fs.FS { return os.DirFS(filepath.Join(p.Dir, "resources")) }

// Types lists the package's node types.
func (p *Package) Types() (types []string) {
	for _, set := range p.Nodes {
		types = append(types, set.Types...)
	}
	return types
}
