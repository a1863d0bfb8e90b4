//go:build integration

package lake

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/test/freeport"
)

// scaleOut runs examples/scale-out on two workers, one of which is killed, and then the example's Druid spec.
func (l *lake) scaleOut(t *testing.T) {
	ports := freeport.Several(t, 3)
	me, err := user.Current()
	require.NoError(t, err)
	config := l.write(t, "mosquitto.conf", "user "+me.Username, "allow_anonymous true", "max_queued_messages 0", "log_type subscribe", "log_type information", "listener "+ports[0]+" 127.0.0.1", "")
	l.background(t, "mosquitto", l.dir, "/usr/sbin/mosquitto", "-c", config)
	l.await(t, "mosquitto", "running")
	for name, setting := range map[string]string{
		"MQTT_URL": "mqtt://127.0.0.1:" + ports[0], "LAKE_CATALOG_URI": l.rest, "LAKE_WAREHOUSE": "s3://warehouse",
		"LAKE_PROPERTIES": "prefix=warehouse\nrest.sigv4-enabled=true\nrest.signing-name=s3", "S3_ENDPOINT": l.s3, "S3_KEY": keyID, "S3_SECRET": secret,
		"TRINO_URL": l.trino, "TRINO_CATALOG": "rest", "XDG_CACHE_HOME": t.TempDir(),
	} {
		t.Setenv(name, setting)
	}
	binary, _ := filepath.Abs("../../bin/duckflow")
	example, _ := filepath.Abs("../../examples/scale-out")
	dirs := []string{"", t.TempDir(), t.TempDir()}
	worker := func(n int) *exec.Cmd {
		name := fmt.Sprint("worker", n)
		t.Setenv("WORKER", name)
		cmd := l.background(t, name, dirs[n], binary, "run", "--port", ports[n], example+"/flow.json")
		l.await(t, name, "127.0.0.1:"+ports[n])
		l.await(t, "mosquitto", name+" 1 $share/")
		return cmd
	}
	const readings = 3000
	publish := func(device string) *exec.Cmd {
		var lines strings.Builder
		for i := range readings {
			fmt.Fprintf(&lines, `{"time": %d, "temperature": %d.5}`+"\n", 1767225600000+i*60_000, i)
		}
		cmd := exec.Command("mosquitto_pub", "-h", "127.0.0.1", "-p", ports[0], "-q", "1", "-t", "sensors/"+device, "-l")
		cmd.Stdin = strings.NewReader(lines.String())
		require.NoError(t, cmd.Start())
		return cmd
	}
	arrive := func(device string) {
		l.until(t, "the readings of "+device, func() bool {
			count, _ := l.tryTrino("SELECT count(DISTINCT time) FROM rest.plant.readings WHERE device = '" + device + "'")
			return count == fmt.Sprint(readings)
		})
	}

	first := worker(1)
	worker(2)
	require.NoError(t, publish("boiler").Wait())
	arrive("boiler")
	response, err := http.Get("http://127.0.0.1:" + ports[2] + "/summary/boiler")
	require.NoError(t, err)
	defer response.Body.Close()
	summary, _ := io.ReadAll(response.Body)
	assert.JSONEq(t, `[{"readings": 3000, "highest": 2999.5, "workers": 2}]`, string(summary))

	spec, err := os.ReadFile(example + "/druid-spec.json")
	require.NoError(t, err)
	path := l.write(t, "spec.json", strings.NewReplacer("http://127.0.0.1:8181", l.rest, "http://127.0.0.1:8333", l.s3).Replace(string(spec)))
	run(t, exec.Command(binary, "ingest", path, "--db", l.dir+"/druid.duckdb"))
	assert.Equal(t, "hours,readings,highest\n50,3000,2999.5\n", run(t, exec.Command(binary, "sql", "--db", l.dir+"/druid.duckdb", "--format", "csv",
		"SELECT count(*) AS hours, sum(readings) AS readings, max(highest) AS highest FROM hourly")))

	publishing := publish("pump")
	require.NoError(t, first.Process.Kill())
	_ = first.Wait()
	require.NoError(t, publishing.Wait())
	worker(1)
	arrive("pump")
}

// background starts a program that a test may end early, with its output in the log of that name.
func (l *lake) background(t *testing.T, name, dir, program string, args ...string) *exec.Cmd {
	log, err := os.Create(filepath.Join(l.dir, name+".log"))
	require.NoError(t, err)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if _, _ = cmd.Wait(), log.Close(); t.Failed() {
			t.Logf("%s's log:\n%s", name, l.log(name))
		}
	})
	return cmd
}
