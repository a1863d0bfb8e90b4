// Package freeport finds TCP ports of loopback for tests whose servers cannot choose their own.
package freeport

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Several returns n different ports that nothing listens on.
func Several(t testing.TB, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// Text returns one such port.
func Text(t testing.TB) string { return Several(t, 1)[0] }

// Number returns one such port as a number.
func Number(t testing.TB) int {
	port, _ := strconv.Atoi(Text(t))
	return port
}
