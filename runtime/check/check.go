// Package check says whether a flow can run, without running any of it.
package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/node"
)

// Support says where the nodes of a type run.
type Support string

// The kinds of support.
const (
	Native  Support = "native"
	Hosted  Support = "hosted"
	Missing Support = "missing"
)

// Severity says whether a problem keeps a part of the flow from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is a fault of one node or, if Node is "", of the file.
type Problem struct {
	// Node is the id that the node is saved under.
	Node     string   `json:"node"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Name     string   `json:"name,omitempty"`
	Type     string   `json:"type,omitempty"`
	// Tab is the name of the tab or subflow that holds the node.
	Tab string `json:"tab,omitempty"`
}

// Report is what [Flow] found.
type Report struct {
	Types map[string]Support `json:"types"`
	// Packages names the npm package of a hosted or missing type, if it is known.
	Packages map[string]string `json:"packages"`
	Problems []Problem         `json:"problems"`
}

// Count counts the problems of one severity.
func (r *Report) Count(severity Severity) (count int) {
	for _, p := range r.Problems {
		if p.Severity == severity {
			count++
		}
	}
	return count
}

// Options describe the installation that would run the flow.
type Options struct {
	Types []node.Type
	// LeftOut says why this build lacks a type that others have.
	LeftOut map[string]string
	// Disabled reports a type that the user has turned off.
	Disabled    func(nodeType string) bool
	Installed   *npm.Catalog
	Credentials flow.Credentials
	// NoHost, if not nil, is why hosted nodes cannot run.
	NoHost error
}

type checker struct {
	Options
	report  *Report
	entries []map[string]any
	saved   map[string]map[string]any
	running map[string]bool // by saved id
	seen    map[Problem]bool
}

// Flow checks a flow file. It fails only if the file is not one.
func Flow(ctx context.Context, file []byte, options Options) (*Report, error) {
	entries, err := flow.Entries(file)
	if err != nil {
		return nil, err
	}
	c := &checker{
		Options: options, entries: entries, saved: map[string]map[string]any{}, running: map[string]bool{}, seen: map[Problem]bool{},
		report: &Report{Types: map[string]Support{}, Packages: map[string]string{}, Problems: []Problem{}},
	}
	for _, fields := range entries {
		c.saved[flow.Text(fields["id"])] = fields
	}
	graph, err := flow.Build(entries)
	if err != nil {
		c.add("", Error, err.Error())
		graph = &flow.Graph{}
	}
	for _, warning := range graph.Warnings {
		c.add("", Warning, warning)
	}
	for _, n := range graph.Nodes {
		c.running[n.SavedID()] = true
	}
	c.checkTypes()
	c.checkWires()
	if err := c.checkSettings(ctx, graph); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.report.Problems, func(a, b Problem) int { return cmp.Compare(a.Tab, b.Tab) })
	return c.report, nil
}

// add records a problem once, however many instances its subflow has.
func (c *checker) add(id string, severity Severity, message string) {
	fields := c.saved[id]
	tab := c.saved[flow.Text(fields["z"])]
	p := Problem{
		Node: id, Severity: severity, Message: message, Type: flow.Text(fields["type"]),
		Name: cmp.Or(flow.Text(fields["name"]), flow.Text(fields["label"])),
		Tab:  cmp.Or(flow.Text(tab["label"]), flow.Text(tab["name"]), flow.Text(tab["id"])),
	}
	if !c.seen[p] {
		c.seen[p], c.report.Problems = true, append(c.report.Problems, p)
	}
}

func (c *checker) checkTypes() {
	declared := c.declaredPackages()
	for _, fields := range c.entries {
		n := &flow.Node{ID: flow.Text(fields["id"]), Type: flow.Text(fields["type"]), Fields: fields}
		definition, isInstance := strings.CutPrefix(n.Type, "subflow:")
		if n.Type == "tab" || n.Type == "group" || n.Type == "subflow" || isInstance && c.saved[definition]["type"] == "subflow" {
			continue
		}
		support, fault := c.classify(n, declared)
		if c.report.Types[n.Type] == "" || c.report.Types[n.Type] == Native {
			c.report.Types[n.Type] = support
		}
		if fault != "" && c.running[n.ID] {
			c.add(n.ID, Error, fault)
		} else if fault != "" {
			c.add(n.ID, Warning, fault+"; the node is disabled or unused")
		}
	}
}

func (c *checker) classify(n *flow.Node, declared []string) (_ Support, fault string) {
	onCanvas := n.Fields["wires"] != nil || n.Fields["x"] != nil
	native := slices.ContainsFunc(c.Types, func(t node.Type) bool { return t.Name == n.Type && (!t.Config || !onCanvas) })
	provider := c.Installed.Provider(n.Type)
	switch {
	case c.Disabled(n.Type):
		return Missing, fmt.Sprintf("the node type %q is turned off, in the palette or the settings", n.Type)
	case native && npm.Libs(n) == nil:
		return Native, ""
	case native || provider != nil:
		if !native {
			c.report.Packages[n.Type] = provider.Name
		}
		if c.NoHost != nil {
			fault = c.NoHost.Error()
		}
		return Hosted, fault
	case c.LeftOut[n.Type] != "":
		return Missing, fmt.Sprintf("the node type %q is missing: %s", n.Type, c.LeftOut[n.Type])
	case strings.HasPrefix(n.Type, "subflow:"):
		return Missing, "the subflow that this is an instance of is not in the file"
	}
	fault = fmt.Sprintf("the node type %q is missing", n.Type)
	switch candidates := candidates(n.Type, declared); len(candidates) {
	case 0:
	case 1:
		c.report.Packages[n.Type] = candidates[0]
		fault += ": install " + candidates[0]
	default:
		fault += ": it is in one of " + strings.Join(candidates, ", ")
	}
	return Missing, fault
}

// declaredPackages lists what the flow says that it needs, and is not installed.
func (c *checker) declaredPackages() (names []string) {
	for _, fields := range c.entries {
		if modules, ok := fields["modules"].(map[string]any); ok && fields["type"] == "global-config" {
			names = slices.AppendSeq(names, maps.Keys(modules))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return c.Installed.Package(name) != nil })
}

// candidates narrows the packages that may have a type. A flow lists its
// packages, but not which types each has.
func candidates(nodeType string, declared []string) []string {
	if common := npm.CommonProvider(nodeType); common != "" {
		return []string{common}
	}
	declared = slices.DeleteFunc(slices.Clone(declared), func(name string) bool {
		return len(declared) > 1 && slices.ContainsFunc(npm.CommonPackages(), func(p npm.Common) bool { return p.Name == name })
	})
	word := strings.ToLower(nodeType[:strings.IndexAny(nodeType+" ", " -_")])
	if alike := slices.DeleteFunc(slices.Clone(declared), func(name string) bool { return !strings.Contains(name, word) }); len(alike) > 0 {
		return alike
	}
	return declared
}

func (c *checker) checkWires() {
	for _, fields := range c.entries {
		id := flow.Text(fields["id"])
		var ends struct {
			Wires [][]string `json:"wires"`
		}
		_ = flow.Decode(fields, &ends) // What is no list of ids is no wire either.
		for output, targets := range ends.Wires {
			for _, to := range targets {
				if c.saved[to] == nil {
					c.add(id, Warning, fmt.Sprintf("output %d is wired to %q, which is not in the file", output+1, to))
				}
			}
		}
		links, _ := fields["links"].([]any)
		for _, link := range links {
			if to := flow.Text(link); c.saved[to] == nil && strings.HasPrefix(flow.Text(fields["type"]), "link ") && fields["mode"] != "return" && fields["linkType"] != "dynamic" {
				severity := Warning
				if fields["type"] == "link call" && c.running[id] {
					severity = Error // Every message fails.
				}
				c.add(id, severity, fmt.Sprintf("it is linked to %q, which is not in the file", to))
			}
		}
	}
}
