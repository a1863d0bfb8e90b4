package function

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"duckflow/runtime/format/yaml"
	"duckflow/runtime/message"
	"duckflow/runtime/mustache"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

// templateNode sets a property from a template: its own or, if that is empty,
// msg.template.
type templateNode struct {
	host    node.Host
	text    message.Value
	plain   bool
	format  string
	set     property.Setter
	options mustache.Options

	// The template parsed last, and what it takes from context and env.
	source  string
	parsed  *mustache.Template
	outside map[string]property.Getter
}

func newTemplate(h node.Host) (node.Node, error) {
	var config struct {
		Template  string `json:"template"`
		Field     string `json:"field"`
		FieldType string `json:"fieldType"`
		Syntax    string `json:"syntax"`
		Output    string `json:"output"`
	}
	err := h.Decode(&config)
	if err != nil {
		return nil, err
	}
	n := &templateNode{host: h, text: message.String(config.Template), format: config.Output}
	if n.plain = cmp.Or(config.Syntax, "mustache") != "mustache"; !n.plain {
		if err := n.parse(config.Template); err != nil {
			return nil, err
		}
	}
	n.options.EscapeControls = n.format == "json"
	n.options.Missing = func(name string) (message.Value, error) {
		if get := n.outside[name]; get != nil {
			return get(nil)
		}
		return message.Undefined, nil
	}
	n.set, err = property.CompileSetter(h, cmp.Or(config.FieldType, "msg"), cmp.Or(config.Field, "payload"))
	return n, err
}

var contextName = regexp.MustCompile(`^(flow|global)(?:\[(\w+)\])?\.(.+)`)

func (n *templateNode) parse(source string) error {
	parsed, err := mustache.Parse(source)
	if err != nil {
		return err
	}
	outside := map[string]property.Getter{}
	for _, name := range parsed.Names() {
		if variable, ok := strings.CutPrefix(name, "env."); ok {
			outside[name], err = property.Compile(n.host, "env", variable)
		} else if match := contextName.FindStringSubmatch(name); match != nil {
			scope, store, key := match[1], match[2], match[3]
			if store != "" {
				key = "#:(" + store + ")::" + key
			}
			outside[name], err = property.Compile(n.host, scope, key)
		}
		if err != nil {
			return err
		}
	}
	n.source, n.parsed, n.outside = source, parsed, outside
	return nil
}

func (n *templateNode) Receive(msg *message.Object) error {
	v, err := n.fill(msg)
	if err != nil {
		return err
	}
	switch n.format {
	case "json":
		v, err = n.host.Realm().ParseJSON(v.String())
	case "yaml":
		v, err = yaml.Parse(n.host.Realm(), v.String())
	}
	if err == nil {
		_, err = n.set(msg, v)
	}
	if err == nil {
		n.host.Send(msg)
	}
	return err
}

func (n *templateNode) fill(msg *message.Object) (message.Value, error) {
	template := n.text
	if !template.ToBoolean() && message.HasOwn(msg, "template") {
		template = message.Get(msg, "template")
	}
	if n.plain {
		return template, nil
	}
	source, ok := message.AsString(template)
	if !ok {
		return nil, fmt.Errorf("msg.template must be a string, not %s", message.KindOf(template))
	}
	if source != n.source {
		if err := n.parse(source); err != nil {
			return nil, err
		}
	}
	text, err := n.parsed.Render(n.host.Realm(), msg, n.options)
	return message.String(text), err
}
