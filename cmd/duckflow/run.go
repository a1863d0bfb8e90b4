package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/node"
	"duckflow/runtime/server/deploy"
	"duckflow/runtime/storage"
)

type runOptions struct {
	appOptions
	once         bool
	injects      []string
	allowMissing bool
}

func runCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run FLOW.json|DIR",
		Short: "Run a flow without the editor",
		Long: "Run a flow until SIGINT or SIGTERM, then let it drain.\n" +
			"Debug nodes print one JSON line each to standard output; logs go to standard error.\n" +
			"It listens if the flow has HTTP endpoints or --port is given. In a user directory, it reads the settings and credentials.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return options.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	options.declare(flags)
	flags.BoolVar(&options.once, "once", false, "fire each inject node once and exit when the flow is idle: 1 if an error was not caught")
	flags.StringArrayVar(&options.injects, "inject", nil, "with --once, fire only the inject nodes with this `name` or id (repeatable)")
	flags.BoolVar(&options.allowMissing, "allow-missing", false, "with --once, run even if some node types are unknown")
	return command
}

func (o runOptions) run(ctx context.Context, path string) error {
	if len(o.injects) > 0 && !o.once {
		return errors.New("--inject needs --once")
	}
	o.findUserDir(path)
	a, err := o.open(path)
	if err != nil {
		return err
	}
	expectStart(ctx, a.dir.FlowFile)
	deployment, err := readDeployment(a, path)
	if err != nil {
		return err
	}
	if err := a.startEngine(a.terminal, o.once); err != nil {
		return err
	}
	ctx, release := untilSignal(ctx)
	defer release()
	err = errors.Join(o.drive(ctx, a, deployment), a.close())
	if err == nil && o.once && a.engine.Uncaught() > 0 {
		return exitCode(1)
	}
	return err
}

// findUserDir takes the flow's own directory for the user directory if it
// looks like one. A settings.js alone does not count: it may be anyone's code.
func (o *runOptions) findUserDir(path string) {
	switch directory := filepath.Dir(path); {
	case o.userDir != "":
	case isDir(path):
		o.userDir = path
	case exists(storage.CredentialsBeside(path)) || exists(filepath.Join(directory, ".config.runtime.json")) || exists(filepath.Join(directory, ".config.json")):
		o.userDir = directory
	}
}

func (o *runOptions) open(path string) (*app, error) {
	if isDir(path) {
		return o.appOptions.open("", ".")
	}
	flowFile, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	a, err := o.appOptions.open(flowFile, filepath.Dir(path))
	// A flow file on its own uses what `duckflow install` installs, and gets nothing installed beside it.
	if home := new(appOptions); err == nil && o.userDir == "" && a.dir.Path == filepath.Dir(flowFile) &&
		!isDir(filepath.Join(a.dir.Path, "node_modules")) && home.useHome() == nil {
		a.palette.Packages.Dir = home.userDir
	}
	return a, err
}

// readDeployment turns to the last good copy only if the flow file is damaged,
// so that running a flow leaves no copy beside it.
func readDeployment(a *app, path string) (d engine.Deployment, err error) {
	if isDir(path) {
		path = a.dir.FlowFile
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return d, err
	}
	if d.Graph, err = flow.Parse(text); err != nil {
		restored, damaged := a.dir.ReadFlows()
		if damaged != nil || restored == nil {
			return d, fmt.Errorf("%s: %w", path, err)
		}
		if d.Graph, err = flow.Parse(storage.Compact(restored)); err != nil {
			return d, fmt.Errorf("%s: %w", path, err)
		}
	}
	deploy.Disable(d.Graph, a.palette.Disabled)
	d.Credentials, err = a.dir.ReadCredentials()
	return d, err
}

func (o runOptions) drive(ctx context.Context, a *app, deployment engine.Deployment) error {
	e := a.engine
	if missing := e.Missing(deployment.Graph); o.once && !o.allowMissing && len(missing) > 0 {
		return missingError(missing)
	}
	hosted := a.hostedTypes(deployment)
	if o.once && !o.allowMissing && hosted != nil {
		if err := a.host.Prepare(ctx, hosted); err != nil {
			return fmt.Errorf("the flow would only half run: %w", err)
		}
	}
	portGiven := o.flags.Changed("port")
	if portGiven {
		if err := a.site.Listen(); err != nil {
			return err
		}
	}
	if err := e.DeployWith(ctx, deployment); err != nil {
		return err
	}
	if !o.once && !portGiven && (a.routes.Len() > 0 || a.settings.Static != nil || hosted != nil && a.host.Serves(ctx)) {
		if err := a.site.Listen(); err != nil {
			return err
		}
	}
	a.site.Serve()
	settle()
	if !o.once {
		a.monitor.Supervise(ctx)
		return nil
	}
	buttons, err := e.Buttons(ctx)
	if err != nil {
		return err
	}
	ids, err := chooseButtons(buttons, o.injects)
	if err != nil {
		return err
	}
	if err := e.Press(ctx, ids...); err != nil {
		return err
	}
	return e.WaitIdle(ctx)
}

func missingError(missing []*flow.Node) error {
	var types []string
	for _, n := range missing {
		types = append(types, fmt.Sprintf("%q", n.Type))
	}
	slices.Sort(types)
	return fmt.Errorf("the flow uses unknown node types, so it would only half run: %s (`duckflow check` says more; --allow-missing runs it anyway)",
		strings.Join(slices.Compact(types), ", "))
}

// chooseButtons returns the ids of the buttons with the given names or ids, or of all.
func chooseButtons(buttons []node.Info, wanted []string) ([]string, error) {
	var ids, labels []string
	for _, b := range buttons {
		labels = append(labels, fmt.Sprintf("%q", b.Label()))
		if len(wanted) == 0 || slices.Contains(wanted, b.Name) || slices.Contains(wanted, b.ID) {
			ids = append(ids, b.ID)
		}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(buttons, func(b node.Info) bool { return b.Name == name || b.ID == name }) {
			return nil, fmt.Errorf("no inject node is named %q; the flow has [%s]", name, strings.Join(labels, ", "))
		}
	}
	return ids, nil
}
