package npm

import "duckflow/runtime/flow"

// Libs lists the modules that a function node asks for, which make it run in Node.js.
func Libs(n *flow.Node) (modules []string) {
	if n.Type != "function" {
		return nil
	}
	libs, _ := n.Fields["libs"].([]any)
	for _, lib := range libs {
		fields, _ := lib.(map[string]any)
		name, _ := fields["var"].(string)
		if module, _ := fields["module"].(string); name != "" && module != "" {
			modules = append(modules, module)
		}
	}
	return modules
}
