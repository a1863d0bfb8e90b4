// Package properties reads a setting that has a key=value on each line.
package properties

import (
	"fmt"
	"strings"
)

// Parse reads the text of the named setting, skipping empty lines and those that start with #.
func Parse(setting, text string) (map[string]string, error) {
	properties := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, value, found := strings.Cut(line, "=")
		if !found {
			return nil, fmt.Errorf("line %d of %s is not key=value", i+1, setting)
		}
		properties[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return properties, nil
}
