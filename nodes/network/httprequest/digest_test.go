package httprequest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The examples of RFC 7616, section 3.9.1.
func TestDigestExamples(t *testing.T) {
	for algorithm, want := range map[string]string{
		"MD5":     "8ca523f5e9506fed4657c9700eebdbec",
		"SHA-256": "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1",
	} {
		asked := map[string]string{"realm": "http-auth@example.org", "qop": "auth, auth-int", "algorithm": algorithm, "nonce": "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"}
		got := login{"Mufasa", "Circle of Life"}.meet(asked, "GET", "/dir/index.html", "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
		assert.Contains(t, got, `response="`+want+`"`)
	}
}

func TestDigestIsAnsweredOnceAndOnlyToTheFirstSite(t *testing.T) {
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/move" || r.URL.Path == "/open" && r.Header.Get("Authorization") != "" {
			answer(w, r)
			return
		}
		w.Header()["Www-Authenticate"] = []string{`Basic realm="b"`, `Digest realm="a, \"b\"", nonce="n", opaque="o"`}
		w.WriteHeader(http.StatusUnauthorized)
	}
	url, r := serve(t, guarded), start(t, `"authType":"digest","credentials":{"user":"u","password":"p"},`)
	got := r.echo(url+"/move?code=307&to=/open", `method:"PUT",payload:"x"`)
	assert.Equal(t, "x", got.Body)
	assert.True(t, strings.HasPrefix(got.Header.Get("Authorization"), `Digest username="u", realm="a, \"b\"", nonce="n", uri="/open"`), got.Header)
	assert.Contains(t, r.ask(url+"/shut", ""), `"statusCode":401`)
	assert.Contains(t, r.ask(url+"/move?code=302&to="+serve(t, guarded)+"/open", ""), `"statusCode":401`)
}
