package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
	"duckflow/runtime/engine"
	"duckflow/runtime/format/charset"
	"duckflow/runtime/message"
	"duckflow/runtime/server/auth"
	"duckflow/runtime/server/comms"
	"duckflow/runtime/server/deploy"
	"duckflow/runtime/storage"
)

// AdminConfig is what the Admin API works with.
type AdminConfig struct {
	Flows   *deploy.Manager
	Hub     *comms.Hub
	Editor  *editor.Editor
	Palette *Palette
	// Version is duckflow's own.
	Version string
}

// Admin is Node-RED's Admin API and the editor that uses it.
type Admin struct {
	AdminConfig
	*Site
	router *gin.Engine
	api    *gin.RouterGroup
}

// NewAdmin adds the Admin API to a site. It refuses to where it would let
// anyone on the network run code.
func NewAdmin(site *Site, config AdminConfig) (*Admin, error) {
	if err := site.checkExposure(); err != nil {
		return nil, err
	}
	gin.SetMode(gin.ReleaseMode)
	a := &Admin{AdminConfig: config, Site: site, router: gin.New()}
	a.router.RedirectTrailingSlash = false
	a.router.NoRoute(a.passOn)
	a.api = a.router.Group(site.settings.AdminRoot, a.checkCaller)
	a.routeLogin()
	a.routeFlows()
	a.routeNodes()
	a.routeContext()
	a.routeSettings()
	a.routeLibrary()
	if !site.settings.DisableEditor {
		a.routeEditor()
	}
	site.admin = a
	return a, nil
}

// Handle serves an extra endpoint below httpAdminRoot, behind the Origin and
// Host checks and the login. The path may have :name and a final *name, which
// Request.PathValue gives. The permission, such as "data.write", must end in
// .write for anything that a read-only user may not do. Call it before serving.
func (a *Admin) Handle(method, path, permission string, handler http.Handler) {
	a.route(method, path, permission, func(c *gin.Context) error {
		for _, param := range c.Params {
			c.Request.SetPathValue(param.Key, param.Value)
		}
		handler.ServeHTTP(c.Writer, c.Request)
		return nil
	})
}

// route answers a handler's error as the Admin API documents.
func (a *Admin) route(method, path, permission string, handler func(*gin.Context) error) {
	a.routeUpTo(a.settings.APIMaxLength, method, path, permission, handler)
}

func (a *Admin) routeUpTo(maxBody int64, method, path, permission string, handler func(*gin.Context) error) {
	a.api.Handle(method, path, func(c *gin.Context) {
		user, known := a.login.Identify(auth.Token(c.Request))
		if !known || !user.May(permission) {
			unauthorized(c.Writer)
		} else {
			c.Set(userKey{}, user)
			c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBody)
			if err := handler(c); err != nil {
				a.fail(c, err)
			}
		}
		if a.settings.Logging.Console.Audit && (method != http.MethodGet || c.Writer.Status() == http.StatusUnauthorized) {
			a.log.Info("audit", "method", method, "path", c.Request.URL.Path, "user", user.Name, "from", c.RemoteIP(), "status", c.Writer.Status())
		}
	})
}

type userKey struct{}

func userOf(c *gin.Context) auth.User { return c.MustGet(userKey{}).(auth.User) }

// refusal is an error with the status and code to answer it with.
type refusal struct {
	status     int
	code, text string
}

func (r refusal) Error() string { return r.text }

func (a *Admin) fail(c *gin.Context, err error) {
	answer := refusal{http.StatusBadRequest, "unexpected_error", err.Error()}
	if chosen, ok := errors.AsType[refusal](err); ok {
		answer = chosen
	} else if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		answer.status, answer.text = http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than the limit of %d bytes, which the apiMaxLength setting raises", over.Limit)
	} else if _, ok := errors.AsType[deploy.NotSaved](err); ok {
		a.log.Error(err.Error())
		answer.status = http.StatusInternalServerError
	} else if errors.Is(err, deploy.ErrStale) {
		answer.status, answer.code = http.StatusConflict, "version_mismatch"
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, engine.ErrNoNode) {
		answer.status, answer.code = http.StatusNotFound, "not_found"
	}
	c.JSON(answer.status, gin.H{"code": answer.code, "message": answer.text})
}

func notFound(what string) error {
	return refusal{http.StatusNotFound, "not_found", what + " was not found"}
}

// readJSON also accepts the byte-order mark of a file posted as it was saved.
func readJSON(c *gin.Context, into any) error {
	text, err := io.ReadAll(c.Request.Body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(charset.WithoutBOM(text), into); err != nil {
		if strings.HasSuffix(err.Error(), "exceeded max depth") { // encoding/json's limit is ours too
			err = message.ErrTooDeep
		}
		return refusal{http.StatusBadRequest, "invalid_request", "the body is not the JSON that was expected: " + err.Error()}
	}
	return nil
}

func answer(c *gin.Context, v any) error { return answerText(c, storage.Compact(v)) }

// answerText answers with JSON that is already written.
func answerText(c *gin.Context, text []byte) error {
	c.Data(http.StatusOK, "application/json; charset=utf-8", text)
	return nil
}

func noContent(c *gin.Context, err error) error {
	c.Status(http.StatusNoContent)
	return err
}

// rest is the path that a final *rest matched.
func rest(c *gin.Context) string { return strings.TrimPrefix(c.Param("rest"), "/") }

// passOn takes what no admin route matched.
func (a *Admin) passOn(c *gin.Context) {
	c.Status(http.StatusOK) // gin has assumed 404.
	switch {
	case c.Request.Method == http.MethodOptions && a.isPreflight(c.Request) && a.settings.AdminCORS.Apply(c.Writer, c.Request):
	case !a.serveAsset(c):
		a.serveRest(c.Writer, c.Request)
	}
	c.Writer.WriteHeaderNow()
}

// isPreflight reports whether the request asks about an admin route, not a flow's.
func (a *Admin) isPreflight(r *http.Request) bool {
	first := func(path string) string {
		segment, _, _ := strings.Cut(strings.TrimPrefix(path, a.settings.AdminRoot), "/")
		return segment
	}
	for _, route := range a.router.Routes() {
		if first(route.Path) == first(r.URL.Path) {
			return true
		}
	}
	return false
}
