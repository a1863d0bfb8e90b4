package httprequest

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

// parseURL reads a URL as a browser does, and assumes a scheme that is missing.
func parseURL(address string, secure bool) (*url.URL, error) {
	if address = strings.TrimSpace(address); !schemePattern.MatchString(address) {
		if address = "://" + address; secure {
			address = "s" + address
		}
		address = "http" + address
	}
	return resolve(&url.URL{}, address)
}

// resolve returns the URL that reference stands for on the page at base.
func resolve(base *url.URL, reference string) (*url.URL, error) {
	u, err := base.Parse(escapeLoose(reference))
	if err != nil {
		// The URL itself may hold a password.
		return nil, fmt.Errorf("Invalid URL: %w", errors.Unwrap(err))
	}
	defaultPort, known := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if !known {
		return nil, errors.New("non-http transport requested")
	}
	if u.Host = strings.TrimSuffix(strings.ToLower(u.Host), defaultPort); u.Host == "" {
		return nil, errors.New("Invalid URL: it has no host")
	}
	if u.Path == "" {
		u.Path = "/"
	}
	return u, nil
}

// escapeLoose encodes what a URL may not hold, and leaves what is already encoded.
func escapeLoose(address string) string {
	var escaped strings.Builder
	escaped.Grow(len(address))
	inQuery := false
	for i := range len(address) {
		c := address[i]
		inQuery = inQuery || c == '?'
		switch {
		case c == '\t' || c == '\n' || c == '\r':
		case c <= ' ' || c >= 0x7f || c == '"' || c == '<' || c == '>',
			inQuery && c == '\'',
			!inQuery && strings.IndexByte("`{}|^\\", c) >= 0,
			c == '%' && (i+2 >= len(address) || strings.Trim(address[i+1:i+3], "0123456789abcdefABCDEF") != ""):
			fmt.Fprintf(&escaped, "%%%02X", c)
		default:
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// sameSite reports whether to may be given the credentials meant for from. They
// may go up from http to https, but never down.
func sameSite(from, to *url.URL) bool {
	return from.Host == to.Host && (from.Scheme == to.Scheme || to.Scheme == "https")
}
