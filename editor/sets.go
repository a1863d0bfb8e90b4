package editor

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The modules that built-in nodes belong to.
const (
	coreModule = "node-red"
	OwnModule  = "duckflow"
)

// NodeSet is the dialogs of one or more node types, or one plugin.
type NodeSet struct {
	Module, Name, Version string
	Types                 []string
	// File is what the nodesExcludes setting calls the set.
	File string
	// EditorOnly marks types that the engine need not know.
	EditorOnly bool
	// HTML returns the definitions, forms and help; nil means that there are none.
	HTML func(language string) []byte
	// Messages, if not nil, returns the set's own catalogue of texts.
	Messages func(language string) json.RawMessage
}

// ID is how the Admin API names the set.
func (s NodeSet) ID() string { return s.Module + "/" + s.Name }

// coreFiles lists the files of @node-red/nodes in palette order, each with its
// types, so that the Admin API knows them even without the editor.
const coreFiles = `common/05-junction:junction
common/20-inject:inject
common/21-debug:debug
common/24-complete:complete
common/25-catch:catch
common/25-status:status
common/60-link:link in,link out,link call
common/90-comment:comment
common/91-global-config:global-config
common/98-unknown:unknown
function/10-function:function
function/10-switch:switch
function/15-change:change
function/16-range:range
function/80-template:template
function/89-delay:delay
function/89-trigger:trigger
function/90-exec:exec
function/rbe:rbe
network/05-tls:tls-config
network/06-httpproxy:http proxy
network/10-mqtt:mqtt in,mqtt out,mqtt-broker
network/21-httpin:http in,http response
network/21-httprequest:http request
network/22-websocket:websocket in,websocket out,websocket-listener,websocket-client
network/31-tcpin:tcp in,tcp out,tcp request
network/32-udp:udp in,udp out
parsers/70-CSV:csv
parsers/70-HTML:html
parsers/70-JSON:json
parsers/70-XML:xml
parsers/70-YAML:yaml
sequence/17-split:split,join
sequence/18-sort:sort
sequence/19-batch:batch
storage/10-file:file,file in
storage/23-watch:watch`

// NodeSets lists every set that has a dialog: Node-RED's, then those in nodes/.
func (e *Editor) NodeSets() (sets []NodeSet) {
	for line := range strings.SplitSeq(coreFiles, "\n") {
		file, types, _ := strings.Cut(line, ":")
		sets = append(sets, NodeSet{
			Module: coreModule, Name: strings.TrimLeft(path.Base(file), "0123456789-"), Version: Version,
			Types: strings.Split(types, ","), File: path.Base(file) + ".js",
			EditorOnly: slices.Contains([]string{"junction", "comment", "global-config", "unknown"}, types),
			HTML:       func(language string) []byte { return e.coreHTML(file+".html", language) },
		})
	}
	return append(sets, ownSets("nodes")...)
}

func (e *Editor) coreHTML(file, language string) []byte {
	help := e.localised("locales/nodes", language, file)
	if help == nil {
		help = e.localised("locales/nodes", "en-US", file)
	}
	return append(read(e.archive(), "nodes/"+file), help...)
}

// Plugins lists what is in plugins/.
func (e *Editor) Plugins() []NodeSet { return ownSets("plugins") }

var templateName = regexp.MustCompile(`data-template-name=["']([^"']+)`)

// ownSets makes a set of each NAME.js, NAME.html and NAME.css in a directory.
// Its types are those that NAME.html has a form for.
func ownSets(directory string) (sets []NodeSet) {
	scripts, _ := fs.Glob(own, directory+"/*.js")
	if at := slices.Index(scripts, "nodes/duckdb.js"); at > 0 { // They lead the palette's data nodes.
		scripts = slices.Concat(scripts[at:], scripts[:at])
	}
	for _, script := range scripts {
		base := strings.TrimSuffix(script, ".js")
		set := NodeSet{Module: OwnModule, Name: path.Base(base), Version: Version, HTML: func(string) []byte {
			// The function keeps a script's constants from clashing with another's.
			return slices.Concat([]byte("<style>"), read(own, base+".css"), []byte("</style>\n"), read(own, base+".html"),
				[]byte("<script type=\"text/javascript\">(() => {\n"), read(own, script), []byte("})();</script>\n"))
		}}
		if directory == "nodes" {
			for _, match := range templateName.FindAllSubmatch(read(own, base+".html"), -1) {
				set.Types = append(set.Types, string(match[1]))
			}
		}
		sets = append(sets, set)
	}
	return sets
}
