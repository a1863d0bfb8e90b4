package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"duckflow/nodes"
	"duckflow/runtime/console"
	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/node"
)

type runOptions struct {
	once         bool
	injects      []string
	allowMissing bool
}

func runCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run FLOW.json",
		Short: "Run a flow without the editor",
		Long: "Run a flow until SIGINT or SIGTERM, then let it drain.\n" +
			"Debug nodes print one JSON line each to standard output; logs go to standard error.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return options.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	flags.BoolVar(&options.once, "once", false, "fire each inject node once and exit when the flow is idle: 1 if an error was not caught")
	flags.StringArrayVar(&options.injects, "inject", nil, "with --once, fire only the inject nodes with this `name` or id (repeatable)")
	flags.BoolVar(&options.allowMissing, "allow-missing", false, "with --once, run even if some node types are unknown")
	return command
}

func (o runOptions) run(ctx context.Context, path string) error {
	if len(o.injects) > 0 && !o.once {
		return errors.New("--inject needs --once")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	graph, err := flow.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	terminal := console.New(os.Stdout, os.Stderr)
	e := engine.New(engine.Options{Types: nodes.All(), Logger: terminal.Logger(), Observer: terminal, Manual: o.once})
	ctx, release := untilSignal(ctx)
	defer release()
	err = errors.Join(o.drive(ctx, e, graph), drain(e.Close), terminal.Close())
	if err == nil && o.once && e.Uncaught() > 0 {
		return exitCode(1)
	}
	return err
}

func (o runOptions) drive(ctx context.Context, e *engine.Engine, graph *flow.Graph) error {
	if missing := e.Missing(graph); o.once && !o.allowMissing && len(missing) > 0 {
		return missingError(missing)
	}
	if err := e.Deploy(ctx, graph); err != nil {
		return err
	}
	if !o.once {
		<-ctx.Done()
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
	return fmt.Errorf("the flow uses unknown node types, so it would only half run: %s (--allow-missing runs it anyway)",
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
