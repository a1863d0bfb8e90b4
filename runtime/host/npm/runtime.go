package npm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"duckflow/data/scratch"
)

const (
	// runtimeDir keeps the runtime apart from the user's packages, since npm
	// deletes from node_modules whatever package.json does not list.
	runtimeDir = ".node-host"
	// Node-RED 5 needs Node.js 22.9.
	newRuntime, oldRuntime = "node-red@5.0.7", "node-red@4.1"
	oldestRuntime          = 3
)

// Node returns the path of Node.js.
func Node() (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("npm nodes cannot run on Windows")
	}
	program, err := exec.LookPath("node")
	if err != nil {
		return "", errors.New("npm nodes need Node.js, and there is no `node` on the PATH")
	}
	return program, nil
}

// Runtime returns the directory of the node-red package, which it installs if the machine has none.
func (m *Manager) Runtime(ctx context.Context) (string, error) {
	node, err := Node()
	if err != nil {
		return "", err
	}
	own := filepath.Join(m.Dir, runtimeDir)
	places := []string{filepath.Join(m.Dir, "node_modules", "node-red"), filepath.Join(own, "node_modules", "node-red")}
	if global, err := exec.LookPath("node-red"); err == nil {
		if script, err := filepath.EvalSymlinks(global); err == nil {
			places = append(places, filepath.Dir(script))
		}
	}
	for _, place := range places {
		if isRuntime(place) {
			return filepath.EvalSymlinks(place)
		}
	}
	if !Allowed(m.Policy.AllowInstall) || m.ReadOnly {
		return "", errors.New("Node-RED's runtime is not installed, and the settings forbid installing it")
	}
	if err := m.installRuntime(ctx, node, own); err != nil && !isRuntime(places[1]) {
		return "", fmt.Errorf("Node-RED's runtime could not be installed: %w", err)
	}
	return places[1], nil
}

func isRuntime(dir string) bool {
	var manifest struct{ Name, Version string }
	var major int
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	_ = json.Unmarshal(text, &manifest)
	_, _ = fmt.Sscanf(manifest.Version, "%d.", &major)
	return manifest.Name == "node-red" && major >= oldestRuntime
}

// installRuntime leaves no half of an installation at dir.
func (m *Manager) installRuntime(ctx context.Context, node, dir string) error {
	version, err := exec.CommandContext(ctx, node, "--version").Output()
	if err != nil {
		return fmt.Errorf("%s: %w", node, err)
	}
	var major, minor int
	spec := newRuntime
	if _, _ = fmt.Sscanf(string(version), "v%d.%d", &major, &minor); major*1000+minor < 22_009 {
		spec = oldRuntime
	}
	m.Log.Info("installing Node-RED's runtime for the npm nodes", "package", spec, "in", dir)
	if err := os.MkdirAll(m.Dir, 0o755); err != nil {
		return err
	}
	staging, remove, err := scratch.Dir(m.Dir)
	if err != nil {
		return err
	}
	defer remove()
	if err := m.npm(ctx, staging, "install", "--omit=dev", "--omit=optional", "--ignore-scripts", "--", spec); err != nil {
		return err
	}
	return errors.Join(os.Chmod(staging, 0o755), os.Rename(staging, dir))
}
