package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/message"
)

const (
	timeLimit = 10 * time.Second
	// maxDepth also ends the export of a value that contains itself.
	maxDepth = 8
)

// code stands for a function, or for a module that could not be loaded.
type code struct{}

// program is one run of a settings file and what it requires.
type program struct {
	realm   *message.Realm
	vm      *goja.Runtime
	process *message.Object
	modules map[string]*message.Object
	// unavailable holds why each package that was asked for is missing.
	unavailable map[string]string
	stand       message.Value
	quiet       bool
}

func newProgram(realm *message.Realm) *program {
	p := &program{realm: realm, vm: realm.VM(), modules: map[string]*message.Object{}, unavailable: map[string]string{}}
	p.process = p.newProcess()
	return p
}

// evaluate returns module.exports with the defines applied.
func (p *program) evaluate(source Source) (*message.Object, error) {
	limit := time.AfterFunc(timeLimit, func() { p.vm.Interrupt("the settings file ran for more than " + timeLimit.String()) })
	defer limit.Stop()
	exported := p.realm.NewObject()
	if source.File != "" {
		file, err := filepath.Abs(source.File)
		if err != nil {
			return nil, err
		}
		v, err := p.load(file)
		if err != nil {
			return nil, err
		}
		var ok bool
		if exported, ok = message.AsObject(v); !ok || v == p.stand {
			return nil, errors.New("module.exports is not an object of settings")
		}
	}
	for _, define := range source.Defines {
		if err := p.define(exported, define); err != nil {
			name, _, _ := strings.Cut(define, "=") // The value may be a secret.
			return nil, fmt.Errorf("-D %s: %w", name, err)
		}
	}
	return exported, p.resolveHTTPS(exported)
}

func (p *program) define(exported *message.Object, define string) error {
	set := func(key string, v message.Value) error {
		path, err := message.ParsePath(key)
		if err == nil {
			_, err = path.Set(p.realm, exported, v)
		}
		return err
	}
	if file, isFile := strings.CutPrefix(define, "@"); isFile {
		v, err := p.loadJSON(file)
		values, ok := message.AsObject(v)
		if err != nil || !ok {
			return errors.Join(errors.New("expected a file with a JSON object"), err)
		}
		for key, v := range message.Entries(values) {
			err = errors.Join(err, set(key, v))
		}
		return err
	}
	key, text, found := strings.Cut(define, "=")
	if !found {
		return errors.New("expected KEY=VALUE or @FILE")
	}
	v, err := p.realm.ParseJSON(text)
	if err != nil {
		v = message.String(text)
	}
	return set(key, v)
}

// resolveHTTPS replaces a function or a promise by the options that it gives.
func (p *program) resolveHTTPS(exported *message.Object) (err error) {
	options := message.Get(exported, "https")
	if call, ok := goja.AssertFunction(options); ok {
		if options, err = call(exported); err != nil {
			return fmt.Errorf("https: %w", err)
		}
	}
	if message.KindOf(options) == message.KindOther {
		if promise, ok := options.Export().(*goja.Promise); ok {
			if options = promise.Result(); promise.State() != goja.PromiseStateFulfilled {
				return fmt.Errorf("https: the promise was not fulfilled: %v", options)
			}
		}
	}
	message.Set(exported, "https", options)
	return nil
}

// export turns the settings into maps, slices, primitives and [code].
func (p *program) export(exported *message.Object) (tree map[string]any, err error) {
	if thrown := p.vm.Try(func() { tree, _ = p.plain(exported, 0).(map[string]any) }); thrown != nil {
		return nil, thrown
	}
	return tree, nil
}

func (p *program) plain(v message.Value, depth int) any {
	o, isObject := v.(*message.Object)
	if !isObject {
		return v.Export()
	}
	switch kind := message.KindOf(o); {
	case v == p.stand || depth > maxDepth:
	case kind == message.KindRegExp:
		return "/" + message.Get(o, "source").String() + "/"
	case kind == message.KindArray:
		items := []any{}
		for _, item := range message.Items(o) {
			items = append(items, p.plain(item, depth+1))
		}
		return items
	case kind == message.KindObject:
		fields := map[string]any{}
		for key, field := range message.Entries(o) {
			if depth > 0 || key != "functionGlobalContext" {
				fields[key] = p.plain(field, depth+1)
			}
		}
		return fields
	}
	return code{}
}

// Globals returns functionGlobalContext. It runs the file again, in the
// engine's realm, because functions cannot move between realms.
func (s *Settings) Globals(realm *message.Realm) *message.Object {
	if s.hasGlobals {
		p := newProgram(realm)
		p.quiet = true
		if exported, err := p.evaluate(s.Source); err == nil {
			if globals, ok := message.AsObject(message.Get(exported, "functionGlobalContext")); ok {
				for key, v := range message.Entries(globals) {
					if v == p.stand {
						message.Delete(globals, key)
					}
				}
				return globals
			}
		}
	}
	return realm.NewObject()
}
