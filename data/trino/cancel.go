package trino

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// abortTime is how long the cluster has to acknowledge that a query is cancelled.
const abortTime = 3 * time.Second

// poll is a query's latest request for rows. The client tells the cluster of a
// cancellation only if it comes while it is waiting for them, so we do that.
type poll struct{ atomic.Pointer[http.Request] }

type pollKey struct{}

func withPoll(ctx context.Context) (context.Context, *poll) {
	p := &poll{}
	return context.WithValue(ctx, pollKey{}, p), p
}

// tracking notes each request in the poll of its context.
type tracking struct{ http.RoundTripper }

func (t tracking) RoundTrip(request *http.Request) (*http.Response, error) {
	if p, ok := request.Context().Value(pollKey{}).(*poll); ok && request.Method == http.MethodGet && strings.HasPrefix(request.URL.Path, "/v1/statement/") {
		p.Store(request)
	}
	return t.RoundTripper.RoundTrip(request)
}

// abort ends the query. One that was never polled has not started.
func (p *poll) abort(transport http.RoundTripper) {
	latest := p.Load()
	if latest == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), abortTime)
	defer cancel()
	request := latest.Clone(ctx)
	request.Method = http.MethodDelete
	if response, err := transport.RoundTrip(request); err == nil {
		response.Body.Close()
	}
}
