package globals

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// inspector shows a value as Node.js's util.inspect does, without colours.
type inspector struct {
	*Library
	depth, maxItems, lineWidth int
	// compact is how many innermost levels may share a line.
	compact int
	sorted  bool

	open    []*goja.Object
	cycles  []*goja.Object
	indent  int
	deepest int // the level of the object shown last
}

func (l *Library) newInspector() *inspector {
	return &inspector{Library: l, depth: 2, maxItems: 100, lineWidth: 80, compact: 3}
}

func (l *Library) inspectSymbol() *goja.Symbol { return l.symbolFor("nodejs.util.inspect.custom") }

// Inspect is util.inspect.
func (l *Library) Inspect(c native.Call) string {
	in, options := l.newInspector(), c.Argument(1)
	set := func(limit *int, v goja.Value) {
		if goja.IsNull(v) {
			*limit = math.MaxInt32
		} else if !message.IsUndefined(v) {
			*limit = int(min(v.ToInteger(), math.MaxInt32))
		}
	}
	set(&in.depth, c.Argument(2))
	set(&in.depth, native.Option(options, "depth"))
	set(&in.maxItems, native.Option(options, "maxArrayLength"))
	set(&in.lineWidth, native.Option(options, "breakLength"))
	if set(&in.compact, native.Option(options, "compact")); native.Option(options, "compact") == message.True {
		in.compact = math.MaxInt32
	}
	in.sorted = native.Option(options, "sorted").ToBoolean()
	return in.show(c.Argument(0))
}

func (in *inspector) show(v goja.Value) string {
	switch kind := message.KindOf(v); {
	case kind >= message.KindObject:
		return in.object(v.(*goja.Object), kind)
	case kind == message.KindString:
		return in.text(v.String())
	case kind == message.KindBigInt:
		return v.String() + "n"
	case kind == message.KindSymbol:
		return "Symbol(" + v.String() + ")"
	case kind == message.KindNumber && v.ToFloat() == 0 && math.Signbit(v.ToFloat()):
		return "-0"
	}
	return v.String()
}

// text breaks a long string after its line ends.
func (in *inspector) text(s string) string {
	if len(s) <= 16 || len(s) <= in.lineWidth-in.indent-4 {
		return quote(s)
	}
	var lines []string
	for line := range strings.Lines(s) {
		lines = append(lines, quote(line))
	}
	return strings.Join(lines, " +\n"+strings.Repeat(" ", in.indent+2))
}

func quote(s string) string {
	mark := '\''
	if i := strings.IndexFunc("'\"`", func(c rune) bool { return !strings.ContainsRune(s, c) }); i >= 0 {
		mark = rune("'\"`"[i])
	}
	var out strings.Builder
	out.WriteRune(mark)
	for _, c := range s {
		switch i := strings.IndexRune("\n\t\r\b\f", c); {
		case i >= 0:
			out.WriteString(`\` + "ntrbf"[i:i+1])
		case c == mark || c == '\\':
			out.WriteString(`\` + string(c))
		case c < ' ' || 0x7f <= c && c <= 0x9f:
			fmt.Fprintf(&out, `\x%02X`, c)
		default:
			out.WriteRune(c)
		}
	}
	out.WriteRune(mark)
	return out.String()
}

func className(o *goja.Object) string {
	if o.Prototype() == nil {
		return "[Object: null prototype]"
	}
	name, _ := message.AsString(native.Option(message.Get(o.Prototype(), "constructor"), "name"))
	return cmp.Or(name, "Object")
}

func (in *inspector) object(o *goja.Object, kind message.Kind) string {
	if slices.Contains(in.open, o) {
		if !slices.Contains(in.cycles, o) {
			in.cycles = append(in.cycles, o)
		}
		return fmt.Sprintf("[Circular *%d]", slices.Index(in.cycles, o)+1)
	}
	in.descend()
	defer in.ascend()
	level := len(in.open)
	if custom, ok := goja.AssertFunction(o.GetSymbol(in.inspectSymbol())); ok {
		shown := in.Must(custom(o, message.Int(in.depth-level), in.NewObject(), in.Builtin("util", "inspect")))
		if text, ok := message.AsString(shown); ok {
			return in.indented(text)
		} else if shown != goja.Value(o) {
			return in.show(shown)
		}
	}
	if in.isBuffer(o) {
		b, _ := message.AsBytes(o)
		return inspectBytes("Buffer", b)
	}
	s := in.shapeOf(o, kind)
	if s.size == 0 && len(s.keys) == 0 {
		return cmp.Or(s.alone, s.prefix+s.brackets)
	}
	if level > in.depth {
		return "[" + strings.Trim(className(o), "[]") + "]"
	}
	in.open, in.deepest = append(in.open, o), level
	in.indent += 2
	var entries []string
	if s.size > 0 {
		entries = s.entries()
	}
	for _, key := range s.keys {
		entries = append(entries, in.property(o, key))
	}
	in.indent -= 2
	in.open = in.open[:level]
	if i := slices.Index(in.cycles, o); i >= 0 {
		s.prefix = fmt.Sprintf("<ref *%d> %s", i+1, s.prefix)
	}
	return in.layOut(s, entries, level)
}

func (in *inspector) indented(text string) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", in.indent))
}

// shape is how an object is shown, apart from its properties' values.
type shape struct {
	alone            string // its whole text, if it has no properties
	prefix, brackets string
	keys             []goja.Value
	size             int
	entries          func() []string
	list             *goja.Object // set for an array
}

func (in *inspector) shapeOf(o *goja.Object, kind message.Kind) shape {
	name := className(o)
	s := shape{prefix: name + " ", brackets: "{}"}
	switch primitive := unboxed(o); {
	case kind == message.KindArray || isTypedArray(o):
		s.size, s.list, s.brackets = message.Len(o), o, "[]"
		s.entries = func() []string { return in.elements(o, s.size) }
		if s.prefix = fmt.Sprintf("%s(%d) ", name, s.size); name == "Array" {
			s.prefix = ""
		}
		if s.size > in.maxItems {
			return s // listing the keys would list every index
		}
	case kind == message.KindMap || kind == message.KindSet:
		items := in.items(o)
		s.size, s.prefix = len(items), fmt.Sprintf("%s(%d) ", name, len(items))
		s.entries = func() []string { return in.members(items, kind) }
	case kind == message.KindFunction:
		s.alone = functionLabel(o, name)
	case kind == message.KindError:
		stack, _ := message.AsString(o.Get("stack"))
		s.alone = in.indented(strings.ReplaceAll(strings.TrimSpace(cmp.Or(stack, o.String())), "\n\tat ", "\n    at "))
	case kind == message.KindRegExp:
		s.alone = o.String()
	case kind == message.KindDate:
		s.alone = "Invalid Date"
		if t, valid := message.AsTime(o); valid {
			s.alone = string(message.AppendISOTime(nil, t))
		}
	case primitive != goja.Value(o):
		return shape{alone: fmt.Sprintf("[%s: %s]", name, in.show(primitive))}
	case exports[*goja.Promise](o):
		s.size, s.entries = 1, func() []string { return []string{in.outcome(o.Export().(*goja.Promise))} }
	case exports[goja.ArrayBuffer](o):
		b, _ := viewedBytes(o)
		s.size, s.entries = 1, func() []string {
			return []string{"[Uint8Contents]: " + strings.Replace(inspectBytes("", b), " ", "", 1), "[byteLength]: " + strconv.Itoa(len(b))}
		}
	case name == "Object":
		s.prefix = ""
	}
	if s.alone != "" {
		s.prefix = s.alone + " "
	}
	s.keys = in.keysOf(o, s.list != nil)
	return s
}

func functionLabel(f *goja.Object, class string) string {
	name, _ := message.AsString(f.Get("name"))
	switch {
	case strings.HasPrefix(f.String(), "class"):
		return "[class " + cmp.Or(name, "(anonymous)") + "]"
	case name == "":
		return "[" + class + " (anonymous)]"
	}
	return "[" + class + ": " + name + "]"
}

func (in *inspector) keysOf(o *goja.Object, skipIndexes bool) (keys []goja.Value) {
	names := message.Keys(o)
	if in.sorted {
		names = slices.Sorted(slices.Values(names))
	}
	for _, name := range names {
		if !skipIndexes || strings.Trim(name, "0123456789") != "" {
			keys = append(keys, message.String(name))
		}
	}
	for _, symbol := range o.Symbols() {
		keys = append(keys, symbol)
	}
	return keys
}

func (in *inspector) outcome(p *goja.Promise) string {
	switch p.State() {
	case goja.PromiseStatePending:
		return "<pending>"
	case goja.PromiseStateRejected:
		return "<rejected> " + in.show(p.Result())
	}
	return in.show(p.Result())
}

func (in *inspector) elements(list *goja.Object, length int) (entries []string) {
	i := 0
	for i < length && len(entries) < in.maxItems {
		start := i
		for i < length && i-start < message.MaxItems && list.GetIdx(int64(i)) == nil {
			i++
		}
		if i > start {
			entries = append(entries, "<"+counted(i-start, "empty item")+">")
			continue
		}
		entries = append(entries, in.show(message.At(list, i)))
		i++
	}
	if i < length {
		entries = append(entries, "... "+counted(length-i, "more item"))
	}
	return entries
}

func (in *inspector) members(items []goja.Value, kind message.Kind) (entries []string) {
	for i, item := range items {
		if i >= in.maxItems {
			return append(entries, "... "+counted(len(items)-i, "more item"))
		}
		if kind == message.KindSet {
			entries = append(entries, in.show(item))
		} else {
			pair := item.ToObject(in.VM())
			entries = append(entries, in.show(message.At(pair, 0))+" => "+in.show(message.At(pair, 1)))
		}
	}
	return entries
}

var plainKey = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// property does not run getters.
func (in *inspector) property(o *goja.Object, key goja.Value) string {
	label := key.String()
	if !goja.IsString(key) {
		label = in.show(key)
	} else if !plainKey.MatchString(label) {
		label = quote(label)
	}
	descriptor := in.Must(in.Invoke(in.Builtin("Object"), "getOwnPropertyDescriptor", o, key))
	switch gets, sets := native.Option(descriptor, "get").ToBoolean(), native.Option(descriptor, "set").ToBoolean(); {
	case gets && sets:
		return label + ": [Getter/Setter]"
	case gets:
		return label + ": [Getter]"
	case sets:
		return label + ": [Setter]"
	}
	return label + ": " + in.show(native.Option(descriptor, "value"))
}
