// Package editor holds the browser editor: Node-RED's own, which `make build`
// packs from npm into one archive, and our dialogs, plugins and branding. The
// archive stays in the binary's read-only pages until a browser asks for it.
package editor

import (
	"archive/zip"
	"bytes"
	"cmp"
	"embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Version is that of the pinned Node-RED packages, whose Admin API we serve.
const Version = "5.0.7"

//go:embed all:dist
var dist embed.FS

//go:embed nodes plugins icons static
var own embed.FS

// Editor serves the files.
type Editor struct {
	packed  bool
	archive func() *zip.Reader
	public  func() map[string]*zip.File
}

// New returns the embedded editor, which a plain `go build` leaves unpacked.
func New() *Editor {
	file, err := dist.Open("dist/editor.zip")
	if err != nil {
		return FromArchive(nil, 0)
	}
	info, _ := file.Stat()
	return FromArchive(file.(io.ReaderAt), info.Size())
}

// FromArchive returns an editor whose third-party files are in the given zip.
func FromArchive(source io.ReaderAt, size int64) *Editor {
	e := &Editor{packed: source != nil}
	e.archive = sync.OnceValue(func() *zip.Reader {
		if source != nil {
			if archive, err := zip.NewReader(source, size); err == nil {
				return archive
			}
		}
		return &zip.Reader{}
	})
	e.public = sync.OnceValue(func() map[string]*zip.File {
		files := map[string]*zip.File{}
		for _, file := range e.archive().File {
			if name, ok := strings.CutPrefix(file.Name, "public/"); ok {
				files[name] = file
			}
		}
		return files
	})
	return e
}

// Packed reports whether Node-RED's files are there.
func (e *Editor) Packed() bool { return e.packed }

func read(files fs.FS, name string) []byte {
	text, _ := fs.ReadFile(files, name)
	return text
}

func list(files fs.FS, directory string) []string {
	entries, _ := fs.ReadDir(files, directory)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Index is the editor's page.
func (e *Editor) Index(title string) []byte {
	return bytes.ReplaceAll(read(own, "static/index.html"), []byte("{{title}}"), []byte(html.EscapeString(title)))
}

// MissingPage says how to get a binary with the editor.
func MissingPage() []byte { return read(own, "static/missing.html") }

// Examples is a library whose one kind, flows, has a folder for each module.
func (e *Editor) Examples() fs.FS {
	examples, _ := fs.Sub(e.archive(), "examples")
	return examples
}

// Icons lists each module's icons.
func (e *Editor) Icons() map[string][]string {
	return map[string][]string{coreModule: list(e.archive(), "public/icons/"+coreModule), OwnModule: list(own, "icons")}
}

// Languages lists the editor's translations.
func (e *Editor) Languages() []string { return list(e.archive(), "locales/editor") }

// localised returns a file in the nearest language that has it, or nil.
func (e *Editor) localised(directory, language, name string) []byte {
	base, _, _ := strings.Cut(language, "-")
	for _, candidate := range []string{language, base} {
		if slices.Contains(list(e.archive(), directory), candidate) {
			return read(e.archive(), path.Join(directory, candidate, name))
		}
	}
	return nil
}

// Messages returns a catalogue of texts, or an empty one: the editor falls back to English itself.
func (e *Editor) Messages(namespace, language string) json.RawMessage {
	directory, name := "locales/editor", path.Base(namespace)+".json"
	if namespace == coreModule {
		directory, name = "locales/nodes", "messages.json"
	}
	if text := e.localised(directory, cmp.Or(language, "en-US"), name); json.Valid(text) {
		return text
	}
	return json.RawMessage("{}")
}

// Serve answers with the file at a path below the editor's root, if there is one.
func (e *Editor) Serve(w http.ResponseWriter, r *http.Request, name string) bool {
	first, below, _ := strings.Cut(name, "/")
	switch first {
	case OwnModule:
		return serveOwn(w, r, "static/"+below)
	case "icons":
		if icon, ours := strings.CutPrefix(below, OwnModule+"/"); ours {
			return serveOwn(w, r, "icons/"+icon)
		}
	case "red", "vendor", "types", "debug":
	default:
		return false // Without opening the archive, since a flow's every request passes here.
	}
	file := e.public()[name]
	if file != nil {
		servePacked(w, r, file)
	}
	return file != nil
}

func serveOwn(w http.ResponseWriter, r *http.Request, name string) bool {
	text := read(own, name)
	if text != nil {
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(text))
	}
	return text != nil
}

// servePacked sends the deflated bytes as they lie, framed as gzip.
func servePacked(w http.ResponseWriter, r *http.Request, file *zip.File) {
	header, etag := w.Header(), fmt.Sprintf(`W/"%x-%x"`, file.CRC32, file.UncompressedSize64)
	header.Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), "text/plain; charset=utf-8"))
	header.Set("Cache-Control", "no-cache")
	header.Set("Vary", "Accept-Encoding")
	if header.Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	if file.Method != zip.Deflate || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		if content, err := file.Open(); err == nil {
			defer content.Close()
			_, _ = io.Copy(w, content)
		}
		return
	}
	const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, file.CRC32), uint32(file.UncompressedSize64))
	header.Set("Content-Encoding", "gzip")
	header.Set("Content-Length", strconv.Itoa(len(gzipHeader)+int(file.CompressedSize64)+len(trailer)))
	if deflated, err := file.OpenRaw(); err == nil {
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader(gzipHeader), deflated, bytes.NewReader(trailer)))
	}
}
