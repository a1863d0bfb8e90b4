package mustache

import (
	"fmt"
	"strings"

	"duckflow/runtime/message"
)

// Nested sections multiply, so a short template can ask for any amount of work.
const (
	maxOutput = 256 << 20
	maxRounds = 100_000_000
)

var (
	errTooLong       = fmt.Errorf("the template's output is longer than %d MiB", maxOutput>>20)
	errTooManyRounds = fmt.Errorf("the template's sections repeat more than %d times", maxRounds)

	controlEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\t", `\t`, "\r", `\r`, "\f", `\f`, "\b", `\b`)
	htmlEscaper    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;",
		"/", "&#x2F;", "`", "&#x60;", "=", "&#x3D;")
)

// Options adjust a rendering. The zero value is mustache.js's behaviour.
type Options struct {
	// Missing gives the value of a name that the view does not define.
	Missing func(name string) (message.Value, error)
	// EscapeControls writes backslashes and line breaks as JSON does, in the
	// view's strings outside any section.
	EscapeControls bool
}

// Render fills the template from view, usually a message.
func (t *Template) Render(realm *message.Realm, view message.Value, options Options) (string, error) {
	r := renderer{Options: options, realm: realm, out: make([]byte, 0, 128)}
	err := r.parts(t.body, &scope{view: view})
	return string(r.out), err
}

type renderer struct {
	Options
	realm  *message.Realm
	out    []byte
	rounds int
}

// scope is the view of a section, and those of the sections around it.
type scope struct {
	view  message.Value
	outer *scope
}

func (r *renderer) parts(parts []part, s *scope) error {
	if r.rounds++; r.rounds > maxRounds {
		return errTooManyRounds
	}
	for i := range parts {
		if p := &parts[i]; p.kind == literal {
			r.out = append(r.out, p.text...)
		} else if err := r.tag(p, s); err != nil {
			return err
		}
		if len(r.out) > maxOutput {
			return errTooLong
		}
	}
	return nil
}

func (r *renderer) tag(p *part, s *scope) error {
	v, err := r.value(p, s)
	if err != nil {
		return err
	}
	switch p.kind {
	case section:
		return r.section(p, v, s)
	case inverted:
		if array, ok := message.AsArray(v); !v.ToBoolean() || ok && message.Len(array) == 0 {
			return r.parts(p.body, s)
		}
	default:
		r.print(v, p.kind == escaped)
	}
	return nil
}

func (r *renderer) print(v message.Value, escape bool) {
	switch f, isNumber := message.AsNumber(v); {
	case isNumber:
		r.out = message.AppendNumber(r.out, f)
	case message.IsNullish(v):
	case escape:
		r.out = append(r.out, htmlEscaper.Replace(message.Text(v))...)
	default:
		r.out = append(r.out, message.Text(v)...)
	}
}

func (r *renderer) section(p *part, v message.Value, s *scope) error {
	if !v.ToBoolean() {
		return nil
	}
	switch message.KindOf(v) {
	case message.KindArray:
		array, inner := v.(*message.Object), &scope{outer: s}
		for i := range message.Len(array) {
			inner.view = message.At(array, i)
			if err := r.parts(p.body, inner); err != nil {
				return err
			}
		}
		return nil
	case message.KindFunction:
		return r.lambda(v.(*message.Object), p.source, s)
	case message.KindBool, message.KindBigInt, message.KindSymbol:
		return r.parts(p.body, s)
	}
	return r.parts(p.body, &scope{v, s})
}

// lambda hands a function the section's text and a way to render text.
func (r *renderer) lambda(function *message.Object, source string, s *scope) error {
	realm, options := r.realm, r.Options
	render := func(text string) (string, error) {
		t, err := Parse(text)
		if err != nil {
			return "", err
		}
		inner := renderer{Options: options, realm: realm}
		err = inner.parts(t.body, s)
		return string(inner.out), err
	}
	v, err := realm.Apply(function, s.view, []message.Value{message.String(source), realm.From(render)})
	if err == nil {
		r.print(v, false)
	}
	return err
}

func (r *renderer) value(p *part, s *scope) (v message.Value, err error) {
	switch v = s.find(p); message.KindOf(v) {
	case message.KindFunction:
		return r.realm.Apply(v.(*message.Object), s.view, nil)
	case message.KindString:
		if r.EscapeControls && s.outer == nil {
			v = message.String(controlEscaper.Replace(v.String()))
		}
	case message.KindUndefined:
		if r.Missing != nil {
			return r.Missing(p.text)
		}
	}
	return v, nil
}

// find looks a name up in the innermost view that has the whole of it.
func (s *scope) find(p *part) message.Value {
	if p.text == "." {
		return s.view
	}
	for ; s != nil; s = s.outer {
		// A string's length is found only by a dotted name.
		if _, isObject := s.view.(*message.Object); !isObject && len(p.keys) == 1 {
			continue
		}
		v := s.view
		for _, key := range p.keys {
			v = message.Member(v, key)
		}
		if v != nil {
			return v
		}
	}
	return message.Undefined
}
