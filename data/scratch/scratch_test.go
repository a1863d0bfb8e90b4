package scratch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAbandonedDirectoriesAreSwept(t *testing.T) {
	parent := t.TempDir()
	used, remove, err := Dir(parent)
	require.NoError(t, err)
	abandoned, foreign := filepath.Join(parent, prefix+"1"), filepath.Join(parent, "other")
	for _, dir := range []string{used, abandoned, foreign} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "content"), 0o700))
	}
	_, removeNext, err := Dir(parent)
	require.NoError(t, err)
	defer removeNext()
	require.NoDirExists(t, abandoned)
	require.DirExists(t, foreign)
	require.DirExists(t, used)
	remove()
	require.NoDirExists(t, used)
}

func TestItsUserMayLockADirectory(t *testing.T) {
	dir, remove, err := Dir(t.TempDir())
	require.NoError(t, err)
	defer remove()
	lock := lockOf(dir)
	defer lock.Close()
	locked, err := lock.TryLock()
	require.NoError(t, err)
	require.True(t, locked)
}
