package server

import (
	"cmp"
	"html"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
)

const logo = "duckflow/logo.svg"

func (a *Admin) routeEditor() {
	a.api.GET("/comms", func(c *gin.Context) {
		a.Hub.Serve(c.Writer, c.Request, func(token string) bool {
			user, known := a.login.Identify(token)
			return known && user.May("status.read")
		})
	})
	if !a.Editor.Packed() {
		return
	}
	theme := a.settings.EditorTheme
	a.api.GET("/", func(c *gin.Context) {
		c.Header("Content-Security-Policy", "frame-ancestors 'self'")
		c.Data(http.StatusOK, "text/html; charset=utf-8", a.Editor.Index(cmp.Or(theme.Page.Title, "duckflow")))
	})
	a.api.GET("/theme", func(c *gin.Context) {
		header := gin.H{"title": html.EscapeString(cmp.Or(theme.Header.Title, "duckflow")), "image": logo, "url": theme.Header.URL}
		c.JSON(http.StatusOK, gin.H{"header": header, "themes": []string{}})
	})
	a.api.GET("/locales/*rest", func(c *gin.Context) {
		namespace := strings.TrimSuffix(rest(c), ".json")
		for _, set := range append(a.Palette.packageSets(), a.plugins()...) {
			if set.ID() == namespace && set.Messages != nil {
				_ = answer(c, set.Messages(c.Query("lng")))
				return
			}
		}
		_ = answer(c, a.Editor.Messages(namespace, c.Query("lng")))
	})
	a.route(http.MethodGet, "/icons", "nodes.read", func(c *gin.Context) error { return answer(c, a.icons()) })
	// The udp dialog asks this to warn of a clash, which we report on the node instead.
	a.route(http.MethodGet, "/udp-ports/:id", "udp-ports.read", func(c *gin.Context) error { return answer(c, []string{}) })
}

// serveAsset answers with one of the editor's files, if there is one at the path.
func (a *Admin) serveAsset(c *gin.Context) bool {
	if a.settings.DisableEditor || !a.Editor.Packed() || c.Request.Method != http.MethodGet && c.Request.Method != http.MethodHead {
		return false
	}
	name, below := strings.CutPrefix(c.Request.URL.Path, a.settings.AdminRoot)
	if !below {
		addSlash(c.Writer, c.Request)
		return true
	}
	return a.Editor.Serve(c.Writer, c.Request, name) || a.servePackageFile(c, name)
}

func (a *Admin) explainMissingEditor(w http.ResponseWriter, r *http.Request) bool {
	if r.URL.Path != a.settings.AdminRoot || a.settings.DisableEditor || a.Editor.Packed() {
		return false
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(editor.MissingPage())
	return true
}
