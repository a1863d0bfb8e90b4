package js

import (
	"regexp"
	"slices"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// patches are what one script has added to built-in prototypes. All scripts
// share those, so the additions are enumerable only while their script runs.
type patches struct {
	prototypes []*goja.Object
	added      []patch
	describe   native.Func
}

type patch struct {
	prototype *goja.Object
	key       string
	value     goja.Value
}

// prototypeUse also captures the borrowing of a method, which changes nothing.
var prototypeUse = regexp.MustCompile(`\b([A-Z]\w*)\s*\.\s*prototype\b(\.\w+\.(?:call|apply|bind)\b)?`)

// newPatches returns nil for code that names no built-in prototype, as nearly
// all code does not.
func newPatches(kit *native.Kit, code string) *patches {
	var p patches
	for _, use := range prototypeUse.FindAllStringSubmatch(code, -1) {
		if class, ok := kit.Global.Get(use[1]).(*goja.Object); ok && use[2] == "" {
			if prototype, ok := class.Get("prototype").(*goja.Object); ok && !slices.Contains(p.prototypes, prototype) {
				p.prototypes = append(p.prototypes, prototype)
			}
		}
	}
	if p.prototypes == nil {
		return nil
	}
	p.describe, _ = native.AsFunc(kit.Builtin("Object", "getOwnPropertyDescriptor"))
	return &p
}

func (p *patches) hide() {
	if p == nil {
		return
	}
	p.added = p.added[:0]
	for _, prototype := range p.prototypes {
		for _, key := range prototype.Keys() {
			descriptor := p.describe(native.Call{Arguments: []goja.Value{prototype, message.String(key)}})
			// An accessor has no value; nil leaves it as it is.
			added := patch{prototype, key, descriptor.(*goja.Object).Get("value")}
			added.define(goja.FLAG_FALSE)
			p.added = append(p.added, added)
		}
	}
}

func (p *patches) show() {
	if p == nil {
		return
	}
	for _, added := range p.added {
		added.define(goja.FLAG_TRUE)
	}
}

func (p patch) define(enumerable goja.Flag) {
	_ = p.prototype.DefineDataProperty(p.key, p.value, goja.FLAG_NOT_SET, goja.FLAG_NOT_SET, enumerable)
}
