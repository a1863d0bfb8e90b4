package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func installCommand() *cobra.Command {
	var options appOptions
	command := &cobra.Command{
		Use:   "install PACKAGE...",
		Short: "Install npm packages of nodes",
		Long: "Install packages into a user directory, ~/.duckflow by default, with your npm, and Node-RED's runtime if the machine has none.\n" +
			"A package is whatever `npm install` takes. Its nodes run in a Node.js child.",
		Example: "  duckflow install @flowfuse/node-red-dashboard node-red-node-smooth@0.1.2",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, specs []string) error {
			if err := options.useHome(); err != nil {
				return err
			}
			a, err := options.open("", "")
			if err != nil {
				return err
			}
			ctx, release := untilSignal(command.Context())
			defer release()
			packages := a.palette.Packages
			before := packages.Catalog()
			packages.Output = command.ErrOrStderr()
			if err := packages.Install(ctx, specs...); err != nil {
				return err
			}
			for _, p := range packages.Catalog().Packages {
				if old := before.Package(p.Name); old == nil || old.Version != p.Version || slices.Contains(specs, p.Name) {
					fmt.Fprintf(command.OutOrStdout(), "%s %s: %s\n", p.Name, p.Version, strings.Join(p.Types(), ", "))
				}
			}
			_, err = packages.Runtime(ctx)
			return err
		},
	}
	options.declareDirectory(command.Flags())
	return command
}
