package timeindex_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/timeindex"
)

var compacting = timeindex.Policy{Compact: true}

func TestCompactionAndRetention(t *testing.T) {
	d := openMemory(t)
	w := d.writer(timeindex.Policy{Compact: true, Retention: 3 * time.Hour})
	d.write(w, 10, 0, 3)
	d.write(w, 70, 3, 19)
	require.Regexp(t, `/m/date=2026-03-29/hour=00/[0-9a-f-]{36}\.1\.parquet$`, d.files()[0])
	require.True(t, w.Due())
	require.NoError(t, w.Compact(t.Context(), d.Session))
	require.Len(t, d.files(), 4)
	d.write(w, 80, 19, 20)
	foreign := d.save("m/kept.parquet", "SELECT TIMESTAMP '2001-01-01' AS time, -1 AS v")

	for range 2 { // The first finds that the hours were written to lately.
		require.NoError(t, w.Tidy(t.Context(), d.Session, day.Add(3*time.Hour)))
	}
	require.Len(t, d.files(), 2)
	d.hasOnce(21)
	require.NoError(t, w.Tidy(t.Context(), d.Session, day.Add(4*time.Hour+15*time.Minute)))
	d.hasOnce(18)
	require.NoError(t, w.Tidy(t.Context(), d.Session, day.Add(5*time.Hour)))
	d.hasOnce(1)
	require.FileExists(t, foreign)
	require.NoDirExists(t, d.dir+"/m/date=2026-03-29")
}

// pause starts a query of m that stops after its first page. finish lets it end, and counts its rows.
func pause(t *testing.T, session *database.Session) (finish func() int) {
	started, resume, done, rows := make(chan struct{}), make(chan struct{}), make(chan error, 1), 0
	go func() {
		_, err := session.Stream(t.Context(), "GIGAPI FROM m", nil, func(page *database.Page) error {
			if rows == 0 {
				close(started)
				<-resume
			}
			rows += page.Rows
			return nil
		})
		done <- errors.Join(err, session.Close())
	}()
	select {
	case <-started:
	case err := <-done:
		require.Fail(t, "the query ended at once", "%v", err)
	}
	return func() int {
		close(resume)
		require.NoError(t, <-done)
		return rows
	}
}

func TestFilesWaitForTheirReaders(t *testing.T) {
	d := openMemory(t)
	testWaiting(t, d, d.Guest)
}

func testWaiting(t *testing.T, d db, reader func() *database.Session) {
	w := d.writer(compacting)
	d.write(w, 0, 0, 16)
	first := pause(t, reader())
	require.NoError(t, w.Compact(t.Context(), d.Session))
	require.Len(t, d.files(), 17)
	d.hasOnce(16)
	second := pause(t, reader())
	require.Equal(t, 16, first())
	require.NoError(t, w.Tidy(t.Context(), d.Session, day))
	require.Len(t, d.files(), 1, "a reader that came later holds nothing back")
	require.Equal(t, 16, second())
}

// A crash leaves the files of some moment, and the index of that moment or an earlier one, or none.
func TestEveryStateThatACrashCanLeave(t *testing.T) {
	dir := t.TempDir()
	file := database.Options{Path: filepath.Join(dir, "db.duckdb")}
	d := open(t, file, dir)
	w := d.writer(compacting)
	var indexes [][]byte
	keepIndex := func() {
		d.rows("CHECKPOINT")
		index, err := os.ReadFile(file.Path)
		require.NoError(t, err)
		indexes = append(indexes, index)
	}
	d.write(w, 0, 0, 15)
	keepIndex()
	d.write(w, 0, 15, 16)
	firsts := d.files()
	finish := pause(t, d.Guest()) // so that nothing is deleted
	require.NoError(t, w.Compact(t.Context(), d.Session))
	d.write(w, 0, 16, 17)
	contents := map[string][]byte{}
	keepFiles := func() []string {
		for _, path := range d.files() {
			contents[path], _ = os.ReadFile(path)
		}
		return d.files()
	}
	states := [][]string{keepFiles()[5:]}
	for range 2 {
		require.NoError(t, w.Tidy(t.Context(), d.Session, day.Add(2*time.Hour)))
	}
	last := keepFiles()
	require.Len(t, last, 19)
	states = append(states, last, append(firsts[9:], last[18]))
	keepIndex()
	finish()
	require.NoError(t, d.Close())

	hour := filepath.Dir(firsts[0])
	partial := filepath.Join(hour, files.PartialName)
	for _, state := range states {
		for _, index := range append(indexes, nil) {
			require.NoError(t, errors.Join(os.RemoveAll(hour), os.MkdirAll(partial, 0o700), os.Remove(file.Path)))
			for _, path := range state {
				require.NoError(t, os.WriteFile(path, contents[path], 0o600))
			}
			require.NoError(t, os.WriteFile(filepath.Join(partial, "cut"), []byte("PAR1"), 0o600))
			if index != nil {
				require.NoError(t, os.WriteFile(file.Path, index, 0o600))
			}
			d := open(t, file, dir)
			w := d.writer(timeindex.Policy{})
			require.NoError(t, w.Open(t.Context(), d.Session))
			d.hasOnce(17)
			require.NoDirExists(t, partial)
			require.NoError(t, w.Tidy(t.Context(), d.Session, day))
			require.Equal(t, "17", d.rows("SELECT count(*) FROM read_parquet('DIR/m/*/*/*')"))
			require.NoError(t, d.Close())
		}
	}
}

func TestQueriesSeeEachRowOnceWhileOthersWrite(t *testing.T) {
	d := openMemory(t)
	testConcurrency(t, d, func() db { return db{d.Guest(), t, d.dir} })
}

func testConcurrency(t *testing.T, d db, other func() db) {
	const each = 50
	d.write(d.writer(compacting), 0, -1, 0)
	var stored atomic.Int64
	var writers sync.WaitGroup
	for n := range 2 {
		o := other()
		writers.Go(func() {
			defer o.Close()
			w := o.writer(compacting)
			for v := n * each; v < (n+1)*each; v++ {
				assert.NoError(t, w.Write(t.Context(), o.Session, [][]timeindex.Row{reading(v, v)})[0])
				if stored.Add(1); v%7 == 0 {
					assert.NoError(t, errors.Join(w.Tidy(t.Context(), o.Session, day.Add(9*time.Hour)), w.Tidy(t.Context(), o.Session, day.Add(9*time.Hour))))
				}
			}
		})
	}
	defer writers.Wait()
	for before := int64(0); before < 2*each; {
		before = stored.Load()
		result, err := d.Query(t.Context(), "GIGAPI SELECT if(count(*) = count(DISTINCT v), count(*), -1) FROM m", nil)
		require.NoError(t, err)
		require.Greater(t, result.First().Int, before)
	}
	writers.Wait()
	d.hasOnce(2*each + 1)
	require.Less(t, len(d.files()), each)
}

func TestAStrayFileStopsNoWrite(t *testing.T) {
	d := openMemory(t)
	require.NoError(t, os.WriteFile(d.save("m/stray.parquet", "SELECT 1"), []byte("junk"), 0o600))
	w := d.writer(compacting)
	d.write(w, 0, 0, 2)
	require.ErrorContains(t, w.Tidy(t.Context(), d.Session, day), "stray.parquet")
	d.hasOnce(2)
}

func TestACopiedFolderIsNotCountedTwice(t *testing.T) {
	d := openMemory(t)
	d.write(d.writer(compacting), 0, 0, 2)
	copied := db{d.Session, t, t.TempDir()}
	require.NoError(t, os.CopyFS(copied.dir, os.DirFS(d.dir)))
	copied.write(copied.writer(compacting), 0, 2, 3)
	d.hasOnce(3)
}

func TestWritesFollowATablesOwnTypes(t *testing.T) {
	for _, timeFormat := range []string{"epoch_ns(%s)", "(%s)::TIMESTAMPTZ", "(%s)::TIMESTAMP_NS"} {
		d := openMemory(t)
		d.saveHours(1, timeFormat)
		d.write(d.writer(compacting), 70, 7, 8)
		require.Equal(t, "7,BIGINT", d.rows("GIGAPI SELECT v, typeof(v) FROM m WHERE time = '2026-03-29 01:10:00'"))
	}
}

func TestAReadOnlyIndexRefusesWriters(t *testing.T) {
	dir := t.TempDir()
	options := database.Options{Path: filepath.Join(dir, "index.duckdb")}
	d := open(t, options, dir)
	d.write(d.writer(timeindex.Policy{}), 0, 0, 2)
	require.NoError(t, d.Close())

	options.ReadOnly = true
	d = open(t, options, dir)
	w, before := d.writer(timeindex.Policy{Compact: true, Retention: time.Hour}), d.files()
	require.ErrorContains(t, w.Write(t.Context(), d.Session, [][]timeindex.Row{reading(0, 2)})[0], "read-only")
	require.ErrorContains(t, w.Tidy(t.Context(), d.Session, day.AddDate(1, 0, 0)), "read-only")
	require.Equal(t, before, d.files())
	require.Equal(t, "2", d.rows("GIGAPI SELECT count(*) FROM m"))
}
