package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"duckflow/nodes/internal/syserr"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// settleTime is how long changes are gathered, so that one save is one message.
const settleTime = 200 * time.Millisecond

// watchNode reports changes to files and directories.
type watchNode struct {
	host      node.Host
	paths     []string
	topic     message.Value
	recursive bool
	ctx       context.Context
	cancel    context.CancelFunc

	// These belong to the watching goroutine. A file is watched through its
	// directory, since saving often puts a new file in its place.
	watcher            *fsnotify.Watcher
	files, directories map[string]bool
}

func newWatch(h node.Host) (node.Node, error) {
	var config struct {
		Files     string `json:"files"`
		Recursive bool   `json:"recursive"`
	}
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	n := &watchNode{host: h, recursive: config.Recursive, files: map[string]bool{}, directories: map[string]bool{}}
	var quoted []string
	for path := range strings.SplitSeq(config.Files, ",") {
		path = strings.TrimSpace(path)
		if n.topic, quoted = message.String(path), append(quoted, string(message.AppendQuoted(nil, path))); path != "" {
			n.paths = append(n.paths, filepath.Clean(path))
		}
	}
	if len(n.paths) == 0 {
		return nil, errors.New("there is no file or directory to watch")
	}
	if len(quoted) > 1 {
		n.topic = message.String("[" + strings.Join(quoted, ",") + "]")
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n, nil
}

func (n *watchNode) Start() {
	starting := n.host.Begin()
	go func() {
		var err error
		if n.watcher, err = fsnotify.NewWatcher(); err != nil {
			n.report(err)
		} else {
			defer n.watcher.Close()
			for _, path := range n.paths {
				n.add(path)
			}
		}
		if n.host.Post(func() { starting.End(nil) }) && err == nil {
			n.run()
		}
	}()
}

func (n *watchNode) Stop()      { n.cancel() }
func (n *watchNode) Close(bool) { n.cancel() }

func (n *watchNode) report(err error) {
	n.host.Post(func() {
		msg := n.host.Realm().NewMessage()
		message.Set(msg, "payload", message.String(""))
		n.host.Error(err, msg)
	})
}

func (n *watchNode) add(path string) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		n.addDirectory(path, func(string) {})
		return
	}
	if n.files[path] = true; n.watch(filepath.Dir(path)) && err != nil {
		n.host.Logger().Warn("the file does not exist yet", "file", path)
	}
}

func (n *watchNode) watch(directory string) bool {
	err := n.watcher.Add(directory)
	if err != nil {
		n.report(fmt.Errorf("cannot watch %s: %w", directory, syserr.Describe(err, directory)))
	}
	return err == nil
}

// addDirectory watches a directory, or its tree, and calls found for what is in the tree.
func (n *watchNode) addDirectory(directory string, found func(path string)) {
	if n.directories[directory] = true; !n.watch(directory) || !n.recursive {
		return
	}
	entries, _ := os.ReadDir(directory) // if it has gone again, that is an event of its own
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if found(path); entry.IsDir() {
			n.addDirectory(path, found)
		}
	}
}

func (n *watchNode) run() {
	var changed []string
	var settled <-chan time.Time
	listed := map[string]bool{}
	note := func(path string) {
		if !listed[path] {
			listed[path], changed = true, append(changed, path)
		}
		if settled == nil {
			settled = time.After(settleTime)
		}
	}
	for {
		select {
		case <-n.ctx.Done():
			return
		case err := <-n.watcher.Errors:
			n.report(fmt.Errorf("changes may have been missed: %w", err))
		case event := <-n.watcher.Events:
			n.follow(event, note)
		case <-settled:
			for _, path := range changed {
				n.announce(path, listed)
			}
			changed, listed, settled = nil, map[string]bool{}, nil
		}
	}
}

func (n *watchNode) follow(event fsnotify.Event, note func(path string)) {
	path := filepath.Clean(event.Name)
	if !n.files[path] && !n.directories[path] && !n.directories[filepath.Dir(path)] {
		return
	}
	note(path)
	if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
		delete(n.directories, path)
	}
	if event.Has(fsnotify.Create) && (n.recursive || n.files[path]) {
		// Files may have been put in a new directory before it was watched.
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			n.addDirectory(path, note)
		}
	}
}

// isStaged reports whether path is where the file node prepares a file's new content.
func isStaged(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".new")
}

// isBackup reports whether an editor made path while saving another changed file.
func isBackup(path string, changed map[string]bool) bool {
	directory, name := filepath.Split(path)
	saved := strings.TrimSuffix(strings.TrimPrefix(name, ".#"), "~")
	return saved != name && changed[directory+saved]
}

func (n *watchNode) announce(path string, changed map[string]bool) {
	info, err := os.Stat(path)
	if isStaged(path) || err != nil && isBackup(path, changed) {
		return
	}
	_ = n.host.Admit(n.ctx, func() {
		msg, event, kind := n.host.Realm().NewObject(), "remove", "none"
		if err == nil {
			event, kind = "update", kindOf(info.Mode())
		}
		message.Set(msg, "payload", message.String(path))
		message.Set(msg, "topic", n.topic)
		message.Set(msg, "file", message.String(filepath.Base(path)))
		message.Set(msg, "filename", message.String(path))
		if message.Set(msg, "event", message.String(event)); kind == "file" {
			message.Set(msg, "size", message.Int(info.Size()))
		}
		message.Set(msg, "type", message.String(kind))
		n.host.Send(msg)
	})
}

func kindOf(mode fs.FileMode) string {
	switch mode.Type() {
	case 0:
		return "file"
	case fs.ModeDir:
		return "directory"
	case fs.ModeDevice:
		return "blockdevice"
	case fs.ModeDevice | fs.ModeCharDevice:
		return "characterdevice"
	case fs.ModeSocket:
		return "socket"
	case fs.ModeNamedPipe:
		return "fifo"
	}
	return "n/a"
}
