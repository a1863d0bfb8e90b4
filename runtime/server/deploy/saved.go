package deploy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"

	"duckflow/runtime/flow"
	"duckflow/runtime/storage"
)

// Saved is one revision of the flows. It never changes.
type Saved struct {
	// Flows is a JSON array of nodes, without credentials.
	Flows       json.RawMessage
	Rev         string
	Credentials flow.Credentials

	// unsealed marks credentials that are not yet in their own file.
	unsealed bool
}

// Nodes returns a copy of the flows to edit.
func (s *Saved) Nodes() (nodes []storage.Node) {
	_ = json.Unmarshal(s.Flows, &nodes)
	return nodes
}

// revise moves the credentials that nodes carry into a copy of the known ones.
func revise(nodes []storage.Node, known flow.Credentials) *Saved {
	next := &Saved{Credentials: flow.Credentials{}}
	maps.Copy(next.Credentials, known)
	stripped := make([]storage.Node, len(nodes))
	for i, n := range nodes {
		absorb(next.Credentials, n)
		stripped[i] = n.Without("credentials")
	}
	next.Flows, next.unsealed = storage.Compact(stripped), !sameCredentials(next.Credentials, known)
	sum := sha256.Sum256(next.Flows)
	next.Rev = hex.EncodeToString(sum[:])
	return next
}

func sameCredentials(a, b flow.Credentials) bool {
	return maps.EqualFunc(a, b, func(a, b map[string]any) bool { return reflect.DeepEqual(a, b) })
}
