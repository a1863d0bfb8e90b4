package engine

import (
	"slices"

	"duckflow/runtime/flow"
	"duckflow/runtime/node"
)

// Hosted returns the nodes of graph that [Options.Host] runs.
func (e *Engine) Hosted(graph *flow.Graph) []*flow.Node {
	return slices.DeleteFunc(slices.Clone(graph.Nodes), func(saved *flow.Node) bool {
		_, hosted := e.hostedType(saved)
		return !hosted
	})
}

// nativeType does not mistake a canvas node for the config node of the same name.
func (e *Engine) nativeType(saved *flow.Node) (node.Type, bool) {
	t, known := e.types[saved.Type]
	return t, known && (!t.Config || !saved.OnCanvas)
}

func (e *Engine) hostedType(saved *flow.Node) (node.Type, bool) {
	if e.options.Host == nil || saved.Role != flow.Ordinary {
		return node.Type{}, false
	}
	_, native := e.nativeType(saved)
	return e.options.Host(saved, native)
}

func (n *instance) NativeConfig(id string) node.Host {
	config := n.engine.nodes[id]
	if config == nil {
		return nil
	}
	if t, native := n.engine.nativeType(config.saved); !native || !t.Config {
		return nil
	}
	return config
}
