//go:build integration

package manual

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntegrationBlocks(t *testing.T) {
	for _, p := range pages(t) {
		if len(p.blocks) == 0 {
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			for _, b := range p.blocks {
				s.follow(p, b)
			}
		})
	}
}

func (s *shell) follow(p page, b block) {
	if key, _ := lookUp(elsewhere, p, b); key != "" {
		return
	}
	if b.file != "" {
		s.write(b.file, b.text)
	}
	switch _, check := lookUp(snippets, p, b); {
	case check != nil:
		check(s, b)
	case b.language == "console":
		s.console(b.text)
	case b.language == "sh":
		s.script(b.text)
	case b.language == "sql":
		s.sql(b.text)
	case b.language != "text" && b.file == "":
		s.Errorf("no test runs this block; see doc.go\n%s", b.text)
	}
}

func TestIntegrationTablesAreCurrent(t *testing.T) {
	used := map[string]bool{}
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			key, _ := lookUp(elsewhere, p, b)
			used[key] = true
			key, _ = lookUp(snippets, p, b)
			used[key] = true
		}
	}
	for key := range snippets {
		assert.True(t, used[key], "no block starts like %q", key)
	}
	for key, tests := range elsewhere {
		assert.True(t, used[key], "no block starts like %q", key)
		for file, name := range tests {
			assert.Contains(t, read(t, root, file), name, "the test of %q has gone from %s", key, file)
		}
	}
}
