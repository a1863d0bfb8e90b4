package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"duckflow/runtime/format/charset"
	"duckflow/runtime/message"
)

func readText(file string) (string, error) {
	data, err := os.ReadFile(file)
	return string(charset.WithoutBOM(data)), err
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
