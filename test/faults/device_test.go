//go:build faults && linux

package faults

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience bounds each wait for something that should happen soon.
const patience = time.Minute

// memoryCap is what each process is told it has, and must stay within.
const memoryCap = 512 << 20

// size picks the short or, with FAULTS=full, the full form of a trial.
func size[T any](short, full T) T {
	if os.Getenv("FAULTS") == "full" {
		return full
	}
	return short
}

func seeded(t *testing.T) *rand.Rand {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	require.NoError(t, err)
	return rand.New(rand.NewPCG(seed, 0))
}

func binary(t *testing.T) string {
	path, err := filepath.Abs(cmp.Or(os.Getenv("DUCKFLOW"), "../../bin/duckflow"))
	require.NoError(t, err)
	return path
}

// device is a user directory, and the process that serves it.
type device struct {
	t        *testing.T
	dir, url string
	env      []string
	logFile  string
	process  *exec.Cmd
	exited   chan struct{}
	client   *http.Client
}

func newDevice(t *testing.T, dir string, f flow) *device {
	d := &device{t: t, dir: dir, logFile: filepath.Join(t.TempDir(), "log")}
	d.write("flows.json", f.text())
	d.write("settings.js", `module.exports = {contextStorage: {default: {module: "localfilesystem", config: {flushInterval: 0.01}}}}`)
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			log := d.log()
			t.Log("the end of the log:\n" + log[max(0, len(log)-3000):])
		}
	})
	return d
}

func serve(t *testing.T, f flow) *device {
	d := newDevice(t, t.TempDir(), f)
	d.start()
	return d
}

func (d *device) path(name string) string { return filepath.Join(d.dir, name) }

func (d *device) write(name, text string) {
	require.NoError(d.t, os.WriteFile(d.path(name), []byte(text), 0o644))
}

func (d *device) read(name string) string {
	text, err := os.ReadFile(d.path(name))
	require.NoError(d.t, err)
	return string(text)
}

func (d *device) glob(pattern string) []string {
	paths, err := filepath.Glob(d.path(pattern))
	require.NoError(d.t, err)
	return paths
}

// log is what the latest process has printed.
func (d *device) log() string {
	text, _ := os.ReadFile(d.logFile)
	return string(text)
}

func (d *device) launch(args ...string) {
	log, err := os.Create(d.logFile)
	require.NoError(d.t, err)
	defer log.Close()
	process := exec.Command(binary(d.t), append([]string{"serve", "--userDir", d.dir, "--host", "127.0.0.1", "--port", "0", "-D", "socketHost=127.0.0.1"}, args...)...)
	process.Dir, process.Stdout, process.Stderr = d.dir, log, log
	process.Env = append([]string{"HOME=" + d.dir, fmt.Sprint("DUCKFLOW_MEMORY=", memoryCap), "AWS_EC2_METADATA_DISABLED=true"}, d.env...)
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // in case the tests time out
	require.NoError(d.t, process.Start())
	exited := make(chan struct{})
	d.process, d.exited, d.client = process, exited, &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	go func() {
		_ = process.Wait()
		close(exited)
	}()
}

var listening = regexp.MustCompile(`running at (http://127\.0\.0\.1:\d+)`)

func (d *device) start(args ...string) {
	d.t.Helper()
	d.launch(args...)
	d.until("it listens", func() bool { return listening.MatchString(d.log()) })
	d.url = listening.FindStringSubmatch(d.log())[1]
}

func (d *device) alive() bool {
	select {
	case <-d.exited:
		return false
	default:
		return d.process != nil
	}
}

// until waits for something that needs the process to stay alive.
func (d *device) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		require.True(d.t, d.alive(), "the process ended before %s", what)
		require.True(d.t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func (d *device) kill() {
	if d.alive() {
		_ = d.process.Process.Kill()
		<-d.exited
	}
}

func (d *device) exitCode() int {
	d.t.Helper()
	select {
	case <-d.exited:
	case <-time.After(patience):
		require.FailNow(d.t, "the process did not end")
	}
	return d.process.ProcessState.ExitCode()
}

func (d *device) terminate() int {
	require.NoError(d.t, d.process.Process.Signal(syscall.SIGTERM))
	return d.exitCode()
}

// reply has a status of 0 if there was none.
type reply struct {
	status int
	body   string
}

func (r reply) ok() bool { return r.status/100 == 2 }

// request sends a string as it is, and anything else as JSON. Any goroutine may call it.
func (d *device) request(method, path string, body any, header ...string) reply {
	text, isText := body.(string)
	if !isText && body != nil {
		text = asJSON(body)
	}
	request, _ := http.NewRequest(method, d.url+path, strings.NewReader(text))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := d.client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, string(answer)}
}

func (d *device) get(path string) reply { return d.request(http.MethodGet, path, nil) }

func (d *device) post(path string, body any) reply { return d.request(http.MethodPost, path, body) }

func (d *device) deploy(f flow, mode string) reply {
	return d.request(http.MethodPost, "/flows", f.text(), "Node-RED-Deployment-Type", mode)
}

func (d *device) must(r reply) string {
	d.t.Helper()
	require.True(d.t, r.ok(), "%d %s", r.status, r.body)
	return r.body
}

// sql needs a flow made by [withDatabase].
func (d *device) sql(text string) reply { return d.post("/sql", fields{"sql": text}) }

// number is the one value of a query.
func (d *device) number(query string) int {
	d.t.Helper()
	var rows []struct{ N int }
	require.NoError(d.t, json.Unmarshal([]byte(d.must(d.sql("SELECT ("+query+")::BIGINT AS n"))), &rows))
	return rows[0].N
}

// metric sums the samples of a metric that have all the given texts among their labels.
func (d *device) metric(name string, labels ...string) (sum int) {
	d.t.Helper()
	found := false
samples:
	for line := range strings.Lines(d.must(d.get("/metrics"))) {
		for _, label := range labels {
			if !strings.Contains(line, label) {
				continue samples
			}
		}
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			require.NoError(d.t, err)
			sum, found = sum+int(value), true
		}
	}
	require.True(d.t, found, "there is no %s %v", name, labels)
	return sum
}

func (d *device) nodeMetric(name, id string) int {
	d.t.Helper()
	return d.metric("duckflow_node_"+name, `id="`+id+`"`)
}

// memory reads VmRSS or VmHWM, in bytes.
func (d *device) memory(field string) (bytesUsed int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.process.Process.Pid))
	require.NoError(d.t, err)
	_, rest, _ := bytes.Cut(status, []byte(field+":"))
	_, err = fmt.Sscan(string(rest), &bytesUsed)
	require.NoError(d.t, err, "the process has ended")
	return bytesUsed << 10
}

func (d *device) checkPeakMemory() {
	d.t.Helper()
	peak := d.memory("VmHWM")
	d.t.Logf("peak memory: %d MiB", peak>>20)
	assert.Less(d.t, peak, memoryCap)
}
