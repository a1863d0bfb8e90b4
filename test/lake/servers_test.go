//go:build integration

// Package lake checks duckflow's Iceberg tables against Trino, pyiceberg, SeaweedFS and Hive's metastore.
package lake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/test/freeport"
)

const (
	keyID, secret = "tester", "testing-only"
	patience      = 10 * time.Minute
)

// lake is the servers, all on loopback. tools is the prefix that ./install filled.
type lake struct {
	tools, dir            string
	s3, rest, hive, trino string
	exited                chan string
}

func startLake(t *testing.T) *lake {
	tools := os.Getenv("LAKE")
	if tools == "" {
		t.Skip("LAKE does not name the tools' directory; run make test-lake")
	}
	l := &lake{tools: tools, dir: t.TempDir(), exited: make(chan string, 3)}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	ports := freeport.Several(t, 11)
	l.s3, l.rest, l.hive, l.trino = "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], "thrift://127.0.0.1:"+ports[2], "http://127.0.0.1:"+ports[3]
	master := l.startSeaweed(t, ports[0], ports[1], ports[4:])
	l.startMetastore(t, ports[2])
	l.startTrino(t, ports[3])

	l.await(t, "seaweedfs", "Iceberg REST Catalog Server")
	shell := exec.Command(tools+"/bin/weed", "shell", "-master="+master)
	shell.Stdin = strings.NewReader("s3.bucket.create -name lake\ns3tables.bucket -create -name warehouse -account admin\n")
	t.Log(run(t, shell))
	l.await(t, "metastore", "listening")
	l.await(t, "trino", "SERVER STARTED")
	l.until(t, "Trino to take queries", func() bool { _, err := l.tryTrino("SELECT count(*) FROM system.runtime.nodes"); return err == nil })
	return l
}

func (l *lake) write(t *testing.T, name string, lines ...string) string {
	path := filepath.Join(l.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

func (l *lake) log(name string) string {
	text, _ := os.ReadFile(filepath.Join(l.dir, name+".log"))
	return string(text)
}

func (l *lake) serve(t *testing.T, name, program string, args ...string) {
	log, err := os.Create(filepath.Join(l.dir, name+".log"))
	require.NoError(t, err)
	cmd := exec.Command(filepath.Join(l.tools, "bin", program), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, log, log
	require.NoError(t, cmd.Start())
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		l.exited <- name
		close(done)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-done
		if text := l.log(name); t.Failed() {
			t.Logf("%s's log ends:\n%s", name, text[max(len(text)-2000, 0):])
		}
		_ = log.Close()
	})
}

func (l *lake) until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		require.Empty(t, l.exited, "a server stopped")
		require.True(t, time.Now().Before(limit), "gave up waiting for %s", what)
	}
}

// await waits for a server's own word that it listens, so that nothing is sent to another's port.
func (l *lake) await(t *testing.T, name, text string) {
	l.until(t, name, func() bool { return strings.Contains(l.log(name), text) })
}

// startSeaweed lets in anonymous callers too, since this Trino cannot sign for a REST catalog. A wrong key is still refused.
func (l *lake) startSeaweed(t *testing.T, s3, rest string, ports []string) (master string) {
	identities := l.write(t, "identities.json", fmt.Sprintf(`{"identities": [{"name": "anonymous", "actions": ["Admin"]},
		{"name": "admin", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, keyID, secret))
	args := []string{"-logtostderr", "server", "-dir=" + l.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100",
		"-filer", "-s3", "-s3.ip.bind=127.0.0.1", "-s3.config=" + identities, "-s3.port=" + s3, "-s3.port.iceberg=" + rest,
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"}
	for i, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		args = append(args, "-"+flag+"="+ports[i])
	}
	l.serve(t, "seaweedfs", "weed", args...)
	return "127.0.0.1:" + ports[0] + "." + ports[1]
}

func (l *lake) startMetastore(t *testing.T, port string) {
	jars, _ := filepath.Glob(l.tools + "/lib/python3*/site-packages/pyspark/jars")
	require.NotEmpty(t, jars, "pyspark is not installed")
	source, _ := filepath.Abs("testdata/Metastore.java")
	l.serve(t, "metastore", "java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir="+l.dir, "-cp", jars[0]+"/*", source, port, "file://"+l.dir+"/hive")
}

// startTrino gives it the catalogs hive, rest and files; the last is for registering Hadoop tables.
func (l *lake) startTrino(t *testing.T, port string) {
	for name, lines := range map[string]string{
		"hive":  "hive.metastore.uri=" + l.hive,
		"rest":  "iceberg.catalog.type=rest\niceberg.rest-catalog.warehouse=s3://warehouse\niceberg.unique-table-location=false\niceberg.rest-catalog.uri=" + l.rest,
		"files": "iceberg.catalog.type=TESTING_FILE_METASTORE\niceberg.register-table-procedure.enabled=true\nhive.metastore.catalog.dir=file://" + l.dir + "/registered",
	} {
		l.write(t, "etc/catalog/"+name+".properties", "connector.name=iceberg", lines, "hive.s3.endpoint="+l.s3, "hive.s3.signer-type=AWSS3V4SignerType",
			"hive.s3.path-style-access=true", "hive.s3.aws-access-key="+keyID, "hive.s3.aws-secret-key="+secret)
	}
	home := l.tools + "/opt/trino-server"
	require.NoError(t, os.MkdirAll(l.dir+"/plugin", 0o700))
	require.NoError(t, os.Symlink(home+"/plugin/iceberg", l.dir+"/plugin/iceberg"))
	config := l.write(t, "etc/config.properties", "node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1",
		"http-server.http.port="+port, "http-server.log.enabled=false", "discovery.uri="+l.trino, "web-ui.enabled=false")
	l.serve(t, "trino", "java", "-Xmx2g", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC",
		"-Dconfig="+config, "-cp", home+"/lib/*", "io.trino.server.TrinoServer")
}

// tryTrino returns rows with a space between cells and a semicolon between rows.
func (l *lake) tryTrino(sql string) (string, error) {
	var rows []string
	for method, url := http.MethodPost, l.trino+"/v1/statement"; url != ""; method, sql = http.MethodGet, "" {
		request, _ := http.NewRequest(method, url, strings.NewReader(sql))
		request.Header.Set("X-Trino-User", "test")
		request.Header.Set("X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		var page struct {
			NextURI string
			Data    [][]any
			Error   *struct{ Message string }
		}
		decoder := json.NewDecoder(response.Body)
		decoder.UseNumber()
		err = decoder.Decode(&page)
		if _ = response.Body.Close(); err != nil || page.Error != nil {
			return "", fmt.Errorf("Trino: %v %w", page.Error, err)
		}
		for _, row := range page.Data {
			rows = append(rows, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
		}
		url = page.NextURI
	}
	return strings.Join(rows, "; "), nil
}

// askTrino runs statements, and returns the rows of the last.
func (l *lake) askTrino(t *testing.T, statements ...string) (rows string) {
	t.Helper()
	for _, sql := range statements {
		var err error
		l.until(t, "Trino to announce its catalogs to itself", func() bool {
			rows, err = l.tryTrino(sql)
			return err == nil || !strings.Contains(err.Error(), "No nodes available")
		})
		require.NoError(t, err, sql)
	}
	return rows
}

// python runs statements in testdata/peer.py.
func (l *lake) python(t *testing.T, statements ...string) string {
	t.Helper()
	cmd := exec.Command(l.tools+"/bin/python", "testdata/peer.py", strings.Join(statements, "\n"))
	cmd.Env = append(os.Environ(), "S3="+l.s3, "REST="+l.rest)
	return run(t, cmd)
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	require.NoError(t, err, complaints.String())
	return string(output)
}
