//go:build faults && linux

package faults

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// loggingFlow has timers, scripts, context, files, sockets and a database, any of which a deploy could leak.
func loggingFlow(version, peerPort int) flow {
	return withDatabase(ping(),
		chain(fmt.Sprint("new", version), once(), function(`context.set("n", 1); setInterval(() => {}, 1000); node.status({text: "up"})`)),
		chain("log", every(0.005), function(`const n = (flow.get("n") ?? 0) + 1; flow.set("n", n); return {payload: {batch: n, i: 0, note: "x" + n}}`),
			insertReadings().with("create", true), jsonata("payload.note"), fields{"type": "debug", "active": true},
		),
		chain("file", every(0.5), fields{"type": "file", "filename": "lines.txt", "filenameType": "str", "overwriteFile": "false"}),
		chain("wait", every(0.1), fields{"type": "delay", "pauseType": "delay", "timeout": 0.05, "timeoutUnits": "milliseconds"},
			query("all", "SELECT 1"), transform(`msg.procQuery = "FROM range(10)"; msg.proc = (row) => null`)),
		chain("tcp", fields{"type": "tcp in", "server": "client", "host": "127.0.0.1", "port": peerPort}),
	)
}

// silentPeer keeps each connection until the other side closes it.
func silentPeer(t *testing.T) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

type footprint struct{ goroutines, handles, heap, resident, log, queued int }

// footprint takes the least of some readings, which leaves out garbage and work in progress.
func (d *device) footprint() footprint {
	var readings [4][]int
	for range 30 {
		for i, name := range []string{"go_goroutines", "process_open_fds", "go_memstats_heap_alloc_bytes", "process_resident_memory_bytes"} {
			readings[i] = append(readings[i], d.metric(name))
		}
		time.Sleep(50 * time.Millisecond)
	}
	// A busy machine makes the flow fall behind, which it is right to say.
	log := regexp.MustCompile(`.*a beat was skipped.*\n`).ReplaceAllString(d.log(), "")
	return footprint{slices.Min(readings[0]), slices.Min(readings[1]), slices.Min(readings[2]), slices.Min(readings[3]), len(log), d.metric("duckflow_node_queue_depth")}
}

func checkFlat(t *testing.T, during string, before, after footprint, logRoom int) {
	t.Logf("%s: from %+v to %+v", during, before, after)
	assert.LessOrEqual(t, after.goroutines, before.goroutines+3, during)
	assert.LessOrEqual(t, after.handles, before.handles+3, during)
	assert.LessOrEqual(t, after.heap, before.heap+4<<20+after.queued*4096, during) // A busy machine leaves a backlog.
	assert.LessOrEqual(t, after.resident, before.resident+64<<20, during)
	assert.LessOrEqual(t, after.log, before.log+logRoom, during)
}

func TestEndurance(t *testing.T) {
	t.Parallel()
	port := silentPeer(t)
	d := newDevice(t, t.TempDir(), loggingFlow(0, port))
	d.env = []string{"GOGC=25"} // The heap then follows what is live.
	d.start()
	deploy := func(times int) {
		for version := range times {
			d.must(d.deploy(loggingFlow(version, port), []string{"full", "flows", "nodes"}[version%3]))
			d.must(d.post("/ping", fields{}))
		}
	}
	deploy(10)
	warm, deploys := d.footprint(), size(60, 1000)
	deploy(deploys)
	deployed := d.footprint()
	checkFlat(t, fmt.Sprint(deploys, " deploys"), warm, deployed, 300*deploys)

	steady, stored := size(5*time.Second, 15*time.Minute), d.number("SELECT count(*) FROM readings")
	time.Sleep(steady)
	checkFlat(t, fmt.Sprint(steady, " of logging"), deployed, d.footprint(), 0)
	stored = d.number("SELECT count(*) FROM readings") - stored
	t.Logf("%d rows were logged", stored)
	assert.Positive(t, stored)
	assert.Less(t, len(d.glob("context/*/*")), 10, "deleted nodes leave their context behind")
	assert.NotContains(t, d.log(), "level=ERROR")
}
