// Package settings reads Node-RED's settings.js, which is a program: it runs
// in goja with as much of Node.js as such files commonly use.
package settings

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"duckflow/runtime/flow"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/message"
	"duckflow/runtime/routes"
)

// Source says where settings come from.
type Source struct {
	// File is a settings.js or a JSON file; "" gives the defaults.
	File string
	// Defines are -D arguments: KEY.PATH=VALUE, or @FILE for a JSON file of them.
	Defines []string
	// Extra, if not nil, points to a struct that takes further settings by json
	// tag, such as those of nodes.
	Extra any
}

// Settings are the settings that duckflow honours, under Node-RED's names. To
// honour another, add a field: any key without one is reported as ignored.
type Settings struct {
	Source Source `json:"-"`
	// Warnings name what was ignored.
	Warnings []string `json:"-"`

	UserDir        string `json:"userDir"`
	FlowFile       string `json:"flowFile"`
	FlowFilePretty bool   `json:"flowFilePretty"`
	ReadOnly       bool   `json:"readOnly"`
	SafeMode       bool   `json:"safeMode"`
	// CredentialSecret is a string, false for no encryption, or nil for a generated key.
	CredentialSecret any `json:"credentialSecret"`

	UIHost               string  `json:"uiHost"`
	UIPort               int     `json:"uiPort"`
	HTTPS                *HTTPS  `json:"https"`
	HTTPSRefreshInterval float64 `json:"httpsRefreshInterval"`
	RequireHTTPS         bool    `json:"requireHttps"`
	APIMaxLength         int64   `json:"apiMaxLength"`

	// AdminRoot and NodeRoot start and end with a slash, or are "" for off.
	AdminRoot     string       `json:"httpAdminRoot"`
	AdminAuth     *AdminAuth   `json:"adminAuth"`
	AdminBasic    *Basic       `json:"httpAdminAuth"`
	AdminCORS     *routes.CORS `json:"httpAdminCors"`
	AdminHosts    []string     `json:"adminHosts"`
	DisableEditor bool         `json:"disableEditor"`
	NodeRoot      string       `json:"httpNodeRoot"`
	NodeAuth      *Basic       `json:"httpNodeAuth"`
	NodeCORS      *routes.CORS `json:"httpNodeCors"`
	Static        []Static     `json:"httpStatic"`
	StaticRoot    string       `json:"httpStaticRoot"`
	StaticAuth    *Basic       `json:"httpStaticAuth"`
	StaticCORS    *routes.CORS `json:"httpStaticCors"`

	ContextStorage map[string]any `json:"contextStorage"`
	NodesExcludes  []string       `json:"nodesExcludes"`
	NodesIncludes  []string       `json:"nodesIncludes"`

	ExternalModules struct {
		Palette npm.Policy     `json:"palette"`
		Modules map[string]any `json:"modules"`
	} `json:"externalModules"`

	Logging struct {
		Console Console `json:"console"`
	} `json:"logging"`
	Diagnostics             Feature        `json:"diagnostics"`
	RuntimeState            Feature        `json:"runtimeState"`
	DebugMaxLength          int            `json:"debugMaxLength"`
	FunctionExternalModules bool           `json:"functionExternalModules"`
	FunctionTimeout         float64        `json:"functionTimeout"`
	EditorTheme             EditorTheme    `json:"editorTheme"`
	PaletteCategories       []string       `json:"paletteCategories"`
	NodeDefaults            map[string]any `json:"nodeDefaults"`

	storeOrder []string
	hasGlobals bool
}

// AdminAuth is the editor's login.
type AdminAuth struct {
	Type  string `json:"type"`
	Users []User `json:"users"`
	// Default is what a visitor may do without logging in.
	Default *User   `json:"default"`
	Tokens  []Token `json:"tokens"`
	// SessionExpiryTime is in seconds.
	SessionExpiryTime int `json:"sessionExpiryTime"`
}

// User can log in. Password is a bcrypt hash.
type User struct {
	Username    string   `json:"username"`
	Password    string   `json:"password"`
	Permissions []string `json:"permissions"`
}

// Token is a fixed bearer token of a user.
type Token struct {
	Token string   `json:"token"`
	User  string   `json:"user"`
	Scope []string `json:"scope"`
}

// Basic is an HTTP Basic login. Pass is a bcrypt or MD5 hash.
type Basic struct {
	User string `json:"user"`
	Pass string `json:"pass"`
}

// HTTPS holds PEM text, as Node.js's https.createServer takes it.
type HTTPS struct {
	Key                string   `json:"key"`
	Cert               string   `json:"cert"`
	CA                 []string `json:"ca"`
	RequestCert        bool     `json:"requestCert"`
	RejectUnauthorized *bool    `json:"rejectUnauthorized"`
	MinVersion         string   `json:"minVersion"`
}

// Static is a directory of files to serve.
type Static struct {
	Path string       `json:"path"`
	Root string       `json:"root"`
	CORS *routes.CORS `json:"cors"`
}

// Console says what is logged, and how.
type Console struct {
	Level string `json:"level"`
	Audit bool   `json:"audit"`
	// Format is "text" or "json".
	Format string `json:"format"`
}

// Feature is an endpoint, and whether the editor shows it.
type Feature struct {
	Enabled bool `json:"enabled"`
	UI      bool `json:"ui"`
}

// EditorTheme is the part of editorTheme that has an effect.
type EditorTheme struct {
	Page struct {
		Title string `json:"title"`
	} `json:"page"`
	Header struct {
		Title string `json:"title"`
		URL   string `json:"url"`
	} `json:"header"`
	Projects struct {
		Enabled bool `json:"enabled"`
	} `json:"projects"`
	Palette struct {
		Categories any      `json:"categories"`
		Catalogues []string `json:"catalogues"`
		Editable   *bool    `json:"editable"`
		Theme      any      `json:"theme"`
	} `json:"palette"`
	CodeEditor struct {
		Options map[string]any `json:"options"`
	} `json:"codeEditor"`
	MarkdownEditor map[string]any `json:"markdownEditor"`
	Menu           map[string]any `json:"menu"`
	Keymap         map[string]any `json:"keymap"`
	DeployButton   map[string]any `json:"deployButton"`
}

// Load evaluates the settings. It fails rather than ignore one that guards access.
func Load(source Source) (*Settings, error) {
	s := &Settings{
		Source: source, UIPort: 1880, DebugMaxLength: 1000, FlowFilePretty: source.File == "", FunctionExternalModules: true,
		Diagnostics: Feature{true, true}, RuntimeState: Feature{true, true},
	}
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(source.File, "settings"), err)
	}
	return s, nil
}

func (s *Settings) load() error {
	p := newProgram(message.NewRealm())
	exported, err := p.evaluate(s.Source)
	if err != nil {
		return err
	}
	tree, err := p.export(exported)
	if err != nil {
		return err
	}
	if stores, ok := message.AsObject(message.Get(exported, "contextStorage")); ok {
		s.storeOrder = message.Keys(stores)
	}
	if globals, ok := message.AsObject(message.Get(exported, "functionGlobalContext")); ok {
		s.hasGlobals = len(message.Keys(globals)) > 0
	}
	if err := modernise(tree); err != nil {
		return err
	}
	ignored, err := prune(tree, s.Source.Extra)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.unavailable)) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the module %q is not available to settings: %s", name, p.unavailable[name]))
	}
	if len(ignored) > 0 {
		s.Warnings = append(s.Warnings, "these settings are ignored: "+strings.Join(ignored, ", "))
	}
	if err := flow.Decode(tree, s); err != nil {
		return err
	}
	if s.Source.Extra != nil {
		if err := flow.Decode(tree, s.Source.Extra); err != nil {
			return err
		}
	}
	s.UIHost = cmp.Or(s.UIHost, "127.0.0.1")
	return s.validate()
}

// LogLevel is the least level that is logged.
func (s *Settings) LogLevel() slog.Level {
	return map[string]slog.Level{
		"off": slog.LevelError + 8, "fatal": slog.LevelError + 4, "error": slog.LevelError,
		"warn": slog.LevelWarn, "debug": slog.LevelDebug, "trace": slog.LevelDebug,
	}[s.Logging.Console.Level]
}
