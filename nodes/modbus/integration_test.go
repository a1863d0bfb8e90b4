//go:build integration

package modbus

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"duckflow/nodes/internal/peertest"
	"duckflow/test/freeport"
)

// checkPymodbus needs Debian's python3-pymodbus.
func checkPymodbus(t *testing.T, kind, port, client string) {
	peertest.Run(t, "/usr/bin/python3", "testdata/device.py", kind, port)
	probe := start(t, client)
	peertest.Until(t, "pymodbus", func() bool {
		probe.Send("get", `{payload:{address:7}}`)
		return slices.Contains(probe.Payloads("out"), "[7]")
	})
	probe.Deploy(`[]`)
	everyFunction(t, start(t, client))
}

func TestIntegrationNetwork(t *testing.T) {
	for kind, tcpType := range map[string]string{"tcp": "DEFAULT", "rtu-over-tcp": "TELNET", "udp": "UDP"} {
		t.Run(kind, func(t *testing.T) {
			port := freeport.Text(t)
			checkPymodbus(t, kind, port, overTCP(port)+`,"tcpType":"`+tcpType+`"`)
		})
	}
}

func TestIntegrationRTU(t *testing.T) {
	ours, theirs := filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs")
	peertest.Run(t, "socat", "pty,raw,echo=0,link="+ours, "pty,raw,echo=0,link="+theirs)
	peertest.Until(t, "socat", func() bool { _, err := os.Stat(theirs); return err == nil })
	checkPymodbus(t, "rtu", theirs, `"clienttype":"simpleser","serialType":"RTU-BUFFERD","serialBaudrate":"19200","serialConnectionDelay":"10","serialPort":"`+ours+`"`)
}
