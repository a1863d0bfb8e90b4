package xml

import (
	"slices"
	"strings"

	"duckflow/runtime/message"
)

// nameKey holds an element's name when children are kept in order.
const nameKey = "#name"

// element gathers the content of an element until it closes.
type element struct {
	tag, name string // as written, and as a property
	text      string
	joined    []byte // replaces text once there is a second piece
	cdata     bool
	fields    []field
	index     map[string]int // only when there are too many fields to scan
	prefixes  []string       // the namespaces that it declares
}

type field struct {
	key    string
	values []message.Value
	list   bool // an array even with one value
}

func (e *element) reset(tag string) {
	*e = element{tag: tag, name: tag, joined: e.joined[:0], fields: e.fields[:0]}
}

func (e *element) addText(text string) {
	if e.text == "" && len(e.joined) == 0 {
		e.text = text
	} else {
		e.joined, e.text = append(append(e.joined, e.text...), text...), ""
	}
}

func (e *element) find(key string) *field {
	const few = 16
	if len(e.fields) <= few {
		for i := range e.fields {
			if e.fields[i].key == key {
				return &e.fields[i]
			}
		}
		return nil
	}
	if e.index == nil {
		e.index = map[string]int{}
	}
	for i := len(e.index); i < len(e.fields); i++ {
		e.index[e.fields[i].key] = i
	}
	if i, ok := e.index[key]; ok {
		return &e.fields[i]
	}
	return nil
}

func (e *element) add(key string, v message.Value, list bool) {
	f := e.find(key)
	if f == nil {
		e.fields = slices.Grow(e.fields, 1)[:len(e.fields)+1]
		f = &e.fields[len(e.fields)-1]
		*f = field{key, f.values[:0], list}
	}
	f.values = append(f.values, v)
}

func (f *field) value(realm *message.Realm) message.Value {
	if f.list || len(f.values) > 1 {
		return realm.NewArray(f.values)
	}
	return f.values[0]
}

// singles makes, when they are read, the arrays of one string that most of a
// large document comes to. An array costs several times the rest of an element.
type singles struct {
	realm *message.Realm
	texts []message.Value
}

func (s *singles) ValueAt(place int) message.Value { return s.realm.NewArray(s.texts[place : place+1]) }

func (s *singles) MakesObjects() bool { return true }

// value returns what a finished element stands for.
func (p *parser) value(e *element) message.Value {
	o := p.options
	v := p.content(e)
	if o.source != nil && message.Get(o.source, "validator").ToBoolean() {
		v = p.validate(e, v)
	}
	object, ok := v.(*message.Object)
	switch {
	case !ok || !o.explicitChildren || o.mergeAttrs:
		return v
	case !o.childOrder:
		return p.separateChildren(object)
	case len(p.elements) == 1:
		return v
	}
	p.elements[len(p.elements)-2].add(o.childKey, p.realm.ShallowCopy(object), true)
	message.Delete(object, nameKey)
	if keys := message.Keys(object); len(keys) == 1 && keys[0] == o.CharKey && !o.explicitCharKey {
		return message.Get(object, o.CharKey)
	}
	return object
}

func (p *parser) content(e *element) message.Value {
	o, text, mark := p.options, e.text, p.build.Mark()
	if len(e.joined) > 0 {
		text = string(e.joined)
	}
	if e.cdata || message.Trim(text) != "" {
		if o.normalize {
			text = normalized(text)
		} else if o.trim {
			text = message.Trim(text)
		}
		v := p.process(o.values, message.String(text), e.name)
		if len(e.fields) == 0 && !o.explicitCharKey {
			return v
		}
		p.build.Add(o.CharKey, v)
	} else if len(e.fields) == 0 {
		return p.empty(text)
	}
	for i := range e.fields {
		if f := &e.fields[i]; f.list && len(f.values) == 1 && p.defers() && message.KindOf(f.values[0]) == message.KindString {
			p.build.AddAt(f.key, len(p.singles.texts))
			p.singles.texts = append(p.singles.texts, f.values[0])
		} else {
			p.build.Add(f.key, f.value(p.realm))
		}
	}
	return p.build.Object(mark)
}

func (p *parser) empty(whiteSpace string) message.Value {
	switch given := p.options.emptyTag; {
	case message.KindOf(given) == message.KindFunction:
		return p.call(p.options.source, "emptyTag")
	case message.IsUndefined(given) || given.StrictEquals(message.String("")):
		return message.String(whiteSpace)
	default:
		return given
	}
}

func (p *parser) validate(e *element, v message.Value) message.Value {
	var path strings.Builder
	for _, open := range p.elements {
		path.WriteString("/" + open.name)
	}
	earlier := message.Undefined
	if depth := len(p.elements); depth > 1 {
		if f := p.elements[depth-2].find(e.name); f != nil {
			earlier = f.value(p.realm)
		}
	}
	return p.call(p.options.source, "validator", message.String(path.String()), earlier, v)
}

// separateChildren moves an element's children under a key of their own.
func (p *parser) separateChildren(children *message.Object) message.Value {
	o, outer := p.options, p.realm.NewObject()
	lift := func(key string) {
		if message.HasOwn(children, key) {
			message.Set(outer, key, message.Get(children, key))
			message.Delete(children, key)
		}
	}
	if lift(o.AttrKey); !o.charsAsChildren {
		lift(o.CharKey)
	}
	if len(message.Keys(children)) > 0 {
		message.Set(outer, o.childKey, children)
	}
	return outer
}
