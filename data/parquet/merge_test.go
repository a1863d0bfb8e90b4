package parquet_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/data/database"
	"duckflow/data/dialect/dialecttest"
	"duckflow/data/parquet"
)

func (f folder) merge(m parquet.Merge) parquet.Merged {
	result, err := m.Run(context.Background(), f.Session)
	require.NoError(f.T, err)
	info, err := os.Stat(m.Output)
	require.NoError(f.T, err)
	require.Equal(f.T, info.Size(), result.Bytes)
	result.Bytes = 0
	return result
}

func (f folder) cannotMerge(m parquet.Merge, cause string) {
	_, err := m.Run(context.Background(), f.Session)
	require.ErrorContains(f.T, err, cause)
}

func ofFolder(deleting bool) parquet.Merge {
	return parquet.Merge{Inputs: []string{"dir/*.parquet"}, Output: merged, DeleteInputs: deleting}
}

func TestMergeReadsNoFileTwice(t *testing.T) {
	f := newFolder(t)
	require.NoError(t, os.Symlink("a.parquet", "dir/link.parquet"))
	f.write("dir/[c].parquet", "SELECT 4 n")
	m := parquet.Merge{Inputs: []string{"dir/a.parquet", "./dir/{a,b}.parquet", "dir"}, Output: merged}
	for range 2 {
		require.Equal(t, parquet.Merged{Rows: 4, Files: 3}, f.merge(m))
	}
	f.holds(merged, "1 2 3 4")
}

func TestMergeKeepsTheRowsOfVanishedSources(t *testing.T) {
	f := newFolder(t)
	f.merge(ofFolder(false))
	require.NoError(t, os.Remove("dir/a.parquet"))
	f.write("dir/c.parquet", "SELECT 4 n")
	require.Equal(t, parquet.Merged{Rows: 4, Carried: 3, Files: 1}, f.merge(ofFolder(false)))
	require.Equal(t, parquet.Merged{Rows: 4, Carried: 4}, f.merge(ofFolder(false)))
	f.write("dir/b.parquet", "SELECT unnest([3, 5]) n")
	f.cannotMerge(ofFolder(false), "b.parquet, since changed")
	f.holds(merged, "1 2 3 4")
}

func TestMergeKnowsMovedSources(t *testing.T) {
	f := newFolder(t)
	f.merge(parquet.Merge{Inputs: []string{"dir"}, Output: "out/all.parquet"})
	require.NoError(t, os.Rename("dir", "moved"))
	f.merge(parquet.Merge{Inputs: []string{"moved"}, Output: "out/all.parquet"})
	f.holds("out/all.parquet", "1 2 3")
}

func TestMergeDeletesAndCarriesForward(t *testing.T) {
	f := newFolder(t)
	require.Equal(t, parquet.Merged{Rows: 3, Files: 2, Deleted: 2}, f.merge(ofFolder(true)))
	require.Equal(t, parquet.Merged{Rows: 3, Carried: 3}, f.merge(ofFolder(true)))
	f.write("dir/a.parquet", "SELECT 4 n, 'new' note")
	f.Refuses(mergeCopy, "vanished")
	again := parquet.Merge{Inputs: []string{"dir/a.parquet"}, Output: merged, DeleteInputs: true}
	require.Equal(t, parquet.Merged{Rows: 4, Carried: 3, Files: 1, Deleted: 1}, f.merge(again))
	require.Equal(t, parquet.Merged{Rows: 4, Carried: 4}, f.merge(again))
	f.holds(merged, "1|NULL 2|NULL 3|NULL 4|new")
	f.Gives("FROM glob('dir/*')", merged)
}

// A crash leaves a temporary file, or else the new output with any of the inputs.
func TestMergeAfterACrashAtEachStep(t *testing.T) {
	for _, left := range [][]string{{"a"}, {"b"}, {"a", "b"}} {
		t.Run(fmt.Sprint(left), func(t *testing.T) {
			f := newFolder(t)
			m := parquet.Merge{Inputs: []string{"dir/**"}, Output: merged, DeleteInputs: true}
			require.NoError(t, os.Mkdir("dir/.duckflow-partial", 0o777))
			require.NoError(t, os.WriteFile("dir/.duckflow-partial/.Merged.parquet8674665223082153551", []byte("PAR1 cut short"), 0o666))
			for _, name := range left {
				require.NoError(t, os.Link("dir/"+name+".parquet", name))
			}
			f.merge(m)
			for _, name := range left {
				require.NoError(t, os.Rename(name, "dir/"+name+".parquet"))
			}
			f.write("dir/c.parquet", "SELECT 4 n")
			require.Equal(t, len(left)+1, f.merge(m).Deleted)
			f.holds(merged, "1 2 3 4")
			f.Gives("FROM glob('dir/**')", merged)
		})
	}
}

func TestMergeDeletesNothingOnTheWordOfAnotherWriter(t *testing.T) {
	f := newFolder(t)
	f.Run("COPY (FROM 'dir/*.parquet' LIMIT 1) TO 'dir/Merged.parquet'")
	f.merge(ofFolder(true))
	f.holds(merged, "1 2 3")

	f.write(merged, "SELECT 9 n")
	f.write("dir/c.parquet", "SELECT 4 n")
	f.cannotMerge(ofFolder(true), "does not say which files")
	f.merge(parquet.Merge{Inputs: []string{merged, "dir/*.parquet"}, Output: merged, DeleteInputs: true})
	f.holds(merged, "9 4")
}

func TestAFailedMergeChangesNothing(t *testing.T) {
	f := newFolder(t)
	f.cannotMerge(parquet.Merge{Inputs: []string{"none/*"}, Output: merged}, "no file matches none/*")
	f.cannotMerge(parquet.Merge{Inputs: []string{"dir/a.parquet", "dir/typo.parquet"}, Output: merged}, "typo.parquet: no such file")
	f.merge(ofFolder(false))
	require.NoError(t, os.WriteFile("dir/half.parquet", []byte("PAR1 still being written"), 0o666))
	f.cannotMerge(ofFolder(true), "half.parquet")
	f.holds(merged, "1 2 3")
	f.Gives("SELECT count(*) FROM glob('dir/*')", "4")
}

func TestMergesTakeTurns(t *testing.T) {
	f := newFolder(t)
	var group sync.WaitGroup
	for i := range 6 {
		f.write(fmt.Sprintf("in/%d.parquet", i), fmt.Sprintf("SELECT %d n", i))
		db := dialecttest.Open(t, database.Options{})
		group.Go(func() {
			_, err := parquet.Merge{Inputs: []string{fmt.Sprintf("in/%d.parquet", i)}, Output: merged, DeleteInputs: true}.Run(t.Context(), db.Session)
			assert.NoError(t, err)
		})
	}
	group.Wait()
	f.Gives("FROM 'dir/Merged.parquet' ORDER BY n", "0 1 2 3 4 5")
}

func TestTransformAppliesToEachRowOnce(t *testing.T) {
	f := newFolder(t)
	f.write("dir/c.parquet", `SELECT 4 n, 'x' "od""d"`)
	m := ofFolder(true)
	m.Transform = parquet.Transform{
		Rename:  []parquet.Rename{{From: "N", To: "my value"}},
		Compute: []parquet.Computed{{Name: "my value", Expression: `"my value" * 10 -- scaled`}, {Name: "half", Expression: `"my value" // 2`}},
		Filter:  "half <> 10", Drop: []string{`od"d`}, Sort: "half DESC",
	}
	f.merge(m)
	f.write("dir/d.parquet", "SELECT 5 n")
	f.merge(m)
	f.holds(merged, "50|25 40|20 30|15 10|5")

	f.write("dir/e.parquet", "SELECT 1 a, 2 b")
	m = parquet.Merge{Inputs: []string{"dir/e.parquet"}, Output: "e.parquet", Transform: parquet.Transform{Drop: []string{"c"}}}
	f.cannotMerge(m, `no column "c" to drop; the columns are a, b`)
	m.Transform = parquet.Transform{Rename: []parquet.Rename{{From: "a", To: "B"}}}
	f.cannotMerge(m, `"a" and "b" both named`)
}

func TestPartitionColumnsSurviveCarrying(t *testing.T) {
	f := newFolder(t)
	m := parquet.Merge{Inputs: []string{"hive"}, Output: "all.parquet", DeleteInputs: true}
	for _, site := range []string{"a", "b"} {
		f.write("hive/site="+site+"/0.parquet", "SELECT 1 n")
		f.merge(m)
	}
	f.holds("all.parquet", "1|a 1|b")
}

func TestMergeFiltersFilesOfEveryType(t *testing.T) {
	f := newFolder(t)
	f.write("dir/c.parquet", "SELECT 1.2::DOUBLE n")
	m := ofFolder(false)
	m.Filter = "n < 1.4"
	require.EqualValues(t, 2, f.merge(m).Rows)
}
