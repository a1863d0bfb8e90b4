// Package storage keeps a user directory in Node-RED's own formats, so that
// either program can open what the other saved.
package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"duckflow/runtime/format/charset"
	"duckflow/runtime/storage/safefile"
	"duckflow/runtime/storage/settings"
)

// UserDir is an open user directory. With the readOnly setting it saves nothing.
type UserDir struct {
	Path                      string
	FlowFile, CredentialsFile string

	settings *settings.Settings
	log      *slog.Logger
	// secret is the credentialSecret in force: a string, false or nil.
	secret   any
	configMu sync.Mutex
}

// Open finds the flow and credentials files as Node-RED does.
func Open(s *settings.Settings, log *slog.Logger) (*UserDir, error) {
	path, err := filepath.Abs(s.UserDir)
	if err != nil {
		return nil, err
	}
	d := &UserDir{Path: path, settings: s, log: log, secret: s.CredentialSecret}
	if d.FlowFile, err = filepath.Abs(d.findFlowFile()); err != nil {
		return nil, err
	}
	if d.CredentialsFile = CredentialsBeside(filepath.Join(path, filepath.Base(d.FlowFile))); !exists(d.CredentialsFile) {
		d.CredentialsFile = CredentialsBeside(d.FlowFile)
	}
	if s.EditorTheme.Projects.Enabled {
		err = d.openProject()
	}
	return d, err
}

// CredentialsBeside names the credentials file of a flow file.
func CredentialsBeside(flowFile string) string {
	extension := filepath.Ext(flowFile)
	return strings.TrimSuffix(flowFile, extension) + "_cred" + extension
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (d *UserDir) findFlowFile() string {
	if name := d.settings.FlowFile; filepath.IsAbs(name) || strings.HasPrefix(name, "./") || exists(name) {
		return name
	} else if name != "" {
		return filepath.Join(d.Path, name)
	}
	host, _ := os.Hostname()
	if byHost := filepath.Join(d.Path, "flows_"+host+".json"); exists(byHost) {
		return byHost
	}
	standard := filepath.Join(d.Path, "flows.json")
	if others, _ := filepath.Glob(filepath.Join(d.Path, "flows_*.json")); len(others) > 0 && !exists(standard) {
		d.log.Warn("there is no flows.json; to open a file saved under another host name, name it on the command line", "found", others)
	}
	return standard
}

// openProject switches to the files of Node-RED's active project, if any.
func (d *UserDir) openProject() error {
	var config struct {
		ActiveProject string
		Projects      map[string]struct{ CredentialSecret any }
	}
	if err := d.ReadConfig("projects", &config); err != nil || config.ActiveProject == "" {
		return err
	}
	var manifest struct {
		NodeRED struct {
			Settings struct{ FlowFile, CredentialsFile string }
		} `json:"node-red"`
	}
	project := filepath.Join(d.Path, "projects", config.ActiveProject)
	text, err := os.ReadFile(filepath.Join(project, "package.json"))
	if err == nil {
		err = decode(text, &manifest)
	}
	if err != nil {
		return fmt.Errorf("project %s: %w", config.ActiveProject, err)
	}
	files := manifest.NodeRED.Settings
	flowFile := cmp.Or(files.FlowFile, "flows.json")
	d.FlowFile = filepath.Join(project, flowFile)
	d.CredentialsFile = filepath.Join(project, cmp.Or(files.CredentialsFile, CredentialsBeside(flowFile)))
	d.secret = cmp.Or(config.Projects[config.ActiveProject].CredentialSecret, any(false))
	d.log.Info("opening the active project; use git itself to commit changes", "project", config.ActiveProject)
	return nil
}

func decode(text []byte, into any) error { return json.Unmarshal(charset.WithoutBOM(text), into) }

// read calls parse with a file or its last good copy, unless there is nothing to read.
func (d *UserDir) read(path string, parse func([]byte) error) error {
	_, err := safefile.File{Path: path, ReadOnly: d.settings.ReadOnly}.Read(d.log, parse)
	if errors.Is(err, safefile.ErrDamaged) {
		if text, readErr := os.ReadFile(path); readErr == nil && len(bytes.TrimSpace(text)) == 0 {
			d.log.Warn("a file is empty and has no good copy, so whatever it held is missing", "file", path)
			return nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *UserDir) write(file safefile.File, text []byte) error {
	if d.settings.ReadOnly {
		return nil
	}
	return file.Write(text)
}

func (d *UserDir) configPath(section string) string {
	return filepath.Join(d.Path, ".config."+section+".json")
}

// ReadConfig decodes .config.SECTION.json, and leaves into alone if there is none.
func (d *UserDir) ReadConfig(section string, into any) error {
	d.configMu.Lock()
	defer d.configMu.Unlock()
	return d.readConfig(section, into)
}

func (d *UserDir) readConfig(section string, into any) error {
	path := d.configPath(section)
	if old := filepath.Join(d.Path, ".config.json"); section == "runtime" && !exists(path) {
		path = old // Before Node-RED 1.2 there was one file.
	}
	return d.read(path, func(text []byte) error { return decode(text, into) })
}

// UpdateConfig changes .config.SECTION.json.
func (d *UserDir) UpdateConfig(section string, change func(config map[string]any)) error {
	d.configMu.Lock()
	defer d.configMu.Unlock()
	var config map[string]any
	if err := d.readConfig(section, &config); err != nil {
		return err
	}
	if config == nil {
		config = map[string]any{}
	}
	change(config)
	text, err := json.MarshalIndent(config, "", "    ")
	if err != nil {
		return err
	}
	return d.write(safefile.File{Path: d.configPath(section), Mode: 0o600}, text)
}
