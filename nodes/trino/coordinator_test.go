package trino_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// coordinator speaks Trino's protocol. A query that holds "pages N" has N pages
// of 1,000 rows, counted in a column n; "then fail" and "then hang" say what follows.
type coordinator struct {
	*httptest.Server
	mu        sync.Mutex
	queries   []string
	headers   http.Header
	served    int
	cancelled bool
}

const pageRows = 1000

func newCoordinator(t *testing.T) *coordinator {
	c, routes := &coordinator{}, http.NewServeMux()
	routes.HandleFunc("POST /v1/statement", func(w http.ResponseWriter, r *http.Request) {
		sql, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queries, c.headers = append(c.queries, string(sql)), r.Header
		fmt.Fprintf(w, `{"id":"q","nextUri":"%s/v1/statement/%d/0"}`, c.URL, len(c.queries)-1)
	})
	routes.HandleFunc("GET /v1/statement/{query}/{page}", c.page)
	routes.HandleFunc("DELETE /", func(w http.ResponseWriter, _ *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cancelled = true
		w.WriteHeader(http.StatusNoContent)
	})
	c.Server = httptest.NewServer(routes)
	t.Cleanup(c.Close)
	return c
}

func (c *coordinator) page(w http.ResponseWriter, r *http.Request) {
	query, _ := strconv.Atoi(r.PathValue("query"))
	page, _ := strconv.Atoi(r.PathValue("page"))
	c.mu.Lock()
	sql := c.queries[query]
	c.served++
	c.mu.Unlock()
	var pages int
	_, count, _ := strings.Cut(sql, "pages ")
	_, _ = fmt.Sscan(count, &pages)
	answer := map[string]any{"id": "q", "columns": json.RawMessage(`[{"name":"n","type":"bigint","typeSignature":{"rawType":"bigint","arguments":[]}}]`)}
	switch {
	case page < pages:
		rows := make([][]int, pageRows)
		for i := range rows {
			rows[i] = []int{page*pageRows + i}
		}
		answer["data"], answer["nextUri"] = rows, fmt.Sprintf("%s/v1/statement/%d/%d", c.URL, query, page+1)
	case strings.Contains(sql, "then fail"):
		answer["error"] = map[string]any{"errorName": "DIVISION_BY_ZERO", "message": "Division by zero"}
	case strings.Contains(sql, "then hang"):
		<-r.Context().Done()
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// locked reads what the coordinator has seen.
func locked[T any](c *coordinator, field *T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return *field
}
