package server

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
)

func isLoopback(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

// visitorsMay reports whether a caller with no password has a permission.
func (s *Site) visitorsMay(permission string) bool {
	visitor, admitted := s.login.Visitor()
	return admitted && visitor.May(permission) && s.adminBasic == nil
}

func (s *Site) checkExposure() error {
	visitor, _ := s.login.Visitor()
	mayWrite := slices.ContainsFunc(visitor.Permissions, func(p string) bool { return !strings.HasSuffix(p, "read") })
	if isLoopback(s.settings.UIHost) || !mayWrite || s.adminBasic != nil {
		return nil
	}
	return fmt.Errorf("the editor and the Admin API can run any code, so serving them on %s needs a login: "+
		"set adminAuth (`duckflow hash-pw` makes the password), or serve the flows alone with --no-editor", s.settings.UIHost)
}

// checkCaller keeps other sites that are open in the user's browser out.
func (a *Admin) checkCaller(c *gin.Context) {
	r := c.Request
	refuse := func(format string, v any) {
		a.fail(c, refusal{http.StatusForbidden, "forbidden", fmt.Sprintf(format, v)})
		c.Abort()
	}
	switch {
	case a.needsHTTPS(r):
		c.Redirect(http.StatusFound, "https://"+hostname(r.Host)+r.URL.RequestURI())
		c.Abort()
	case !a.trustsHost(r):
		refuse("the host name %q is not in the adminHosts setting", hostname(r.Host))
	case !a.trustsOrigin(r):
		refuse("pages from %q may not use the Admin API; see the httpAdminCors setting", r.Header.Get("Origin"))
	default:
		a.settings.AdminCORS.Apply(c.Writer, r)
		c.Header("Cache-Control", "no-store")
		c.Header("X-Content-Type-Options", "nosniff")
	}
}

func (a *Admin) needsHTTPS(r *http.Request) bool {
	return a.settings.RequireHTTPS && r.TLS == nil && r.Header.Get("X-Forwarded-Proto") != "https"
}

func hostname(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

func (a *Admin) isAdminHost(name string) bool {
	return slices.ContainsFunc(a.settings.AdminHosts, func(host string) bool { return hostname(host) == name })
}

// trustsHost defeats DNS rebinding, in which another site's own name is pointed
// at this machine. That site has no password, so a login defeats it too.
func (a *Admin) trustsHost(r *http.Request) bool {
	name := hostname(r.Host)
	if isLoopback(name) || net.ParseIP(name) != nil || a.isAdminHost(name) {
		return true
	}
	if isLoopback(a.settings.UIHost) {
		return false
	}
	own, _ := os.Hostname()
	return !a.visitorsMay("") || strings.EqualFold(strings.TrimSuffix(name, ".local"), own) || name == hostname(a.settings.UIHost)
}

func (a *Admin) trustsOrigin(r *http.Request) bool {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if origin == "" {
		// Another site may link to the editor, but not load the API as a script or image.
		return site != "cross-site" && site != "same-site" || r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	}
	if from, err := url.Parse(origin); err == nil && from.Host != "" && (strings.EqualFold(from.Host, r.Host) || site == "same-origin") {
		return true
	} else if err == nil && a.isAdminHost(hostname(from.Host)) && site == "" {
		return true // A proxy that rewrites Host, and a websocket or an old browser.
	}
	// Letting in every site is safe only if each still needs a token.
	cors := a.settings.AdminCORS
	return cors.Allows(origin) && (!cors.Allows("https://any.invalid") || a.login.Enabled() && !a.visitorsMay(""))
}
