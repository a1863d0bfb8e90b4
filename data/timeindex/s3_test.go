//go:build integration

package timeindex_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"duckflow/data/s3cache"
	"duckflow/test/freeport"
)

// startS3 runs SeaweedFS, and returns its host and a function that uploads a file.
func startS3(t *testing.T) (host string, put func(path, url string)) {
	dir := t.TempDir()
	config := filepath.Join(dir, "s3.json")
	require.NoError(t, os.WriteFile(config, []byte(`{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin", "Read", "Write", "List"]}]}`), 0o600))
	args := []string{
		"server", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=8", "-volume.max=20",
		"-volume.minFreeSpace=0", "-s3", "-s3.config", config, "-s3.port.iceberg=0", "-filer.localSocket", dir + "/f", "-s3.localSocket", dir + "/s",
	}
	flags := []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"}
	for i, port := range freeport.Several(t, len(flags)) {
		host, args = "127.0.0.1:"+port, append(args, "-"+flags[i]+"="+port)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	process := exec.Command("weed", args...)
	process.Dir, process.Stdout, process.Stderr = dir, log, log
	require.NoError(t, process.Start())
	cache, err := s3cache.Open(t.TempDir(), 0)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		cache.Close()
		log.Close()
	})
	require.Eventually(t, func() bool {
		said, _ := os.ReadFile(log.Name())
		return strings.Contains(string(said), "Start Seaweed S3 API Server")
	}, 2*time.Minute, 50*time.Millisecond)
	store := s3cache.Store{Endpoint: "http://" + host, KeyID: "key", Secret: "secret"}
	return host, func(path, url string) {
		contents, err := os.ReadFile(path)
		require.NoError(t, err)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) { // Its volumes come later than its port.
			if err = cache.Put(t.Context(), store, url, io.NewSectionReader(strings.NewReader(string(contents)), 0, int64(len(contents))), false); err == nil {
				return
			}
			require.True(t, time.Now().Before(deadline), "%v", err)
		}
	}
}

func TestIntegrationS3(t *testing.T) {
	host, put := startS3(t)
	local := openMemory(t)
	var urls []string
	for hour, path := range local.saveHours(4, "%s") {
		urls = append(urls, fmt.Sprintf("s3://lake/m/site=a+b ü/date=2026-03-29/hour=%02d/0.parquet", hour))
		put(path, urls[hour])
	}
	// Its footer is longer than what is asked for at first.
	long := local.dir + "/long.parquet"
	local.rows("COPY (SELECT TIMESTAMP '2027-01-01' AS time, 9 AS v) TO '" + long + "' (KV_METADATA {padding: repeat('x', 50000)})")
	urls = append(urls, "s3://lake/m/long.parquet")
	put(long, urls[4])
	setUp := "SET gigapi_cache_directory = 'DIR'; SET gigapi_cache_size = '20kB';" +
		"CREATE SECRET (TYPE s3, KEY_ID 'key', SECRET 'secret', ENDPOINT '" + host + "', URL_STYLE 'path', USE_SSL false)"
	check := func(d db) {
		require.Equal(t, "2,a+b ü,6", d.rows("GIGAPI SELECT v, site, count(*) FROM m WHERE time >= '2026-03-29 02:00:00' AND time < '2026-03-29 03:00:00' GROUP BY ALL"))
		copies, err := filepath.Glob(d.dir + "/*/*")
		require.NoError(t, err)
		require.Len(t, copies, 1)
		require.Equal(t, "24", d.rows("GIGAPI SELECT count(*) FROM m WHERE time < '2026-12-01'"))
		d.fails("GIGAPI FROM m", "raise gigapi_cache_size")
	}

	d := openMemory(t)
	require.Equal(t, "5", d.rows(setUp+"; CALL gigapi_index('m', 's3://lake/m/')"))
	check(d)
	put(local.save("new.parquet", "SELECT TIMESTAMP '2026-03-29 02:00:00' AS time, 7 AS v"), urls[2])
	require.Equal(t, "7", d.rows("GIGAPI SELECT v FROM m WHERE time = '2026-03-29 02:00:00'"))
	put(local.dir+"/m/2.parquet", urls[2])
	d.fails("CREATE SECRET nearer (TYPE s3, KEY_ID 'key', SECRET 'wrong', ENDPOINT '"+host+"', URL_STYLE 'path', USE_SSL false, SCOPE 's3://lake/m');"+
		"GIGAPI FROM m WHERE time < '2026-12-01'", "SignatureDoesNotMatch")

	s := startRedis(t)
	for _, url := range urls {
		s.ZAdd(t.Context(), "giga:idx:ts:m", redis.Z{Member: url})
	}
	d = s.open(t, t.TempDir())
	d.rows(setUp)
	check(d)
}
