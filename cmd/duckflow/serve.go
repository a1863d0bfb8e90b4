package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"duckflow/runtime/engine"
	"duckflow/runtime/server"
	"duckflow/runtime/server/comms"
	"duckflow/runtime/server/deploy"
)

type serveOptions struct {
	appOptions
	safe, noEditor bool
	title          string
}

func serveCommand() *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve [flows.json]",
		Short: "Run flows with the editor and the Admin API",
		Long: "Open a user directory, ~/.duckflow by default, as Node-RED would, and run its flows until SIGINT or SIGTERM.\n" +
			"Listening on an address other than loopback needs a login in the settings, or --no-editor.",
		Example: "  duckflow serve --userDir ~/.node-red\n  duckflow serve flows.json --no-editor --host 0.0.0.0",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return options.serve(command.Context(), strings.Join(args, ""))
		},
	}
	flags := command.Flags()
	options.declare(flags)
	flags.BoolVar(&options.safe, "safe", false, "open the editor, but start the flows only at the next deploy")
	flags.BoolVar(&options.noEditor, "no-editor", false, "serve the flows alone: no editor and no Admin API")
	flags.StringVar(&options.title, "title", "", "the `name` of the process in top and ps -c (Linux)")
	flags.Bool("no-telemetry", false, "accepted for Node-RED's sake; duckflow sends none")
	flags.BoolP("help", "?", false, "help for serve") // -h works too.
	return command
}

func (o serveOptions) serve(ctx context.Context, flowFile string) error {
	if err := o.useHome(); err != nil {
		return err
	}
	if o.title != "" {
		_ = os.WriteFile("/proc/self/comm", []byte(o.title), 0) // Other systems have no such name.
	}
	a, err := o.open(flowFile, "")
	if err != nil {
		return err
	}
	expectStart(ctx, a.dir.FlowFile)
	a.log.Info("opening", "userDir", a.dir.Path, "flows", a.dir.FlowFile, "version", version)
	hub := comms.NewHub(a.settings.DebugMaxLength)
	var observer engine.Observer = a.terminal
	if o.noEditor = o.noEditor || a.settings.AdminRoot == ""; !o.noEditor {
		observer, a.log = hub, slog.New(hub.Logs(a.log.Handler()))
	}
	if err := a.startEngine(observer, false); err != nil {
		return err
	}
	ctx, release := untilSignal(ctx)
	defer release()
	return errors.Join(o.drive(ctx, a, hub), a.close())
}

func (o serveOptions) drive(ctx context.Context, a *app, hub *comms.Hub) error {
	flows, err := deploy.Open(deploy.Config{Engine: a.engine, Dir: a.dir, Routes: a.routes, Log: a.log, Retain: hub.Retain, Disabled: a.palette.Disabled})
	if err != nil {
		return err
	}
	defer flows.Close()
	a.host.SaveCredentials = flows.SetCredentials
	if !o.noEditor {
		admin, err := server.NewAdmin(a.site, server.AdminConfig{Flows: flows, Hub: hub, Editor: a.editor, Palette: a.palette, Version: version})
		if err != nil {
			return err
		}
		a.mount(admin)
	}
	// The port comes first, so that a second copy of the same flows never starts.
	if err := a.site.Listen(); err != nil {
		return err
	}
	variable := strings.ToLower(os.Getenv("NODE_RED_ENABLE_SAFE_MODE"))
	safe := o.safe || a.settings.SafeMode || variable != "" && variable != "false"
	if err := flows.Start(safe, a.settings.RuntimeState.Enabled && !o.noEditor); err != nil && o.noEditor {
		return err
	} else if err != nil {
		a.log.Error("the flows could not start", "error", err)
	}
	a.site.Serve()
	settle()
	a.monitor.Supervise(ctx)
	return nil
}

// useHome makes ~/.duckflow the user directory if no flag names one.
func (o *appOptions) useHome() error {
	if o.userDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return errors.Join(errors.New("name a user directory with --userDir"), err)
		}
		o.userDir = filepath.Join(home, ".duckflow")
	}
	return nil
}
