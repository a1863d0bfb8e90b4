// Package common holds the nodes that start, watch and link flows.
package common

import (
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "junction", New: newRelay},
		{Name: "inject", New: newInject},
		{Name: "debug", KeepsEmptyName: true, New: newDebug},
		{Name: "complete", New: watching(node.Completions)},
		{Name: "catch", New: watching(node.Errors)},
		{Name: "status", New: watching(node.Statuses)},
		{Name: "link in", New: newLinkIn},
		{Name: "link out", New: newLinkOut},
		{Name: "link call", New: newLinkCall},
		{Name: "comment", New: newInert},
		// The flow loader reads its variables; those of type cred are kept in "map".
		{Name: "global-config", Config: true, Credentials: []node.Credential{{Name: "map", Password: true}}, New: newInert},
	}
}

// relay passes each message on.
type relay struct{ host node.Host }

func newRelay(h node.Host) (node.Node, error) { return relay{h}, nil }

func (r relay) Receive(msg *message.Object) error {
	r.host.Send(msg)
	return nil
}

func newInert(node.Host) (node.Node, error) { return struct{}{}, nil }
