package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"duckflow/runtime/format/charset"
	"duckflow/runtime/storage/safefile"
)

// LibraryEntry is a file of a library, or a folder's listing.
type LibraryEntry struct {
	Body []byte
	// Listing has each folder's name, then for each file its header fields and
	// its name as "fn". It is nil for a file.
	Listing []any
}

// headerLine is how a function or template keeps its name and outputs.
var headerLine = regexp.MustCompile(`^// (\w+): ([^\r\n]*)\r?\n`)

// Library is the user's saved flows, functions and templates, a folder for each kind.
func (d *UserDir) Library() fs.FS { return os.DirFS(filepath.Join(d.Path, "lib")) }

// ReadLibrary returns what lies at a path within one kind's folder.
func ReadLibrary(library fs.FS, kind, name string) (LibraryEntry, error) {
	full, err := libraryPath(kind, name)
	if err != nil {
		return LibraryEntry{}, err
	}
	for _, file := range []string{full, full + ".json"} {
		if text, err := fs.ReadFile(library, file); err == nil {
			_, body := splitHeader(text)
			return LibraryEntry{Body: body}, nil
		}
	}
	entries, err := fs.ReadDir(library, full)
	if err != nil && name != "" && !strings.HasSuffix(name, "/") {
		return LibraryEntry{}, fs.ErrNotExist
	}
	folders, files := []any{}, []any{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if text, err := fs.ReadFile(library, path.Join(full, entry.Name())); err != nil {
			folders = append(folders, entry.Name())
		} else {
			fields, _ := splitHeader(text)
			fields["fn"] = entry.Name()
			files = append(files, fields)
		}
	}
	return LibraryEntry{Listing: append(folders, files...)}, nil
}

func libraryPath(kind, name string) (string, error) {
	full := strings.TrimSuffix(kind+"/"+name, "/")
	if !fs.ValidPath(full) || strings.Contains(full, `\`) {
		return "", fmt.Errorf("%q is not a path within the library", name)
	}
	return full, nil
}

func splitHeader(text []byte) (fields map[string]string, body []byte) {
	fields, body = map[string]string{}, charset.WithoutBOM(text)
	for line := headerLine.FindSubmatch(body); line != nil; line = headerLine.FindSubmatch(body) {
		fields[string(line[1])] = strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(string(line[2]))
		body = body[len(line[0]):]
	}
	return fields, body
}

// WriteLibrary saves a file with the given header fields.
func (d *UserDir) WriteLibrary(kind, name string, fields map[string]any, body []byte) error {
	if d.settings.ReadOnly || name == "" {
		return errors.New("the library is read-only, or the entry has no name")
	}
	if kind == "flows" {
		name = strings.TrimSuffix(name, ".json") + ".json"
	}
	full, err := libraryPath(kind, name)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		line := fmt.Sprintf("// %s: %s\n", key, strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", "").Replace(fmt.Sprint(fields[key])))
		if headerLine.MatchString(line) {
			text.WriteString(line)
		}
	}
	text.Write(body)
	return safefile.Replace(filepath.Join(d.Path, "lib", full), text.Bytes(), 0o644)
}
