package server

import (
	"net/http"
	"os"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/storage"
)

func libraries() []gin.H {
	return []gin.H{
		{"id": "local", "label": "editor:library.types.local", "user": false, "icon": "font-awesome/fa-hdd-o"},
		{"id": "examples", "label": "editor:library.types.examples", "user": false, "icon": "font-awesome/fa-life-ring", "types": []string{"flows"}, "readOnly": true},
	}
}

func (a *Admin) routeLibrary() {
	a.route(http.MethodGet, "/library/:library/:kind", "library.read", a.getLibrary)
	a.route(http.MethodGet, "/library/:library/:kind/*rest", "library.read", a.getLibrary)
	a.route(http.MethodPost, "/library/local/:kind/*rest", "library.write", a.postLibrary)
}

func (a *Admin) getLibrary(c *gin.Context) error {
	library, kind, path := a.Flows.Dir.Library(), c.Param("kind"), rest(c)
	name := c.Param("library")
	switch installed, below := a.inPackage(path); {
	case name == "local":
	case name != "examples":
		return notFound("the library " + name)
	case installed != nil && a.isInstalled(installed.Name):
		library, kind, path = os.DirFS(installed.Dir), "examples", below
	default:
		library = a.Editor.Examples()
	}
	entry, err := storage.ReadLibrary(library, kind, path)
	switch {
	case err != nil:
		return err
	case name == "examples" && rest(c) == "":
		return answer(c, append(entry.Listing, a.packagesWithExamples()...))
	case entry.Listing != nil:
		return answer(c, entry.Listing)
	case c.Param("kind") == "flows":
		c.Data(http.StatusOK, "application/json", entry.Body)
	default:
		c.Data(http.StatusOK, "text/plain; charset=utf-8", entry.Body)
	}
	return nil
}

func (a *Admin) postLibrary(c *gin.Context) error {
	kind := c.Param("kind")
	if kind == "flows" {
		var nodes []storage.Node
		if err := readJSON(c, &nodes); err != nil {
			return err
		}
		for i, n := range nodes {
			nodes[i] = n.Without("credentials")
		}
		return noContent(c, a.Flows.Dir.WriteLibrary(kind, rest(c), nil, storage.Compact(nodes)))
	}
	var fields map[string]any
	if err := readJSON(c, &fields); err != nil {
		return err
	}
	text, _ := fields["text"].(string)
	delete(fields, "text")
	return noContent(c, a.Flows.Dir.WriteLibrary(kind, rest(c), fields, []byte(text)))
}
