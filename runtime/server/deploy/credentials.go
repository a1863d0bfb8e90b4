package deploy

import (
	"encoding/json"
	"maps"
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/node"
	"duckflow/runtime/storage"
)

// unchanged stands, both ways, for a secret that the editor does not know.
const unchanged = "__PWRD__"

// holdsVariables reports the kinds of node whose credentials are variables that the user names.
func holdsVariables(nodeType string) bool {
	return nodeType == "tab" || nodeType == "group" || nodeType == "subflow" || strings.HasPrefix(nodeType, "subflow:")
}

// absorb applies what a node carries to its credentials.
func absorb(all flow.Credentials, n storage.Node) {
	var sent map[string]any
	if json.Unmarshal(n.Get("credentials"), &sent) != nil || sent == nil {
		return
	}
	id := n.Text("id")
	if all[id] = merge(all[id], sent, strings.HasPrefix(n.Text("type"), "subflow")); len(all[id]) == 0 {
		delete(all, id)
	}
}

// merge returns a new map. If whole is set, what was not sent is dropped.
func merge(known, sent map[string]any, whole bool) map[string]any {
	merged := map[string]any{}
	if !whole {
		maps.Copy(merged, known)
	}
	for name, value := range sent {
		text, isText := value.(string)
		variables, isMap := value.(map[string]any)
		switch {
		case isMap && name == "map": // as global-config sends them
			old, _ := known[name].(map[string]any)
			merged[name] = merge(old, variables, true)
		case name == "_", strings.HasPrefix(name, "has_") && !isText:
		case text == unchanged && known[name] != nil:
			merged[name] = known[name]
		case value == nil, text == unchanged, isText && strings.TrimSpace(text) == "":
			delete(merged, name)
		default:
			merged[name] = value
		}
	}
	return merged
}

// Visible is what the editor may know of a node's credentials: that each secret
// is set, and the value only of a field, such as a user name, that is declared plain.
func Visible(nodeType string, declared []node.Credential, stored map[string]any) map[string]any {
	visible := map[string]any{}
	if stored == nil {
		return visible
	}
	if variables, ok := stored["map"].(map[string]any); ok {
		masked := Visible("tab", nil, variables)
		for name := range variables {
			if !strings.HasPrefix(name, "has_") {
				masked[name] = unchanged
			}
		}
		return map[string]any{"map": masked}
	}
	if holdsVariables(nodeType) {
		for name := range stored {
			if !strings.HasPrefix(name, "has_") {
				visible["has_"+name] = true
			}
		}
	}
	for _, field := range declared {
		value := stored[field.Name]
		switch {
		case field.Password:
			visible["has_"+field.Name] = value != nil && value != ""
		case value == nil:
			visible[field.Name] = ""
		default:
			visible[field.Name] = value
		}
		// An uploaded key's dialog treats it as plain, and would save it back empty.
		if strings.HasSuffix(field.Name, "data") && value != nil {
			visible[field.Name] = unchanged
		}
	}
	return visible
}
