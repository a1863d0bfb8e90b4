package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/server/auth"
)

const maxLoginBody = 16 << 10

func (a *Admin) routeLogin() {
	a.api.GET("/auth/login", a.describeLogin)
	if a.login.Enabled() {
		a.api.POST("/auth/token", a.openSession)
		a.route(http.MethodPost, "/auth/revoke", "", a.revokeSession)
	}
}

func (a *Admin) describeLogin(c *gin.Context) {
	if !a.login.Enabled() {
		c.JSON(http.StatusOK, gin.H{})
		return
	}
	c.JSON(http.StatusOK, gin.H{"type": "credentials", "image": logo, "prompts": []gin.H{
		{"id": "username", "type": "text", "label": "user.username"},
		{"id": "password", "type": "password", "label": "user.password"},
	}})
}

// readForm reads the fields of a form or of a JSON object.
func readForm(c *gin.Context) (field func(name string) string) {
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxLoginBody)
	if c.ContentType() != "application/json" {
		return c.PostForm
	}
	var fields map[string]any
	_ = readJSON(c, &fields) // What cannot be read is missing.
	return func(name string) string {
		text, _ := fields[name].(string)
		return text
	}
}

// openSession is OAuth 2's password grant.
func (a *Admin) openSession(c *gin.Context) {
	field := readForm(c)
	refuse := func(status int, code, text string) { c.JSON(status, gin.H{"error": code, "error_description": text}) }
	if client := field("client_id"); client != "node-red-editor" && client != "node-red-admin" {
		refuse(http.StatusUnauthorized, "invalid_client", "client_id must be node-red-editor or node-red-admin")
		return
	}
	if field("grant_type") != "password" {
		refuse(http.StatusNotImplemented, "unsupported_grant_type", "grant_type must be password")
		return
	}
	token, lifetime, err := a.login.Open(c.Request, field("username"), field("password"), strings.Fields(field("scope")))
	switch {
	case errors.Is(err, auth.ErrTooMany):
		c.Header("Retry-After", "600")
		refuse(http.StatusTooManyRequests, "too_many_attempts", err.Error())
	case err != nil:
		a.log.Info("a login failed", "from", c.RemoteIP()) // The name may be a mistyped password.
		refuse(http.StatusForbidden, "invalid_grant", err.Error())
	default:
		a.log.Info("logged in", "user", field("username"), "from", c.RemoteIP())
		c.JSON(http.StatusOK, gin.H{"access_token": token, "expires_in": int(lifetime.Seconds()), "token_type": "Bearer"})
	}
}

func (a *Admin) revokeSession(c *gin.Context) error { return a.login.Revoke(readForm(c)("token")) }
