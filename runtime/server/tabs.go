package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/engine"
	"duckflow/runtime/message"
	"duckflow/runtime/server/deploy"
	"duckflow/runtime/storage"
)

// The /flow endpoints show a tab, or "global", with its nodes nested inside it.

func where(nodes []storage.Node, keep func(storage.Node) bool) []storage.Node {
	return slices.DeleteFunc(append([]storage.Node{}, nodes...), func(n storage.Node) bool { return !keep(n) })
}

func findTab(nodes []storage.Node, id string) (int, error) {
	i := slices.IndexFunc(nodes, func(n storage.Node) bool { return n.Text("id") == id && n.Text("type") == "tab" })
	if i < 0 {
		return 0, notFound("the flow " + id)
	}
	return i, nil
}

func isConfig(n storage.Node) bool {
	kind := n.Text("type")
	return n.Get("x") == nil && n.Get("wires") == nil && kind != "tab" && kind != "subflow" && kind != "group"
}

// nest adds to a tab or subflow what it holds.
func nest(holder storage.Node, all []storage.Node) storage.Node {
	id := holder.Text("id")
	held := where(all, func(n storage.Node) bool { return n.Text("z") == id })
	holder = holder.With("nodes", where(held, func(n storage.Node) bool { return !isConfig(n) }))
	return withAny(holder, "configs", where(held, isConfig))
}

func withAny(holder storage.Node, key string, nodes []storage.Node) storage.Node {
	if len(nodes) == 0 {
		return holder
	}
	return holder.With(key, nodes)
}

// unnest returns what a posted tab or subflow holds under the given keys.
func unnest(holder storage.Node, keys ...string) (all []storage.Node, err error) {
	for _, key := range keys {
		var nodes []storage.Node
		if text := holder.Get(key); text != nil && json.Unmarshal(text, &nodes) != nil {
			return nil, fmt.Errorf("%s must be an array of nodes", key)
		}
		all = append(all, nodes...)
	}
	return all, nil
}

// flatten returns a posted tab or subflow followed by its nodes.
func flatten(holder storage.Node, kind, id string) ([]storage.Node, error) {
	nodes, err := unnest(holder, "nodes", "configs")
	for i, n := range nodes {
		if kind := n.Text("type"); kind == "tab" || kind == "subflow" {
			return nil, errors.New("invalid node type: " + kind)
		}
		nodes[i] = n.With("z", id)
	}
	return slices.Insert(nodes, 0, holder.Without("nodes", "configs", "subflows").With("id", id).With("type", kind)), err
}

func (a *Admin) getTab(c *gin.Context) error {
	all := a.Flows.Saved().Nodes()
	if c.Param("id") != "global" {
		i, err := findTab(all, c.Param("id"))
		if err != nil {
			return err
		}
		return answer(c, nest(all[i].Without("type"), all))
	}
	subflows := where(all, func(n storage.Node) bool { return n.Text("type") == "subflow" })
	for i, subflow := range subflows {
		subflows[i] = nest(subflow, all)
	}
	configs := where(all, func(n storage.Node) bool { return isConfig(n) && n.Text("z") == "" })
	return answer(c, withAny(withAny(storage.Node{}.With("id", "global"), "configs", configs), "subflows", subflows))
}

// editTabs deploys an edit that may not give two nodes one id.
func (a *Admin) editTabs(edit func(all []storage.Node) ([]storage.Node, error)) error {
	_, err := a.Flows.Apply(deploy.Change{Mode: engine.ModifiedFlows, Edit: func(current *deploy.Saved) ([]storage.Node, error) {
		all, err := edit(current.Nodes())
		seen := map[string]bool{}
		for _, n := range all {
			id := n.Text("id")
			if seen[id] {
				return nil, fmt.Errorf("duplicate id %q", id)
			}
			seen[id] = true
		}
		return all, err
	}})
	return err
}

func (a *Admin) postTab(c *gin.Context) error {
	var tab storage.Node
	if err := readJSON(c, &tab); err != nil {
		return err
	}
	if tab.Get("nodes") == nil {
		return errors.New("missing nodes property")
	}
	id := message.NewID()
	if err := a.editTabs(func(all []storage.Node) ([]storage.Node, error) {
		added, err := flatten(tab, "tab", id)
		return append(all, added...), err
	}); err != nil {
		return err
	}
	return answer(c, gin.H{"id": id})
}

func (a *Admin) putTab(c *gin.Context) error {
	var tab storage.Node
	if err := readJSON(c, &tab); err != nil {
		return err
	}
	id := c.Param("id")
	if err := a.editTabs(func(all []storage.Node) ([]storage.Node, error) {
		if id == "global" {
			return replaceGlobal(all, tab)
		}
		all = where(all, func(n storage.Node) bool { return n.Text("z") != id })
		i, missing := findTab(all, id)
		nodes, invalid := flatten(tab, "tab", id)
		if err := errors.Join(missing, invalid); err != nil {
			return nil, err
		}
		all[i] = nodes[0]
		return append(all, nodes[1:]...), nil
	}); err != nil {
		return err
	}
	return answer(c, gin.H{"id": id})
}

func replaceGlobal(all []storage.Node, global storage.Node) ([]storage.Node, error) {
	replaced := map[string]bool{}
	for _, n := range all {
		replaced[n.Text("id")] = n.Text("type") == "subflow" || isConfig(n) && n.Text("z") == ""
	}
	all = where(all, func(n storage.Node) bool { return !replaced[n.Text("id")] && !replaced[n.Text("z")] })
	configs, configsErr := unnest(global, "configs")
	subflows, err := unnest(global, "subflows")
	for _, subflow := range subflows {
		nodes, invalid := flatten(subflow, "subflow", subflow.Text("id"))
		all, err = append(all, nodes...), errors.Join(err, invalid)
	}
	return append(all, configs...), errors.Join(configsErr, err)
}

func (a *Admin) deleteTab(c *gin.Context) error {
	id := c.Param("id")
	if id == "global" {
		return errors.New("not allowed to remove global")
	}
	return noContent(c, a.editTabs(func(all []storage.Node) ([]storage.Node, error) {
		_, err := findTab(all, id)
		return where(all, func(n storage.Node) bool { return n.Text("id") != id && n.Text("z") != id }), err
	}))
}
