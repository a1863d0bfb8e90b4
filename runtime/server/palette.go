package server

import (
	"slices"
	"strings"
	"sync"

	"duckflow/editor"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/node"
	"duckflow/runtime/storage"
	"duckflow/runtime/storage/settings"
)

// Palette is the node sets that the engine can run, and which are turned off.
type Palette struct {
	// Packages adds the sets that run in Node.js.
	Packages *npm.Manager

	types map[string]node.Type
	dir   *storage.UserDir

	mu       sync.Mutex
	sets     []editor.NodeSet
	excluded map[string]bool // by type
	disabled map[string]bool // by set
}

// NewPalette keeps the sets whose every type is among types, and lists the
// remaining types as sets that have no dialog.
func NewPalette(sets []editor.NodeSet, types []node.Type, s *settings.Settings, dir *storage.UserDir) (*Palette, error) {
	p := &Palette{types: map[string]node.Type{}, dir: dir, excluded: map[string]bool{}, disabled: map[string]bool{}}
	p.Packages = &npm.Manager{Dir: dir.Path, Policy: s.ExternalModules.Palette, ReadOnly: s.ReadOnly, Includes: s.NodesIncludes, Excludes: s.NodesExcludes}
	for _, t := range types {
		p.types[t.Name] = t
	}
	listed := map[string]bool{}
	for _, set := range sets {
		if !set.EditorOnly && slices.ContainsFunc(set.Types, func(name string) bool { return p.types[name].Name == "" }) {
			continue
		}
		excluded := slices.Contains(s.NodesExcludes, set.File) || s.NodesIncludes != nil && set.File != "" && !slices.Contains(s.NodesIncludes, set.File)
		for _, name := range set.Types {
			listed[name], p.excluded[name] = true, excluded
		}
		if !excluded {
			p.sets = append(p.sets, set)
		}
	}
	for _, t := range types {
		if !listed[t.Name] {
			p.sets = append(p.sets, editor.NodeSet{Module: editor.OwnModule, Name: strings.ReplaceAll(t.Name, " ", "-"), Types: []string{t.Name}})
		}
	}
	var modules map[string]struct {
		Nodes map[string]struct{ Enabled *bool }
	}
	err := dir.ReadConfig("nodes", &modules)
	for module, saved := range modules {
		for name, set := range saved.Nodes {
			p.disabled[module+"/"+name] = set.Enabled != nil && !*set.Enabled
		}
	}
	return p, err
}

// Sets lists the sets in palette order.
func (p *Palette) Sets() []editor.NodeSet { return slices.Concat(p.sets, p.packageSets()) }

func (p *Palette) enabled(set editor.NodeSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.disabled[set.ID()]
}

// Disabled reports a type that the settings exclude or the user turned off.
func (p *Palette) Disabled(nodeType string) bool {
	if p.types[nodeType].Name == "" {
		provider := p.Packages.Catalog().Provider(nodeType)
		return provider != nil && slices.ContainsFunc(provider.Nodes, func(set npm.Set) bool {
			return slices.Contains(set.Types, nodeType) && !p.enabled(packageSet(provider, set))
		})
	}
	return p.excluded[nodeType] || slices.ContainsFunc(p.sets, func(set editor.NodeSet) bool {
		return slices.Contains(set.Types, nodeType) && !p.enabled(set)
	})
}

func (p *Palette) setEnabled(set editor.NodeSet, enabled bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.dir.UpdateConfig("nodes", func(modules map[string]any) {
		saved := map[string]any{"name": set.Name, "module": set.Module, "types": set.Types, "enabled": enabled}
		patch(modules, map[string]any{set.Module: map[string]any{"name": set.Module, "nodes": map[string]any{set.Name: saved}}})
	})
	if err == nil {
		p.disabled[set.ID()] = !enabled
	}
	return err
}
