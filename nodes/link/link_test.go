package link

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeepBacksOffUntilAConnectionLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var log bytes.Buffer
		var waits []time.Duration
		var phases []Phase
		ended := time.Now()
		Keep(ctx, slog.New(slog.NewTextHandler(&log, nil)), func(s State) { phases = append(phases, s.Phase) }, func(_ context.Context, up func()) error {
			switch waits = append(waits, time.Since(ended)); len(waits) {
			case 10:
				up()
			case 11:
				up()
				time.Sleep(steady)
			case 12:
				cancel()
			}
			ended = time.Now()
			return errors.New("refused")
		})
		for i, want := range map[int]time.Duration{1: firstDelay, 2: 2 * firstDelay, 9: lastDelay, 10: lastDelay, 11: firstDelay} {
			assert.InDelta(t, want*7/8, waits[i], float64(want/8), i)
		}
		assert.Equal(t, []Phase{Connecting, Connected, Disconnected, Connecting}, phases[len(phases)-4:])
		assert.Equal(t, 3, strings.Count(log.String(), "refused"))
	})
}

// turns admits a source only when the test takes its turn.
type turns chan func()

func (ts turns) Admit(_ context.Context, f func()) error { ts <- f; return nil }

func TestInboxGathersAndIsBounded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	loop, got := make(turns, 10), []int{}
	inbox := NewInbox(ctx, loop, func(i int) { got = append(got, i) })
	for i := range inboxItems {
		require.True(t, inbox.Offer(i, 1))
	}
	assert.False(t, inbox.Offer(-1, 1))
	put := make(chan error)
	go func() { put <- inbox.Put(inboxItems, inboxBytes) }()
	(<-loop)()
	assert.Len(t, got, inboxItems)
	assert.IsIncreasing(t, got)
	require.NoError(t, <-put)
	assert.False(t, inbox.Offer(-1, 1))
	go cancel()
	assert.ErrorIs(t, inbox.Put(-1, 1), context.Canceled)
}

func TestProxyExemptions(t *testing.T) {
	target := &url.URL{Scheme: "https", Host: "a.Example.test"}
	for pattern, want := range map[string]bool{
		"*": true, "a.example.test": true, ".example.test": true, "*.example.test:443": true,
		"": false, "example.test": false, "a.example.test:80": false,
	} {
		assert.Equal(t, want, exempts(pattern, target), pattern)
	}
}
