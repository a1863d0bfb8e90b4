package server

import (
	"cmp"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// serveStatic answers from the httpStatic directories, if one has the file.
// It lists no directory and serves no hidden file but those in /.well-known.
func (s *Site) serveStatic(w http.ResponseWriter, r *http.Request) bool {
	for _, static := range s.settings.Static {
		root := strings.TrimSuffix(path.Join("/", s.settings.StaticRoot, static.Root), "/") + "/"
		if !under(r, root) {
			continue
		}
		if cmp.Or(static.CORS, s.settings.StaticCORS).Apply(w, r) || !s.staticBasic.Admit(w, r) {
			return true
		}
		name := path.Clean("/" + r.URL.Path[len(root)-1:])
		if strings.Contains(strings.TrimPrefix(name, "/.well-known"), "/.") || strings.Contains(name, `\`) ||
			r.Method != http.MethodGet && r.Method != http.MethodHead {
			continue
		}
		if serveFile(w, r, filepath.Join(static.Path, name)) {
			return true
		}
	}
	return false
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return false
	case !info.IsDir():
		w.Header().Set("Cache-Control", "public, max-age=0")
		http.ServeContent(w, r, name, info.ModTime(), file)
	case strings.HasSuffix(r.URL.Path, "/"):
		return serveFile(w, r, filepath.Join(name, "index.html"))
	default:
		addSlash(w, r)
	}
	return true
}

func addSlash(w http.ResponseWriter, r *http.Request) {
	target := *r.URL
	target.Path, target.RawPath = path.Clean(target.Path)+"/", ""
	http.Redirect(w, r, target.RequestURI(), http.StatusMovedPermanently)
}
