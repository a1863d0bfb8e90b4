package parquet_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/data/parquet"
)

// large has a dictionary with its Bloom filter, NULLs and nesting.
func large(part int) string {
	return fmt.Sprintf("SELECT i AS n, 'part %d tag ' || i %% 7 AS tag, nullif(i %% 3, 0) / 2 AS half, {items: [i %% 5]} AS nested FROM range(%[1]d * 70000, (%[1]d + 1) * 70000) r(i)", part)
}

const groupSizes = "SELECT row_group_num_rows FROM parquet_metadata('dir/Merged.parquet') WHERE column_id = 0"

func TestLargeRowGroupsAreCopiedAsTheyAre(t *testing.T) {
	f := newFolder(t)
	m := parquet.Merge{Inputs: []string{"in"}, Output: merged, DeleteInputs: true}
	f.write("in/0.parquet", large(0))
	f.write("in/1.parquet", large(1))
	require.Equal(t, parquet.Merged{Rows: 140000, Files: 2, Deleted: 2}, f.merge(m))
	f.write("in/2.parquet", large(2))
	require.Equal(t, parquet.Merged{Rows: 210000, Carried: 140000, Files: 1, Deleted: 1}, f.merge(m))
	f.Gives(groupSizes, "70000 70000 70000")
	const digest = "SELECT count(*), sum(hash(t)), count(*) FILTER (n = place) FROM (SELECT *, row_number() OVER () - 1 AS place FROM (%s)) t"
	f.Gives(fmt.Sprintf(digest, "FROM 'dir/Merged.parquet'"), f.Run(fmt.Sprintf(digest, large(0)+" UNION ALL "+large(1)+" UNION ALL "+large(2))))
	f.Gives("SELECT row_group_id FROM parquet_bloom_probe('dir/Merged.parquet', 'tag', 'part 1 tag 3') WHERE NOT bloom_filter_excludes", "1")
	f.Refuses(mergeCopy, "0.parquet and 2 more, which vanished")

	f.write("in/3.parquet", "SELECT 1 AS other")
	f.merge(m)
	f.Gives("SELECT count(n), count(other) FROM 'dir/Merged.parquet'", "210000|1")
}

func TestSmallRowGroupsAndOtherCodecsAreRewritten(t *testing.T) {
	f := newFolder(t)
	f.merge(ofFolder(false))
	f.Gives(groupSizes, "3")
	f.write("in/0.parquet", large(0))
	f.merge(parquet.Merge{Inputs: []string{"in"}, Output: merged, Compression: "zstd"})
	f.Gives("SELECT DISTINCT compression FROM parquet_metadata('dir/Merged.parquet')", "ZSTD")
}

func TestADamagedPageIsNotCopied(t *testing.T) {
	f := newFolder(t)
	f.write("in/0.parquet", large(0))
	data, err := os.ReadFile("in/0.parquet")
	require.NoError(t, err)
	copy(data[4:], bytes.Repeat([]byte{0}, 4096))
	require.NoError(t, os.WriteFile("in/1.parquet", data, 0o666))
	f.cannotMerge(parquet.Merge{Inputs: []string{"in"}, Output: merged, DeleteInputs: true}, "1.parquet is damaged")
	require.NoFileExists(t, merged)
	require.FileExists(t, "in/0.parquet")
}

func TestWideRowsFitASmallMemoryLimit(t *testing.T) {
	f := newFolder(t)
	f.Run("COPY (SELECT i, repeat(md5(i::VARCHAR), 20) AS text FROM range(100000) r(i)) TO 'wide.parquet' (ROW_GROUP_SIZE 2048); SET threads = 2; SET memory_limit = '64MB'")
	f.Refuses("COPY (FROM system.main.read_parquet('wide.parquet')) TO 'bare.parquet'", "Out of Memory")
	f.Gives("COPY (FROM 'wide.parquet') TO 'copied.parquet'", "100000")
	require.EqualValues(t, 100000, f.merge(parquet.Merge{Inputs: []string{"wide.parquet"}, Output: merged}).Rows)
	f.Gives("SELECT current_setting('threads')", "2")
}
