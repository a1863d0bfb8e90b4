package npm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Manager looks after the packages of a user directory. Set its fields before
// use; its methods are for any goroutine.
type Manager struct {
	Dir      string
	Log      *slog.Logger
	Policy   Policy
	ReadOnly bool
	// Includes and Excludes are the nodesIncludes and nodesExcludes settings.
	Includes, Excludes []string
	// Output, if not nil, gets what npm prints.
	Output io.Writer

	installing sync.Mutex
	catalog    atomic.Pointer[Catalog]
}

// ErrNotFound reports a package or version that the registry lacks.
var ErrNotFound = errors.New("the registry has no such package or version")

// Admits reports whether the settings allow a package, or a script in USERDIR/nodes.
func (m *Manager) Admits(name string) bool {
	isScript := filepath.Ext(name) == ".js" || filepath.Ext(name) == ".cjs"
	return !slices.Contains(m.Excludes, name) && (m.Includes == nil || slices.Contains(m.Includes, name)) && (isScript || m.Policy.admits(name))
}

// Catalog returns what is installed.
func (m *Manager) Catalog() *Catalog {
	if c := m.catalog.Load(); c != nil {
		return c
	}
	return m.Rescan()
}

// Rescan finds what has been installed by other means.
func (m *Manager) Rescan() *Catalog {
	c := Scan(m.Dir, m.Admits)
	m.catalog.Store(c)
	return c
}

// Install takes whatever `npm install` does: names, names with versions, paths and URLs.
func (m *Manager) Install(ctx context.Context, specs ...string) error {
	defer m.Rescan()
	return m.npm(ctx, m.Dir, append([]string{"install", "--save", "--omit=dev", "--"}, specs...)...)
}

// Remove uninstalls a package.
func (m *Manager) Remove(ctx context.Context, name string) error {
	defer m.Rescan()
	return m.npm(ctx, m.Dir, "uninstall", "--save", "--omit=dev", "--", name)
}

func (m *Manager) npm(ctx context.Context, dir string, args ...string) error {
	if m.ReadOnly {
		return errors.New("the readOnly setting forbids changes to the user directory")
	}
	program, err := exec.LookPath("npm")
	if err != nil {
		return errors.New("npm is not on the PATH; it comes with Node.js")
	}
	m.installing.Lock()
	defer m.installing.Unlock()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, program, append([]string{"--prefix", dir, "--no-audit", "--no-fund", "--no-update-notifier"}, args...)...)
	var output bytes.Buffer
	if command.Stdout = &output; m.Output != nil {
		command.Stdout = io.MultiWriter(&output, m.Output)
	}
	command.Stderr = command.Stdout
	command.Cancel = func() error { KillGroup(command); return nil }
	Tether(command)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = command.Run()
	switch text := output.String(); {
	case err == nil:
		return nil
	case strings.Contains(text, "code E404") || strings.Contains(text, "code ETARGET"):
		return ErrNotFound
	case m.Output == nil:
		return fmt.Errorf("npm %s failed (%w): %s", args[0], err, strings.TrimSpace(text[max(len(text)-2000, 0):]))
	}
	return fmt.Errorf("npm %s failed: %w", args[0], err)
}
