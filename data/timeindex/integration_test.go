//go:build integration

package timeindex_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/timeindex"
	"duckflow/test/freeport"
)

// server is a real Redis.
type server struct {
	*redis.Client
	secret string
	stop   func()
}

func startRedis(t *testing.T) server {
	port := freeport.Text(t)
	process := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--requirepass", "it's", "--save", "", "--dir", t.TempDir())
	log, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	s := server{
		redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, Password: "it's"}),
		"CREATE SECRET gigapi (TYPE redis, HOST '127.0.0.1', PORT '" + port + "', PASSWORD 'it''s')",
		func() {
			_ = process.Process.Kill()
			_ = process.Wait()
		},
	}
	t.Cleanup(func() {
		s.Close()
		s.stop()
	})
	// Its own log says that the port is its own.
	for said, buffer := "", make([]byte, 4096); !strings.Contains(said, "Ready to accept"); {
		n, err := log.Read(buffer)
		require.NoError(t, err, said)
		said += string(buffer[:n])
	}
	return s
}

func (s server) open(t *testing.T, dir string) db {
	return open(t, database.Options{Startup: s.secret}, dir)
}

func TestIntegrationRedisPrunes(t *testing.T) {
	s := startRedis(t)
	d := s.open(t, t.TempDir())
	paths := d.saveHours(6, "%s")
	testPruning(t, d, paths)
	require.Equal(t, redis.Z{Member: paths[1], Score: float64(day.Add(time.Hour).UnixNano())}, s.ZRangeWithScores(t.Context(), "giga:idx:ts:m", 1, 1).Val()[0])
	require.Equal(t, "36", s.open(t, "").rows("GIGAPI SELECT count(*) FROM M"))

	require.NoError(t, s.Do(t.Context(), "ACL", "SETUSER", "guest", "on", ">pw", "~*", "+@all", "-@write").Err())
	guest := open(t, database.Options{Startup: strings.Replace(s.secret, "'it''s'", "'pw', USER 'guest'", 1)}, "")
	require.Equal(t, "36", guest.rows("GIGAPI SELECT count(*) FROM m"))
	d.fails("DROP SECRET gigapi; GIGAPI FROM m", "does not exist")
	s.Del(t.Context(), "giga:idx:ts:m")
	guest.fails("GIGAPI FROM m", "does not exist")
}

func TestIntegrationRedisAgrees(t *testing.T) {
	s := startRedis(t)
	fresh := func(t *testing.T) db {
		require.NoError(t, s.FlushAll(t.Context()).Err())
		return s.open(t, t.TempDir())
	}
	t.Run("ours", func(t *testing.T) {
		testAgreement(t, fresh, func(d db, _ []string) { d.rows("CALL gigapi_index('m', 'DIR/m')") })
	})
	t.Run("with others' files", func(t *testing.T) {
		testAgreement(t, fresh, func(d db, paths []string) {
			d.rows("CALL gigapi_index('m', 'DIR/m')")
			for i, path := range paths[3:] {
				s.ZRem(t.Context(), "giga:idx:max:m", path)
				s.ZAdd(t.Context(), "giga:idx:ts:m", redis.Z{Member: path, Score: float64(day.Add(time.Duration(i) * time.Hour).UnixNano())})
			}
		})
	})
}

func TestIntegrationAnIndexThatOthersWrote(t *testing.T) {
	s := startRedis(t)
	d := s.open(t, t.TempDir())
	for hour, path := range d.saveHours(3, "epoch_ns(%s)") {
		s.ZAdd(t.Context(), "giga:idx:ts:db.Weather", redis.Z{Member: path, Score: float64(day.Add(time.Duration(hour) * time.Hour).UnixNano())})
	}
	const straddled = "db.Weather WHERE time BETWEEN '2026-03-29 01:15:00' AND '2026-03-29 01:35:00'"
	require.Equal(t, "1 1", d.rows("GIGAPI SELECT v FROM "+straddled))
	require.Contains(t, d.rows("GIGAPI EXPLAIN ANALYZE FROM "+straddled), "Total Files Read: 1")
	d.save("m/0.parquet", "SELECT epoch_ns(TIMESTAMP '2026-03-29 01:20:00') AS time, 9 AS v")
	require.Equal(t, "1 1 9", d.rows("GIGAPI SELECT v FROM "+straddled+" ORDER BY v"))
	s.ZAdd(t.Context(), "giga:idx:ts:db.Weather", redis.Z{Member: d.dir + "/lost.parquet"})
	d.fails("GIGAPI FROM "+straddled, "lost.parquet, which cannot be read")
}

func TestIntegrationRuntimesShareATable(t *testing.T) {
	t.Run("waiting", func(t *testing.T) {
		s := startRedis(t)
		testWaiting(t, s.open(t, t.TempDir()), func() *database.Session { return s.open(t, "").Session })
	})
	t.Run("concurrency", func(t *testing.T) {
		s, dir := startRedis(t), t.TempDir()
		testConcurrency(t, s.open(t, dir), func() db { return s.open(t, dir) })
	})
}

func TestIntegrationRedisFails(t *testing.T) {
	s, d := startRedis(t), openMemory(t)
	w := d.writer(compacting)
	d.write(w, 0, 0, 2)
	d.rows(s.secret + "; CREATE TABLE plain (v INT)")
	d.write(w, 0, 2, 3)
	d.hasOnce(3)
	require.NoError(t, s.FlushAll(t.Context()).Err())
	d.write(w, 0, 3, 4)
	d.hasOnce(4)

	open(t, database.Options{Startup: strings.Replace(s.secret, "it''s", "wrong", 1)}, "").fails("GIGAPI FROM m", "WRONGPASS")
	s.stop()
	for _, table := range []string{"m", "plain"} {
		d.fails("GIGAPI FROM "+table, fmt.Sprint("Redis at ", s.Options().Addr))
	}
	require.Contains(t, d.rows("SELECT gigapi_dry_run('FROM m')"), "dummy/file1.parquet")
	var retryable interface{ Retryable() bool }
	require.ErrorAs(t, w.Write(t.Context(), d.Session, [][]timeindex.Row{reading(0, 9)})[0], &retryable)
	require.Len(t, d.files(), 4)
}
