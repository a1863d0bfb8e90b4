//go:build integration

package manual

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const link = `\]\(([^)\s]+)\)`

// anchors returns a page's headings as GitHub spells them in links.
func anchors(p page) []string {
	headings := captures(`(?m)^#+ (.+)$`, p.prose)
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func TestIntegrationLinks(t *testing.T) {
	for _, p := range pages(t) {
		for _, target := range captures(link, p.prose) {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			if file == "" {
				file = path.Base(p.path)
			}
			file = path.Join(path.Dir(p.path), file)
			if _, err := os.Stat(filepath.Join(root, file)); assert.NoError(t, err, p.path) && anchor != "" {
				assert.Contains(t, anchors(readPage(t, file)), anchor, "%s links to %s", p.path, target)
			}
		}
	}
}

func TestIntegrationEveryPageAndExampleIsListed(t *testing.T) {
	all := pages(t)
	for _, p := range all[1:] {
		assert.Contains(t, captures(`(?m)^\| \[.*?`+link, all[0].prose), p.path, "the README's table")
	}
	flows, err := filepath.Glob(root + "/examples/*/flow.json")
	require.NoError(t, err)
	for _, flow := range flows {
		assert.Contains(t, captures(link, readPage(t, "docs/getting-started.md").prose), path.Dir(flow)[len("../"):])
	}
}

func TestIntegrationMakeTargets(t *testing.T) {
	targets := captures(`(?m)^([\w-]+):`, read(t, root, "Makefile"))
	for _, p := range pages(t) {
		assert.Subset(t, targets, captures("(?m)(?:^|`)make ([a-z-]+)(?:`|$| +[A-Z#])", read(t, root, p.path)), p.path)
	}
}

// Each subcommand has a section of docs/cli.md that names its flags, and no page gives it others.
func TestIntegrationCommandsAndFlags(t *testing.T) {
	s, all := newShell(t), pages(t)
	const flag = `(--[a-zA-Z][\w-]*)`
	_, list, _ := strings.Cut(s.run("duckflow --help", ""), "Available Commands:")
	commands := slices.DeleteFunc(captures(`(?m)^  ([a-z][\w-]*) `, list), func(name string) bool { return name == "help" })
	require.Contains(t, commands, "run")
	reference := readPage(t, "docs/cli.md").prose
	shared, _, _ := strings.Cut(reference, "\n## duckflow")
	assert.ElementsMatch(t, commands, captures(`(?m)^## duckflow (\S+)$`, reference))
	for _, name := range commands {
		flags := captures(`(?m)^ +(?:-., )?`+flag, s.run("duckflow "+name+" --help", ""))
		_, section, _ := strings.Cut(reference, "\n## duckflow "+name+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		named := append(captures(flag, section), "--help")
		for _, row := range captures("(?m)^(\\| `-.*) \\|[^|]*\\b"+name+"\\b[^|]*\\|[^|]*\\|$", shared) {
			named = append(named, captures(flag, row)...)
		}
		assert.ElementsMatch(t, flags, slices.Compact(slices.Sorted(slices.Values(named))), "the flags of %s in docs/cli.md", name)
		for _, p := range all {
			uses := captures("`(?:duckflow )?"+name+" ([^`]+)`", p.prose)
			assert.Subset(t, flags, captures(flag, strings.Join(uses, " ")), "%s gives %s a flag that it lacks", p.path, name)
		}
	}
}
