//go:build !linux

package client

import "net"

func wakeAt(net.Conn, int) {}
