package client

import (
	"net"
	"syscall"
)

// wakeAt sets how many bytes must arrive before the kernel wakes the poller,
// which it would otherwise do for each segment even though nothing is reading.
func wakeAt(socket net.Conn, bytes int) {
	if tcp, ok := socket.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
		}
	}
}
