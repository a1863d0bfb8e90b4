package js

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// All scripts share the built-in prototypes, where in Node-RED each node has its
// own. So a property that a script sets on one becomes a hidden accessor, which
// gives each script its own value.

type patchKey struct {
	prototype *goja.Object
	name      string
}

// patch is one such property.
type patch struct {
	patchKey
	runtime  *Runtime
	original goja.Value // nil for an addition
	versions map[*Script]version
}

// version is a value or a getter, or neither until its script sets it.
type version struct{ value, getter goja.Value }

// prototypeUse captures a class, then a property that is assigned or merely read.
var prototypeUse = regexp.MustCompile(`\b([A-Z]\w*)\s*\.\s*prototype\b(?:\.([\w$]+)\s*(=[^=])?)?`)

// claimPatches prepares for the changes that the script's text shows. Node-RED's
// nodes do share Date, Buffer and URL, so changes to those are only hidden.
func (s *Script) claimPatches() {
	code := s.options.allCode()
	if !strings.Contains(code, "prototype") { // much sooner told
		return
	}
	for _, use := range prototypeUse.FindAllStringSubmatch(code, -1) {
		class, name, assigned := use[1], use[2], use[3] != ""
		prototype, builtIn := native.Option(s.kit.Global.Get(class), "prototype").(*goja.Object)
		switch {
		case !builtIn || name != "" && !assigned:
		case slices.Contains([]string{"Date", "Buffer", "URL", "URLSearchParams"}, class):
			s.sharedPrototypes = append(s.sharedPrototypes, prototype)
		case assigned:
			s.claim(patchKey{prototype, name})
		default:
			s.ownPrototypes = append(s.ownPrototypes, prototype)
		}
	}
}

// sweepPatches catches the additions that the text did not name, such as those
// of Object.assign.
func (s *Script) sweepPatches() {
	for _, prototype := range s.sharedPrototypes {
		for _, name := range prototype.Keys() {
			_ = prototype.DefineDataProperty(name, nil, goja.FLAG_NOT_SET, goja.FLAG_NOT_SET, goja.FLAG_FALSE)
		}
	}
	for _, prototype := range s.ownPrototypes {
		for _, name := range prototype.Keys() {
			added := version{value: prototype.Get(name)}
			if prototype.Delete(name) == nil {
				s.claim(patchKey{prototype, name}).versions[s] = added
			}
		}
	}
}

// installPatchDefinitions routes Object.defineProperty on a built-in prototype
// to a patch. Otherwise the definition would outlive a redeploy, and then fail.
func (r *Runtime) installPatchDefinitions() {
	r.kit.Wrap(r.kit.Builtin("Object"), "defineProperty", func(c native.Call, original native.Func) goja.Value {
		target, _ := c.Argument(0).(*goja.Object)
		name, named := message.AsString(c.Argument(1))
		if r.current == nil || !named || !slices.Contains(r.current.script.ownPrototypes, target) {
			return original(c)
		}
		defined := version{value: native.Option(c.Argument(2), "value")}
		if getter := native.Option(c.Argument(2), "get"); getter.ToBoolean() {
			defined = version{getter: getter}
		}
		r.current.script.claim(patchKey{target, name}).versions[r.current.script] = defined
		return target
	})
}

func (s *Script) claim(key patchKey) *patch {
	r := s.runtime
	p := r.patches[key]
	if p == nil {
		p = &patch{patchKey: key, runtime: r, versions: map[*Script]version{}}
		// A built-in getter, such as a Map's size, refuses its own prototype.
		_ = r.vm.Try(func() { p.original = key.prototype.Get(key.name) })
		_ = key.prototype.DefineAccessorProperty(key.name, r.vm.ToValue(p.get), r.vm.ToValue(p.set), goja.FLAG_TRUE, goja.FLAG_FALSE)
		r.patches[key] = p
	}
	if _, claimed := p.versions[s]; !claimed {
		p.versions[s] = version{}
	}
	return p
}

// user goes by the calling code, which may be a helper that another node stored.
func (p *patch) user() *Script {
	const nearest = 4
	for _, frame := range p.runtime.vm.CaptureCallStack(nearest, nil) {
		for s := range p.versions {
			if s.unitNamed(frame.SrcName()) != nil {
				return s
			}
		}
	}
	if c := p.runtime.current; c != nil {
		return c.script
	}
	return nil
}

func (p *patch) get(c native.Call) goja.Value {
	switch own := p.versions[p.user()]; {
	case own.getter != nil:
		return p.runtime.kit.Apply(own.getter, c.This)
	case own.value != nil:
		return own.value
	}
	return p.original
}

func (p *patch) set(c native.Call) goja.Value {
	if target, _ := c.This.(*goja.Object); target == p.prototype {
		if s := p.user(); s != nil {
			p.versions[s] = version{value: c.Argument(0)}
		}
	} else if target != nil {
		_ = target.DefineDataProperty(p.name, c.Argument(0), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return nil
}

// releasePatches restores the properties that no other script has changed.
func (s *Script) releasePatches() {
	s.ownPrototypes = nil
	for key, p := range s.runtime.patches {
		if delete(p.versions, s); len(p.versions) > 0 {
			continue
		}
		delete(s.runtime.patches, key)
		if p.original == nil {
			message.Delete(key.prototype, key.name)
		} else {
			message.SetHidden(key.prototype, key.name, p.original)
		}
	}
}
