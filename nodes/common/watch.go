package common

import "duckflow/runtime/node"

// watching makes the catch, status and complete nodes, which differ only in
// the event that they pass on.
func watching(event node.Event) func(node.Host) (node.Node, error) {
	return func(h node.Host) (node.Node, error) {
		var saved struct {
			Scope    any  `json:"scope"` // null, "group" or a list of ids
			Uncaught bool `json:"uncaught"`
		}
		if err := h.Decode(&saved); err != nil {
			return nil, err
		}
		watch := node.Watch{Event: event, Group: saved.Scope == "group", Uncaught: saved.Uncaught}
		if ids, listed := saved.Scope.([]any); listed {
			watch.Nodes = make([]string, 0, len(ids))
			for _, id := range ids {
				if id, ok := id.(string); ok {
					watch.Nodes = append(watch.Nodes, id)
				}
			}
		}
		h.Watch(watch)
		return relay{h}, nil
	}
}
