package routes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func showParams(w http.ResponseWriter, _ *http.Request, match Match) {
	for _, param := range match.Params {
		if !param.Absent {
			fmt.Fprintf(w, "%s=%s ", param.Name, param.Value)
		}
	}
}

func ask(table *Table, method, path string, header ...string) *httptest.ResponseRecorder {
	answer, request := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	table.ServeHTTP(answer, request)
	return answer
}

func TestPatterns(t *testing.T) {
	const none = "404 page not found"
	for _, c := range [][3]string{
		{"/a", "/A/", ""}, {"a", "/a", ""}, {"/", "/", ""}, {"/a", "/a/b", none}, {"/a.b", "/axb", none},
		{"/u/:id", "/u/a%2Fb%20c", "id=a/b c"}, {"/u/:id", "/u/", none}, {"/u/:id?", "/u", ""},
		{`/u/:id(\d+)`, "/u/12", "id=12"}, {`/u/:id(\d+)`, "/u/x", none},
		{"/f/*", "/f/a/b", "0=a/b"}, {"/f/:path(*)", "/f/a/b", "path=a/b"}, {"/f/:dir*", "/f/a/b/c", "dir=a 0=/b/c"},
		{"/:from-:to", "/LAX-SFO", "from=LAX to=SFO"}, {"/:name.:ext", "/a.b.csv", "name=a.b ext=csv"},
		{"/ab?cd", "/acd", ""}, {"/ab(cd)?e", "/abcde", "0=cd"}, {"/(a|b)/:x", "/b/1", "x=1"},
	} {
		table := &Table{}
		_, err := table.Add("get", c[0], showParams)
		require.NoError(t, err)
		assert.Equal(t, c[2], strings.TrimSpace(ask(table, "GET", c[1]).Body.String()), c)
	}
	_, err := (&Table{}).Add("get", "/a(", showParams)
	assert.ErrorContains(t, err, "not a valid pattern")
}

func TestMethodsAndOrder(t *testing.T) {
	table := &Table{}
	remove, _ := table.Add("GET", "/:first", showParams)
	_, _ = table.Add("GET", "/:second", showParams)
	_, _ = table.Add("PUT", "/x", showParams)
	assert.Equal(t, "first=x ", ask(table, "HEAD", "/x").Body.String())
	assert.Equal(t, "GET,HEAD,PUT", ask(table, "OPTIONS", "/x").Header().Get("Allow"))
	assert.Equal(t, http.StatusNotFound, ask(table, "POST", "/x").Code)
	remove()
	assert.Equal(t, "second=x ", ask(table, "GET", "/x").Body.String())
}

func TestARequestWaitsForADeploy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, status := &Table{}, make(chan int)
		release := table.Hold()
		assert.Equal(t, http.StatusServiceUnavailable, ask(table, "GET", "/x").Code, "but not for ever")
		go func() { status <- ask(table, "GET", "/x").Code }()
		synctest.Wait()
		_, _ = table.Add("GET", "/x", showParams)
		release()
		assert.Equal(t, http.StatusOK, <-status)
	})
}

func TestCORS(t *testing.T) {
	table := &Table{CORS: &CORS{Origin: []string{"https://a.test", `/\.b\.test$/`}, Credentials: true}}
	_, _ = table.Add("GET", "/x", showParams)
	for origin, allowed := range map[string]bool{"https://a.test": true, "https://x.b.test": true, "https://c.test": false} {
		assert.Equal(t, allowed, ask(table, "GET", "/x", "Origin", origin).Header().Get("Access-Control-Allow-Origin") == origin, origin)
	}
	preflight := ask(table, "OPTIONS", "/x", "Origin", "https://a.test", "Access-Control-Request-Headers", "x-key")
	assert.Equal(t, http.StatusNoContent, preflight.Code)
	assert.Equal(t, "x-key", preflight.Header().Get("Access-Control-Allow-Headers"))
}
