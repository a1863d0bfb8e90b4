package link

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"duckflow/runtime/node"
)

// ProxyFunc chooses the proxy for a request, as http.Transport.Proxy does.
type ProxyFunc func(*http.Request) (*url.URL, error)

// ProxyType is the http proxy node.
func ProxyType() node.Type {
	return node.Type{Name: "http proxy", Config: true, Network: true, New: newProxy, Credentials: []node.Credential{
		{Name: "username"}, {Name: "password", Password: true},
	}}
}

// Proxy returns the choice that the http proxy node with the given id makes or,
// for an empty id, the one that the process's environment makes.
func Proxy(h node.Host, id string) (ProxyFunc, error) {
	if id != "" {
		return node.ConfigNode[ProxyFunc](h, id)
	}
	variable := func(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))) }
	choose := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(variable("http_proxy"), variable("all_proxy")),
		HTTPSProxy: cmp.Or(variable("https_proxy"), variable("all_proxy")),
		NoProxy:    variable("no_proxy"),
	}).ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return choose(r.URL) }, nil
}

func newProxy(h node.Host) (node.Node, error) {
	var saved struct {
		URL     string   `json:"url"`
		NoProxy []string `json:"noproxy"`
	}
	var login struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}
	if err := errors.Join(h.Decode(&saved), h.Credentials(&login)); err != nil {
		return nil, err
	}
	proxy, err := url.Parse(strings.TrimSpace(saved.URL))
	if err != nil || proxy.Host == "" {
		return nil, errors.New("the proxy's URL must look like http://host:port")
	}
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, fmt.Errorf("a proxy cannot be reached over %q", proxy.Scheme)
	}
	if login.Username != "" || login.Password != "" {
		proxy.User = url.UserPassword(login.Username, login.Password)
	}
	return ProxyFunc(func(r *http.Request) (*url.URL, error) {
		if slices.ContainsFunc(saved.NoProxy, func(pattern string) bool { return exempts(pattern, r.URL) }) {
			return nil, nil
		}
		return proxy, nil
	}), nil
}

// exempts matches host, host:port, .domain, *.domain and *.
func exempts(pattern string, target *url.URL) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	suffix, wild := strings.CutPrefix(pattern, "*")
	wild = wild || strings.HasPrefix(pattern, ".")
	host, port := strings.ToLower(target.Hostname()), target.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[target.Scheme]
	}
	return slices.ContainsFunc([]string{host, host + ":" + port}, func(name string) bool {
		return name == pattern || wild && strings.HasSuffix(name, suffix)
	})
}
