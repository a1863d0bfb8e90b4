package routes

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// CORS holds the options of npm's cors package, which Node-RED's httpNodeCors,
// httpAdminCors and httpStaticCors settings use.
type CORS struct {
	// Origin lists the origins that are let in. "*" or none lets in all;
	// "true" names the caller's own back to it; /…/ is a regular expression.
	Origin               []string `json:"origin"`
	Methods              []string `json:"methods"`
	AllowedHeaders       []string `json:"allowedHeaders"`
	ExposedHeaders       []string `json:"exposedHeaders"`
	Credentials          bool     `json:"credentials"`
	MaxAge               string   `json:"maxAge"`
	OptionsSuccessStatus int      `json:"optionsSuccessStatus"`
}

// Allows reports whether pages from origin are let in. A nil CORS lets in none.
func (c *CORS) Allows(origin string) bool {
	return c != nil && (c.wildcard() || slices.ContainsFunc(c.Origin, func(allowed string) bool {
		if source, isPattern := strings.CutPrefix(allowed, "/"); isPattern {
			matched, _ := regexp.MatchString(strings.TrimSuffix(source, "/"), origin)
			return matched
		}
		return allowed == "true" || allowed == origin
	}))
}

func (c *CORS) wildcard() bool { return len(c.Origin) == 0 || slices.Contains(c.Origin, "*") }

// Apply adds the headers for a request, and reports whether it was a
// preflight, which it has then answered. A nil CORS does nothing.
func (c *CORS) Apply(w http.ResponseWriter, r *http.Request) bool {
	if c == nil {
		return false
	}
	set := func(name string, values ...string) {
		if value := strings.Join(values, ","); value != "" {
			w.Header().Set("Access-Control-"+name, value)
		}
	}
	if c.wildcard() {
		set("Allow-Origin", "*")
	} else if w.Header().Add("Vary", "Origin"); c.Allows(r.Header.Get("Origin")) {
		set("Allow-Origin", r.Header.Get("Origin"))
	}
	if c.Credentials {
		set("Allow-Credentials", "true")
	}
	set("Expose-Headers", c.ExposedHeaders...)
	if r.Method != http.MethodOptions {
		return false
	}
	set("Allow-Methods", cmp.Or(strings.Join(c.Methods, ","), "GET,HEAD,PUT,PATCH,POST,DELETE"))
	if set("Allow-Headers", c.AllowedHeaders...); c.AllowedHeaders == nil {
		set("Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.Header().Add("Vary", "Access-Control-Request-Headers")
	}
	set("Max-Age", c.MaxAge)
	w.WriteHeader(cmp.Or(c.OptionsSuccessStatus, http.StatusNoContent))
	return true
}
