package globals

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// searchParams is a URLSearchParams. The URL library's own reads %2B as a space.
type searchParams struct {
	pairs   [][2]string
	url     *whatwg.Url // whose query it is, if any
	changed bool
}

// flush brings the URL up to date.
func (p *searchParams) flush() {
	if p.changed {
		p.url.SetSearch(p.String())
		p.changed = false
	}
}

var percentEscapes = regexp.MustCompile(`(%[[:xdigit:]]{2})+`)

func parseQuery(query string) (pairs [][2]string) {
	// Unlike url.QueryUnescape, this leaves a stray % as it is.
	unescape := func(text string) string {
		return percentEscapes.ReplaceAllStringFunc(strings.ReplaceAll(text, "+", " "), func(escapes string) string {
			b, _ := hex.DecodeString(strings.ReplaceAll(escapes, "%", ""))
			return message.DecodeUTF8(b)
		})
	}
	for pair := range strings.SplitSeq(strings.TrimPrefix(query, "?"), "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			pairs = append(pairs, [2]string{unescape(name), unescape(value)})
		}
	}
	return pairs
}

func (p *searchParams) String() string {
	encoded := make([]string, len(p.pairs))
	for i, pair := range p.pairs {
		encoded[i] = url.QueryEscape(pair[0]) + "=" + url.QueryEscape(pair[1])
	}
	return strings.NewReplacer("%2A", "*", "~", "%7E").Replace(strings.Join(encoded, "&"))
}

func (u *urlClasses) pairsOf(source goja.Value) (pairs [][2]string) {
	o, isObject := source.(*goja.Object)
	switch {
	case message.IsNullish(source):
	case !isObject:
		pairs = parseQuery(source.String())
	case message.IsUndefined(o.GetSymbol(goja.SymIterator)):
		for name, value := range message.Entries(o) {
			pairs = append(pairs, [2]string{name, value.String()})
		}
	default:
		for _, item := range u.items(o) {
			pair := u.items(item)
			if len(pair) != 2 {
				panic(u.Error("TypeError", "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple"))
			}
			pairs = append(pairs, [2]string{pair[0].String(), pair[1].String()})
		}
	}
	return pairs
}

// matching tests a pair against a name and, if one is given, a value.
func matching(args ...goja.Value) func([2]string) bool {
	c := native.Call{Arguments: args}
	name, value := c.Argument(0).String(), c.Argument(1)
	return func(pair [2]string) bool {
		return pair[0] == name && (message.IsUndefined(value) || pair[1] == value.String())
	}
}

func (u *urlClasses) newParamsClass() *goja.Object {
	prototype := u.NewObject()
	u.addParamsReaders(prototype)
	for name, change := range map[string]func([][2]string, native.Call) [][2]string{
		"append": func(pairs [][2]string, c native.Call) [][2]string {
			return append(pairs, [2]string{c.Argument(0).String(), c.Argument(1).String()})
		},
		"delete": func(pairs [][2]string, c native.Call) [][2]string {
			return slices.DeleteFunc(pairs, matching(c.Arguments...))
		},
		"set": func(pairs [][2]string, c native.Call) [][2]string {
			named := matching(c.Argument(0))
			first := slices.IndexFunc(pairs, named)
			if first < 0 {
				first = len(pairs)
			}
			return slices.Insert(slices.DeleteFunc(pairs, named), first, [2]string{c.Argument(0).String(), c.Argument(1).String()})
		},
		"sort": func(pairs [][2]string, _ native.Call) [][2]string {
			slices.SortStableFunc(pairs, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
			return pairs
		},
	} {
		u.Method(prototype, name, func(c native.Call) goja.Value {
			p := stateOf[*searchParams](u, c.This)
			p.pairs, p.changed = change(p.pairs, c), true
			return nil
		})
	}
	u.inspectAsText(prototype, "URLSearchParams")
	return u.Class("URLSearchParams", prototype, func(c goja.ConstructorCall) *goja.Object {
		return backed(u, c.This.Prototype(), &searchParams{pairs: u.pairsOf(c.Argument(0))})
	})
}

func (u *urlClasses) addParamsReaders(prototype *goja.Object) {
	pairs := func(c native.Call) [][2]string { return stateOf[*searchParams](u, c.This).pairs }
	u.Getter(prototype, "size", func(c native.Call) goja.Value { return message.Int(len(pairs(c))) })
	u.Method(prototype, "toString", func(c native.Call) goja.Value { return message.String(stateOf[*searchParams](u, c.This).String()) })
	u.Method(prototype, "has", func(c native.Call) goja.Value {
		return message.Bool(slices.ContainsFunc(pairs(c), matching(c.Arguments...)))
	})
	u.Method(prototype, "get", func(c native.Call) goja.Value {
		if i := slices.IndexFunc(pairs(c), matching(c.Argument(0))); i >= 0 {
			return message.String(pairs(c)[i][1])
		}
		return message.Null
	})
	u.Method(prototype, "getAll", func(c native.Call) goja.Value {
		var values []string
		for _, pair := range pairs(c) {
			if pair[0] == c.Argument(0).String() {
				values = append(values, pair[1])
			}
		}
		return u.Strings(values)
	})
	u.Method(prototype, "forEach", func(c native.Call) goja.Value {
		for _, pair := range slices.Clone(pairs(c)) {
			u.Apply(c.Argument(0), c.Argument(1), message.String(pair[1]), message.String(pair[0]), c.This)
		}
		return nil
	})
	for name, item := range map[string]func([2]string) goja.Value{
		"keys":    func(pair [2]string) goja.Value { return message.String(pair[0]) },
		"values":  func(pair [2]string) goja.Value { return message.String(pair[1]) },
		"entries": func(pair [2]string) goja.Value { return u.Strings(pair[:]) },
	} {
		u.Method(prototype, name, func(c native.Call) goja.Value {
			var items []goja.Value
			for _, pair := range pairs(c) {
				items = append(items, item(pair))
			}
			return u.Must(u.Invoke(u.NewArray(items), "values"))
		})
	}
	_ = prototype.SetSymbol(goja.SymIterator, prototype.Get("entries"))
}
