package main

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/pflag"

	"duckflow/editor"
	"duckflow/nodes"
	"duckflow/nodes/duckdb"
	"duckflow/runtime/console"
	"duckflow/runtime/engine"
	"duckflow/runtime/host"
	"duckflow/runtime/node"
	"duckflow/runtime/routes"
	"duckflow/runtime/server"
	"duckflow/runtime/server/auth"
	"duckflow/runtime/server/ops"
	"duckflow/runtime/storage"
	"duckflow/runtime/storage/settings"
)

// appOptions are the flags that run and serve share.
type appOptions struct {
	flags *pflag.FlagSet

	userDir, settingsFile, host, logFormat string
	defines                                []string
	port                                   int
	verbose                                bool
}

// declareDirectory declares the flags that find the files.
func (o *appOptions) declareDirectory(flags *pflag.FlagSet) {
	o.flags = flags
	flags.StringVarP(&o.userDir, "userDir", "u", "", "the user `directory`, with the settings, credentials and context")
	flags.StringVarP(&o.settingsFile, "settings", "s", "", "the settings `file` (default settings.js in the user directory)")
	flags.StringArrayVarP(&o.defines, "define", "D", nil, "override a setting, as `KEY=VALUE` or @FILE.json (repeatable)")
}

func (o *appOptions) declare(flags *pflag.FlagSet) {
	o.declareDirectory(flags)
	flags.IntVarP(&o.port, "port", "p", 1880, "the `port` to listen on, in place of the uiPort setting")
	flags.StringVar(&o.host, "host", "127.0.0.1", "the `address` to listen on, in place of the uiHost setting")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "log at the debug level")
	flags.StringVar(&o.logFormat, "log-format", "text", "the `format` of logs: text or json")
}

// app is an engine with its user directory and its HTTP side.
type app struct {
	settings     *settings.Settings
	nodeSettings nodeSettings
	terminal     *console.Console
	log          *slog.Logger
	dir          *storage.UserDir
	types        []node.Type
	editor       *editor.Editor
	palette      *server.Palette
	routes       *routes.Table
	databases    duckdb.Databases

	// These are set by startEngine.
	engine  *engine.Engine
	host    *host.Host
	monitor *ops.Monitor
	site    *server.Site
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (o *appOptions) loadSettings(extra any) (*settings.Settings, error) {
	source := settings.Source{File: o.settingsFile, Defines: o.defines, Extra: extra}
	if inDir := filepath.Join(o.userDir, "settings.js"); source.File == "" && o.userDir != "" {
		// Any other failure is left for Load to report: the file may hold the login.
		if _, err := os.Lstat(inDir); !errors.Is(err, os.ErrNotExist) {
			source.File = inDir
		}
	}
	for flag, define := range map[string]string{
		"port": "uiPort=" + strconv.Itoa(o.port), "host": "uiHost=" + o.host,
		"log-format": "logging.console.format=" + o.logFormat, "verbose": "logging.console.level=debug",
	} {
		if o.flags.Changed(flag) {
			source.Defines = append(source.Defines, define)
		}
	}
	return settings.Load(source)
}

// open reads the settings and finds the files. flowFile may be "", and
// defaultDir is the user directory if neither a flag nor a setting names one.
func (o *appOptions) open(flowFile, defaultDir string) (a *app, err error) {
	a = &app{terminal: console.New(os.Stdout, os.Stderr), types: nodes.All(), editor: editor.New()}
	if a.settings, err = o.loadSettings(&a.nodeSettings); err != nil {
		return nil, err
	}
	s := a.settings
	if o.flags.Changed("userDir") {
		s.UserDir = o.userDir
	}
	s.UserDir, s.FlowFile = cmp.Or(s.UserDir, o.userDir, defaultDir), cmp.Or(flowFile, s.FlowFile)
	a.log = newLogger(a.terminal, s)
	for _, warning := range s.Warnings {
		a.log.Warn(warning)
	}
	a.routes = &routes.Table{MaxBody: s.APIMaxLength, CORS: s.NodeCORS}
	if a.dir, err = storage.Open(s, a.log); err != nil {
		return nil, err
	}
	if a.palette, err = server.NewPalette(a.editor.NodeSets(), a.types, s, a.dir); err != nil {
		return nil, err
	}
	a.palette.Packages.Log = a.log
	return a, nil
}

func newLogger(terminal *console.Console, s *settings.Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel()}
	if s.Logging.Console.Format == "json" {
		return slog.New(slog.NewJSONHandler(terminal.LogWriter(), options))
	}
	return slog.New(slog.NewTextHandler(terminal.LogWriter(), options))
}

// startEngine starts an engine with no flow; [app.close] ends it.
func (a *app) startEngine(observer engine.Observer, manual bool) error {
	context, err := a.settings.Context()
	if err != nil {
		return err
	}
	login := auth.NewLogin(a.settings.AdminAuth, a.dir)
	a.host = a.newHost(login, observer, manual)
	a.engine = engine.New(engine.Options{
		Host:  a.host.TypeOf,
		Types: a.types, Logger: a.log, Observer: observer, Manual: manual, Context: context, Services: a.services(),
	})
	a.monitor = ops.New(a.engine)
	a.site = server.NewSite(a.settings, a.routes, a.monitor, login, a.log)
	a.site.Host = a.host
	a.monitor.Registry.MustRegister(a.collectors()...)
	return nil
}

func (a *app) close() error {
	return errors.Join(a.site.Close(func() error {
		defer a.host.Close()
		return drain(a.engine.Close)
	}), a.terminal.Close())
}
