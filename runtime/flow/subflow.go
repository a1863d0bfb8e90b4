package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// maxOutputs bounds the output that a subflow's port may say it is wired from.
const maxOutputs = 10_000

// port is an input, output or status output of a subflow.
type port struct {
	Wires []struct {
		ID   string `json:"id"`
		Port int    `json:"port"`
	} `json:"wires"`
}

// expansion is one instance of a subflow.
type expansion struct {
	*builder
	instance   *Node
	definition entry
	inner      map[string]*Node // by saved id
}

// expand adds a copy of a subflow's nodes for one instance, and wires it in.
func (b *builder) expand(instance *Node, definition entry, within []entry) {
	id := Text(definition["id"])
	if slices.ContainsFunc(within, func(outer entry) bool { return Text(outer["id"]) == id }) {
		b.err = fmt.Errorf("the subflow %q contains itself", label(definition))
		return
	}
	within = append(slices.Clip(within), definition)
	var ports struct {
		In     []port `json:"in"`
		Out    []port `json:"out"`
		Status *port  `json:"status"`
	}
	if err := Decode(definition, &ports); err != nil {
		b.err = fmt.Errorf("the subflow %q has malformed ports: %w", label(definition), err)
		return
	}
	scope := &Scope{
		Kind: Subflow, ID: instance.ID, Name: instance.Name, OwnStatus: ports.Status != nil,
		Path: instance.Scope.Flow().Path + "/" + instance.SavedID(),
		Env:  override(envOf(definition), envOf(b.saved[instance.SavedID()])),
	}
	b.nest(scope, instance.Scope)

	x := expansion{b, instance, definition, map[string]*Node{}}
	nodes := x.copyNodes(scope)
	outputs := instance.Wires
	instance.Role, instance.Wires = SubflowInput, make([][]string, 1)
	for _, input := range ports.In[:min(len(ports.In), 1)] {
		for _, wire := range input.Wires {
			if to := x.inner[wire.ID]; to != nil {
				instance.Wires[0] = append(instance.Wires[0], to.ID)
			}
		}
	}
	for i, output := range ports.Out[:min(len(ports.Out), len(outputs))] {
		x.connect(output, outputs[i])
	}
	if ports.Status != nil {
		status := &Node{ID: instance.ID + ":status", Type: "subflow-status", Role: SubflowStatus, OnCanvas: true, Scope: scope}
		x.connect(*ports.Status, []string{status.ID})
		nodes = append(nodes, status)
	}
	if len(b.graph.Nodes)+len(nodes) > maxNodes || b.wires > maxWires {
		b.err = fmt.Errorf("the subflow %q expands the flow past the limit of %d nodes or %d wires", label(within[0]), maxNodes, maxWires)
	}
	for _, n := range nodes {
		b.add(n, within)
	}
}

// copyNodes gives the instance its own nodes, which refer to one another.
func (x expansion) copyNodes(scope *Scope) []*Node {
	var nodes []*Node
	for _, fields := range x.members[Text(x.definition["id"])] {
		n := x.node(maps.Clone(fields))
		n.Alias, n.ID, n.Scope = n.ID, x.instance.ID+"-"+n.ID, x.group(fields, scope, 0)
		x.inner[n.Alias] = n
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		for output, ids := range n.Wires {
			x.wires += len(ids)
			n.Wires[output] = nil
			for _, id := range ids {
				if to := x.inner[id]; to != nil {
					n.Wires[output] = append(n.Wires[output], to.ID)
				}
			}
		}
		for key, field := range n.Fields {
			n.Fields[key] = x.rename(key, field)
		}
		n.Fields["z"] = scope.ID
	}
	return nodes
}

// rename points a field that names nodes of the subflow at the instance's copies.
func (x expansion) rename(key string, field any) any {
	switch field := field.(type) {
	case string:
		if n := x.inner[field]; n != nil && key != "type" && key != "name" {
			return n.ID
		}
	case []any:
		if key == "scope" || key == "links" {
			renamed := make([]any, len(field))
			for i, id := range field {
				renamed[i] = x.rename(key, id)
			}
			return renamed
		}
	}
	return field
}

// connect wires whatever feeds a port of the subflow straight to the given nodes.
func (x expansion) connect(p port, to []string) {
	for _, wire := range p.Wires {
		from := x.inner[wire.ID]
		if wire.ID == Text(x.definition["id"]) {
			from, wire.Port = x.instance, 0
		}
		if from == nil || wire.Port < 0 || wire.Port >= maxOutputs {
			continue
		}
		missing := max(wire.Port+1-len(from.Wires), 0)
		if x.wires += len(to) + missing; x.wires > maxWires {
			return
		}
		from.Wires = append(from.Wires, make([][]string, missing)...)
		from.Wires[wire.Port] = append(from.Wires[wire.Port], to...)
	}
}

// override lays an instance's variables over its subflow's.
func override(env, own []EnvVar) []EnvVar {
	at := make(map[string]int, len(env))
	for i, v := range env {
		at[v.Name] = i
	}
	for _, v := range own {
		if i, inherited := at[v.Name]; inherited {
			v.Owners = append(v.Owners, env[i].Owners...)
			env[i] = v
		} else {
			env = append(env, v)
		}
	}
	return env
}

func label(definition entry) string { return cmp.Or(Text(definition["name"]), Text(definition["id"])) }
