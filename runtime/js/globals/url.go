package globals

import (
	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

type urlClasses struct {
	*Library
	state       *goja.Symbol
	url, params *goja.Object
}

type urlState struct {
	*whatwg.Url
	query  *searchParams
	params *goja.Object
}

func (l *Library) newURLClasses() *urlClasses {
	u := &urlClasses{Library: l, state: goja.NewSymbol("state")}
	u.params = u.newParamsClass()
	u.url = u.newURLClass()
	return u
}

// backed returns an object whose state hangs on a prototype of its own, so that
// a message's clone shares it.
func backed[T any](u *urlClasses, prototype *goja.Object, state T) *goja.Object {
	link := u.VM().CreateObject(prototype)
	native.Attach(u.Kit, link, u.state, state)
	return u.VM().CreateObject(link)
}

func stateOf[T any](u *urlClasses, this goja.Value) T {
	state, ok := native.Attached[T](this, u.state)
	if !ok {
		panic(u.Error("TypeError", "ERR_INVALID_THIS", `Value of "this" is of the wrong type`))
	}
	return state
}

func parseURL(input, base goja.Value) (*whatwg.Url, error) {
	if message.IsUndefined(base) {
		return whatwg.Parse(input.String())
	}
	parsed, err := whatwg.Parse(base.String())
	if err != nil {
		return nil, err
	}
	return parsed.Parse(input.String())
}

func (u *urlClasses) mustParse(input, base goja.Value) *whatwg.Url {
	parsed, err := parseURL(input, base)
	if err != nil {
		panic(u.Error("TypeError", "ERR_INVALID_URL", "Invalid URL"))
	}
	return parsed
}

func (u *urlClasses) newURLClass() *goja.Object {
	prototype := u.NewObject()
	wrap := func(parsed *whatwg.Url, prototype *goja.Object) *goja.Object {
		state := &urlState{Url: parsed, query: &searchParams{pairs: parseQuery(parsed.Search()), url: parsed}}
		state.params = backed(u, message.Get(u.params, "prototype").(*goja.Object), state.query)
		return backed(u, prototype, state)
	}
	class := u.Class("URL", prototype, func(c goja.ConstructorCall) *goja.Object {
		return wrap(u.mustParse(c.Argument(0), c.Argument(1)), c.This.Prototype())
	})
	u.Method(class, "parse", func(c native.Call) goja.Value {
		if parsed, err := parseURL(c.Argument(0), c.Argument(1)); err == nil {
			return wrap(parsed, prototype)
		}
		return message.Null
	})
	u.Method(class, "canParse", func(c native.Call) goja.Value {
		_, err := parseURL(c.Argument(0), c.Argument(1))
		return message.Bool(err == nil)
	})
	type url = whatwg.Url
	setHref := func(to *url, href string) { *to = *u.mustParse(message.String(href), message.Undefined) }
	u.urlProperty(prototype, "href", (*url).String, setHref)
	u.urlProperty(prototype, "origin", origin, func(*url, string) {})
	u.urlProperty(prototype, "protocol", (*url).Protocol, (*url).SetProtocol)
	u.urlProperty(prototype, "username", (*url).Username, (*url).SetUsername)
	u.urlProperty(prototype, "password", (*url).Password, (*url).SetPassword)
	u.urlProperty(prototype, "host", (*url).Host, (*url).SetHost)
	u.urlProperty(prototype, "hostname", (*url).Hostname, (*url).SetHostname)
	u.urlProperty(prototype, "port", (*url).Port, (*url).SetPort)
	u.urlProperty(prototype, "pathname", (*url).Pathname, (*url).SetPathname)
	u.urlProperty(prototype, "search", (*url).Search, (*url).SetSearch)
	u.urlProperty(prototype, "hash", (*url).Hash, (*url).SetHash)
	u.Getter(prototype, "searchParams", func(c native.Call) goja.Value { return stateOf[*urlState](u, c.This).params })
	for _, name := range []string{"toString", "toJSON"} {
		u.Method(prototype, name, func(c native.Call) goja.Value { return native.Option(c.This, "href") })
	}
	u.inspectAsText(prototype, "URL")
	return class
}

func (u *urlClasses) inspectAsText(prototype *goja.Object, class string) {
	_ = prototype.SetSymbol(u.inspectSymbol(), func(c native.Call) goja.Value {
		return message.String(class + " { " + quote(c.This.String()) + " }")
	})
}

func (u *urlClasses) urlProperty(prototype *goja.Object, name string, get func(*whatwg.Url) string, set func(*whatwg.Url, string)) {
	getter := u.Function(name, func(c native.Call) goja.Value {
		state := stateOf[*urlState](u, c.This)
		state.query.flush()
		return message.String(get(state.Url))
	})
	setter := u.Function(name, func(c native.Call) goja.Value {
		state := stateOf[*urlState](u, c.This)
		state.query.flush()
		set(state.Url, c.Argument(0).String())
		state.query.pairs = parseQuery(state.Search())
		return nil
	})
	_ = prototype.DefineAccessorProperty(name, getter, setter, goja.FLAG_TRUE, goja.FLAG_TRUE)
}

func origin(url *whatwg.Url) string {
	if !url.IsSpecialScheme() || url.Scheme() == "file" {
		return "null"
	}
	return url.Protocol() + "//" + url.Host()
}
