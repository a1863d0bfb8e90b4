package safefile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func isJSON(data []byte) error { return json.Unmarshal(data, new(any)) }

func read(f File) (content, log string, err error) {
	var logged bytes.Buffer
	data, err := f.Read(slog.New(slog.NewTextHandler(&logged, nil)), isJSON)
	return string(data), logged.String(), err
}

func contentOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestDamageIsRepairedFromTheLastWrite(t *testing.T) {
	for name, damaged := range map[string]string{"emptied": "", "cut": `["sec`, "zeros": "\x00\x00\x00"} {
		t.Run(name, func(t *testing.T) {
			f := File{Path: filepath.Join(t.TempDir(), "new", "flows.json"), KeepPrevious: true}
			require.NoError(t, f.Write([]byte(`["first"]`)))
			require.NoError(t, f.Write([]byte(`["second"]`)))
			require.NoError(t, os.WriteFile(f.Path, []byte(damaged), 0o644))

			content, log, err := read(f)
			require.NoError(t, err)
			require.Equal(t, `["second"]`, content)
			require.Contains(t, log, "damaged")
			require.Equal(t, `["second"]`, contentOf(t, f.Path))
			require.Equal(t, `["first"]`, contentOf(t, f.previous()))
			kept, _ := filepath.Glob(f.Path + ".damaged-*")
			require.Len(t, kept, 1)
			require.Equal(t, damaged, contentOf(t, kept[0]))
		})
	}
}

func TestCopiesOfFilesThatOthersWrote(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "flows.json")}
	require.NoError(t, os.WriteFile(f.Path, nil, 0o644))
	require.NoError(t, os.WriteFile(f.previous(), []byte("1"), 0o644))
	content, _, _ := read(f)
	require.Equal(t, "1", content, "Node-RED's backup")

	require.NoError(t, os.WriteFile(f.Path, []byte("2"), 0o644))
	_, log, _ := read(f)
	require.Empty(t, log)
	require.NoError(t, os.WriteFile(f.Path, nil, 0o644))
	content, _, _ = read(f)
	require.Equal(t, "2", content, "the copy made when it was last read")
}

func TestNoGoodCopyChangesNothing(t *testing.T) {
	f := File{Path: filepath.Join(t.TempDir(), "flows.json")}
	_, _, err := read(f)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, os.WriteFile(f.Path, []byte("[1,"), 0o644))
	_, _, err = read(f)
	require.ErrorIs(t, err, ErrDamaged)
	require.Equal(t, "[1,", contentOf(t, f.Path))
}

func TestWriteKeepsLinksAndModesAndRemoveLeavesNothing(t *testing.T) {
	target, dir := filepath.Join(t.TempDir(), "real.json"), t.TempDir()
	f := File{Path: filepath.Join(dir, "link.json")}
	require.NoError(t, os.WriteFile(target, nil, 0o600))
	require.NoError(t, os.Symlink(target, f.Path))
	require.NoError(t, f.Write([]byte("1")))
	require.Equal(t, "1", contentOf(t, target))
	info, err := os.Stat(f.good())
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	require.NoError(t, f.Remove())
	left, _ := os.ReadDir(dir)
	require.Empty(t, left)
}
