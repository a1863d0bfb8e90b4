package trino_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/trino"
	"duckflow/runtime/node"
)

func ask(t *testing.T, options trino.Options) error {
	cluster, err := trino.New(options)
	require.NoError(t, err)
	defer cluster.Close()
	_, err = cluster.Stream(t.Context(), "SELECT 1", nil, nil)
	return err
}

func TestCredentialsGoOnlyToATrustedServer(t *testing.T) {
	given := make(chan string, 10)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given <- r.Header.Get("Authorization")
		http.Error(w, "who are you", http.StatusUnauthorized)
	}))
	defer server.Close()
	assert.ErrorContains(t, ask(t, trino.Options{URL: server.URL, Token: "jwt"}), "certificate")
	require.Empty(t, given)

	trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
	err := ask(t, trino.Options{URL: server.URL, User: "me", Password: "p@ss/word", TLS: trusting})
	assert.EqualError(t, err, fmt.Sprintf("Trino at %s answered 401 Unauthorized: who are you", server.URL))
	assert.Equal(t, "Basic bWU6cEBzcy93b3Jk", <-given)
	assert.Error(t, ask(t, trino.Options{URL: server.URL, Token: "jwt", TLS: trusting}))
	assert.Equal(t, "Bearer jwt", <-given)
}

func TestALostConnectionCanBeRetried(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(*net.TCPConn).Close()
	}))
	defer server.Close()
	var failure node.Retryable
	require.ErrorAs(t, ask(t, trino.Options{URL: server.URL}), &failure)
	assert.True(t, failure.Retryable())
	assert.ErrorContains(t, failure, "cannot be reached")
}
