// Command duckflow runs Node-RED flows, with DuckDB inside.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// version is set by the Makefile.
var version = "devel"

func main() {
	if err := execute(); err != nil {
		code, silent := errors.AsType[exitCode](err)
		if !silent {
			fmt.Fprintln(os.Stderr, "duckflow:", err)
			code = 1
		}
		os.Exit(int(code))
	}
}

func execute() error {
	stop, err := startProfile()
	if err != nil {
		return err
	}
	defer stop()
	root := &cobra.Command{
		Use:           "duckflow",
		Short:         "Run Node-RED flows, with DuckDB inside",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: tuneCollector,
	}
	for _, command := range commands() {
		if accepts := command.Args; accepts != nil {
			command.Args = func(command *cobra.Command, args []string) error {
				if err := accepts(command, args); err != nil {
					return fmt.Errorf("%w\nUsage: %s", err, command.UseLine())
				}
				return nil
			}
		}
		root.AddCommand(command)
	}
	return root.Execute()
}

func commands() []*cobra.Command {
	return []*cobra.Command{
		runCommand(),
		checkCommand(),
		installCommand(),
		sqlCommand(),
		indexCommand(),
		ingestCommand(),
		testCommand(),
		serveCommand(),
		hashPasswordCommand(),
	}
}

// exitCode ends a command that has already said what went wrong.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }
