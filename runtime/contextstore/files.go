package contextstore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"duckflow/runtime/message"
	"duckflow/runtime/storage/safefile"
)

const defaultFlushInterval = 5 * time.Second

// files saves one store. The loop turns what has changed into JSON; a goroutine
// of its own does the writing.
type files struct {
	dir      string
	interval time.Duration
	logger   *slog.Logger
	post     func(func()) bool

	// These belong to the loop. A nil object is a context to delete.
	dirty map[Owner]*message.Object
	flush *time.Timer

	mu      sync.Mutex
	pending map[Owner][]byte
	wake    chan struct{}
	done    chan error
}

func newFiles(config Store, logger *slog.Logger, post func(func()) bool) *files {
	f := &files{
		dir: config.Dir, interval: cmp.Or(config.FlushInterval, defaultFlushInterval), logger: logger, post: post,
		dirty: map[Owner]*message.Object{}, pending: map[Owner][]byte{}, wake: make(chan struct{}, 1), done: make(chan error, 1),
	}
	go f.keepWriting()
	return f
}

func (f *files) changed(owner Owner, values *message.Object) {
	if len(f.dirty) == 0 {
		f.flush = time.AfterFunc(f.interval, func() { f.post(f.snapshot) })
	}
	f.dirty[owner] = values
}

func (f *files) snapshot() {
	dirty := f.dirty
	f.dirty = map[Owner]*message.Object{}
	for owner, values := range dirty {
		text, err := encode(values)
		if err != nil {
			f.logger.Error("context could not be saved", "file", f.file(owner).Path, "error", err)
			continue
		}
		f.mu.Lock()
		f.pending[owner] = text
		f.mu.Unlock()
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func encode(values *message.Object) (text []byte, err error) {
	if values == nil {
		return nil, nil
	}
	defer func() { // a getter or toJSON of the user's may throw
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return message.JSONFormat{Indent: "    ", Lenient: true}.Append(nil, values)
}

func (f *files) close() error {
	if f.flush != nil {
		f.flush.Stop()
	}
	f.snapshot()
	close(f.wake)
	return <-f.done
}

// keepWriting writes the newest snapshots. What fails, as on a full disk, is
// tried again until it works, and logged once.
func (f *files) keepWriting() {
	unsaved, written, seed := map[Owner][]byte{}, map[Owner]uint64{}, maphash.MakeSeed()
	var retry <-chan time.Time
	var err error
	for open := true; open; {
		select {
		case _, open = <-f.wake:
		case <-retry:
		}
		f.mu.Lock()
		maps.Copy(unsaved, f.pending)
		clear(f.pending)
		f.mu.Unlock()
		failedBefore := err != nil
		err, retry = nil, nil
		for owner, text := range unsaved {
			if sum := maphash.Bytes(seed, text); sum != written[owner] || failedBefore {
				if failure := f.write(owner, text); failure != nil {
					err, retry = failure, time.After(max(f.interval, 100*time.Millisecond))
					continue
				}
				if written[owner] = sum; text == nil {
					delete(written, owner)
				}
			}
			delete(unsaved, owner)
		}
		switch {
		case err != nil && !failedBefore:
			f.logger.Error("context could not be saved; it will be tried again", "error", err)
		case err == nil && failedBefore:
			f.logger.Info("context is being saved again", "dir", f.dir)
		}
	}
	f.done <- err
}

func (f *files) write(owner Owner, text []byte) error {
	file := f.file(owner)
	if text == nil {
		err := file.Remove()
		_ = os.Remove(filepath.Dir(file.Path)) // succeeds only if it is empty
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return err
	}
	return file.Write(text)
}

// file is global/global.json, FLOW/flow.json or FLOW/NODE.json.
func (f *files) file(owner Owner) safefile.File {
	name := escape(owner.Node)
	if owner.Node == "" {
		name = flowFile(owner.Flow)
	} else if name == flowFile(owner.Flow) {
		name = fmt.Sprintf("%%%X%s", name[0], name[1:])
	}
	return safefile.File{Path: filepath.Join(f.dir, escape(owner.Flow), name+".json")}
}

func flowFile(flow string) string {
	if flow == Global().Flow {
		return "global"
	}
	return "flow"
}

// escape leaves the ids that the editor makes as they are, and keeps any other
// from leading out of the directory.
func escape(id string) string {
	escaped := strings.ReplaceAll(url.PathEscape(id), ":", "%3A")
	if rest, hidden := strings.CutPrefix(escaped, "."); hidden {
		return "%2E" + rest
	}
	return cmp.Or(escaped, "%")
}

func unescape(name string) string {
	if id, err := url.PathUnescape(name); err == nil || name == "%" {
		return id
	}
	return name
}

// load reads every context that a store's directory holds.
func (s *Stores) load(store int, dir string) error {
	flows, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, flow := range flows {
		if info, err := os.Stat(filepath.Join(dir, flow.Name())); err != nil || !info.IsDir() || flow.Name()[0] == '.' {
			continue
		}
		entries, err := os.ReadDir(filepath.Join(dir, flow.Name()))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name, isJSON := strings.CutSuffix(entry.Name(), ".json")
			if !isJSON || entry.IsDir() || entry.Name()[0] == '.' {
				continue
			}
			owner := Owner{Flow: unescape(flow.Name())}
			if name != flowFile(owner.Flow) {
				owner.Node = unescape(name)
			}
			values, err := s.read(safefile.File{Path: filepath.Join(dir, flow.Name(), entry.Name())})
			if err != nil {
				return err
			}
			s.Of(owner).adopt(store, values)
		}
	}
	return err
}

// read gives an empty context for a file that is past saving, so that one bad
// file does not keep a device from running its flows.
func (s *Stores) read(file safefile.File) (values *message.Object, err error) {
	_, damage := file.Read(s.logger, func(text []byte) error {
		v, err := s.realm.ParseJSON(string(bytes.TrimPrefix(text, []byte("\ufeff"))))
		if values, _ = message.AsObject(v); err == nil && values == nil {
			return errors.New("it is not a JSON object")
		}
		return err
	})
	if !errors.Is(damage, safefile.ErrDamaged) {
		return values, damage
	}
	aside, err := file.SetAside()
	if err != nil {
		return nil, errors.Join(damage, err)
	}
	s.logger.Error("a context starts empty", "error", damage, "kept", aside)
	return s.realm.NewObject(), file.Remove()
}
