package database

import (
	"testing"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/stretchr/testify/require"
)

func TestCauseFindsTheErrorBehindAnInterruption(t *testing.T) {
	s := new(Pool).Session(Options{})
	defer s.Close()
	const query = "SELECT if(range < 9000, range, error('broken')) FROM range(10000)"
	require.ErrorContains(t, s.Cause(t.Context(), query, &Error{Type: duck.ErrorTypeInterrupt}), "broken")
	require.ErrorIs(t, s.Cause(t.Context(), query, ErrClosed), ErrClosed)
}
