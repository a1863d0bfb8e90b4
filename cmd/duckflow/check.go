package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"duckflow/nodes"
	"duckflow/runtime/check"
	"duckflow/runtime/host/npm"
)

type checkOptions struct {
	runOptions
	json bool
}

func checkCommand() *cobra.Command {
	var options checkOptions
	command := &cobra.Command{
		Use:   "check FLOW.json|DIR",
		Short: "Say whether a flow can run, without running it",
		Long: "Report each node type as native, hosted (by Node.js, from an npm package) or missing, code that does not compile,\n" +
			"invalid settings and dangling wires. The exit status is 0 if the flow can run whole, 1 if not, and 2 if the file is not a flow.",
		Example: "  duckflow check ~/.node-red\n  duckflow check export.json --userDir ~/.duckflow --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			report, err := options.check(command.Context(), args[0])
			if err != nil {
				fmt.Fprintln(command.ErrOrStderr(), "duckflow:", err)
				return exitCode(2)
			}
			return options.print(command.OutOrStdout(), report)
		},
	}
	options.declareDirectory(command.Flags())
	command.Flags().BoolVar(&options.json, "json", false, "print the report as JSON")
	return command
}

func (o checkOptions) check(ctx context.Context, path string) (*check.Report, error) {
	o.findUserDir(path)
	a, err := o.open(path)
	if err != nil {
		return nil, err
	}
	if isDir(path) {
		path = a.dir.FlowFile
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	credentials, unreadable := a.dir.ReadCredentials()
	_, noNode := npm.Node()
	report, err := check.Flow(ctx, file, check.Options{
		Types: a.types, Disabled: a.palette.Disabled, Credentials: credentials,
		LeftOut: nodes.LeftOut(), Installed: a.palette.Packages.Catalog(), NoHost: noNode,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if unreadable != nil {
		report.Problems = append(report.Problems, check.Problem{Severity: check.Error, Message: unreadable.Error()})
	}
	return report, nil
}

func (o checkOptions) print(out io.Writer, report *check.Report) error {
	if o.json {
		if err := printJSON(out, report); err != nil {
			return err
		}
	} else {
		report.Print(out)
	}
	if report.Count(check.Error) > 0 {
		return exitCode(1)
	}
	return nil
}
