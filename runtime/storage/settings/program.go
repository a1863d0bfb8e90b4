package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

// readText drops a byte-order mark, and decodes UTF-16 if it says so.
func readText(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

func (p *program) loadJSON(file string) (message.Value, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	return p.realm.ParseJSON(text)
}

// load runs a CommonJS module.
func (p *program) load(file string) (message.Value, error) {
	if strings.EqualFold(filepath.Ext(file), ".json") {
		return p.loadJSON(file)
	}
	if module := p.modules[file]; module != nil {
		return message.Get(module, "exports"), nil
	}
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, "#!") {
		text = "//" + text
	}
	parsed, err := goja.Parse(file, "(function(exports, require, module, __filename, __dirname, process, console, global) {"+text+"\n})", parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	compiled, err := goja.CompileAST(parsed, false)
	if err != nil {
		return nil, err
	}
	wrapper, err := p.vm.RunProgram(compiled)
	run, ok := goja.AssertFunction(wrapper)
	if !ok {
		return nil, errors.Join(errors.New("its braces do not match"), err)
	}
	module, exports, directory := p.realm.NewObject(), p.realm.NewObject(), filepath.Dir(file)
	message.Set(module, "exports", exports)
	p.modules[file] = module
	require := func(name string) (message.Value, error) { return p.require(directory, name) }
	_, err = run(exports, exports, p.vm.ToValue(require), module, message.String(file), message.String(directory),
		p.process, p.newConsole(), p.vm.GlobalObject())
	return message.Get(module, "exports"), err
}

func (p *program) require(from, name string) (message.Value, error) {
	if members := p.builtin(strings.TrimPrefix(name, "node:")); members != nil {
		return p.realm.From(members), nil
	}
	if strings.HasPrefix(name, ".") || filepath.IsAbs(name) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(from, name)
		}
		if file := p.resolve(name); file != "" {
			return p.load(file)
		}
		return nil, fmt.Errorf("Cannot find module '%s'", name)
	}
	failure := errors.New("it is not installed, or is a part of Node.js")
	for directory := from; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if file := p.resolve(filepath.Join(directory, "node_modules", name)); file != "" {
			var v message.Value
			if v, failure = p.load(file); failure == nil {
				return v, nil
			}
			break
		}
	}
	p.unavailable[name], _, _ = strings.Cut(failure.Error(), "\n")
	return p.standIn(), nil
}

func (p *program) resolve(base string) string {
	candidates := []string{base, base + ".js", base + ".json"}
	if manifest, err := p.loadJSON(filepath.Join(base, "package.json")); err == nil && message.KindOf(manifest) == message.KindObject {
		if main, ok := message.AsString(message.Get(manifest.(*message.Object), "main")); ok {
			candidates = append(candidates, filepath.Join(base, main), filepath.Join(base, main+".js"))
		}
	}
	for _, file := range append(candidates, filepath.Join(base, "index.js")) {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return file
		}
	}
	return ""
}

// standIn is a missing module: every member and every result of it is itself,
// so that only the settings that depend on it are lost. It has no text and no
// keys, since either could hide a guard.
func (p *program) standIn() message.Value {
	if p.stand == nil {
		target := p.vm.ToValue(func(goja.ConstructorCall) *message.Object { return nil }).ToObject(p.vm)
		refuse := func() {
			panic(p.vm.NewTypeError("this needs a module that is not available to settings: %v", p.unavailable))
		}
		p.stand = p.vm.ToValue(p.vm.NewProxy(target, &goja.ProxyTrapConfig{
			Get:       func(*message.Object, string, message.Value) message.Value { return p.stand },
			Apply:     func(*message.Object, message.Value, []message.Value) message.Value { return p.stand },
			Construct: func(*message.Object, []message.Value, *message.Object) *message.Object { return p.stand.ToObject(p.vm) },
			OwnKeys:   func(*message.Object) *message.Object { refuse(); return nil },
			GetSym:    func(*message.Object, *goja.Symbol, message.Value) message.Value { refuse(); return nil },
		}))
	}
	return p.stand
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
