package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"duckflow/nodes"
	"duckflow/runtime/tester"
)

type testOptions struct {
	tester.Options
	only    string
	verbose bool
}

func testCommand() *cobra.Command {
	var options testOptions
	command := &cobra.Command{
		Use:   "test [FILE or FOLDER]...",
		Short: "Test flows on a virtual clock, without the network",
		Long: "Run test files: each names a flow, messages to feed into its nodes, and what must arrive where.\n" +
			"A folder stands for the *.test.yaml and *.test.json files under it. The exit status is 1 if a test fails.",
		Example: "  # alarm.test.yaml\n  flow: flows.json\n  steps:\n    - {to: Too hot?, payloads: [18, 31]}\n" +
			"  expect:\n    - {at: Alarm, payloads: [31]}",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			ctx, release := untilSignal(command.Context())
			defer release()
			return options.run(ctx, command.OutOrStdout(), paths)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.only, "run", "", "run only the tests whose name matches this `regexp`")
	flags.BoolVar(&options.InPlace, "in-place", false, "run in the test file's folder, not in a temporary copy of it")
	flags.DurationVar(&options.Timeout, "timeout", time.Minute, "the real time that one test may take")
	flags.BoolVarP(&options.verbose, "verbose", "v", false, "show the log of the tests that pass too")
	return command
}

func (o testOptions) run(ctx context.Context, out io.Writer, roots []string) error {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	o.Types, o.Only = nodes.All(), only.MatchString
	var paths []string
	for _, root := range roots {
		found, err := tester.Find(root)
		if err != nil {
			return err
		}
		paths = append(paths, found...)
	}
	passed, failed := 0, 0
	for _, path := range paths {
		results, err := tester.Run(ctx, path, o.Options)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if len(results) > 0 && results[0].Missing != nil {
			fmt.Fprintf(out, "note %s: these node types are unknown, and do nothing: %s\n", path, strings.Join(results[0].Missing, ", "))
		}
		if err != nil {
			results = append(results, tester.Result{Name: "cannot be run", Failures: []string{err.Error()}})
		}
		for _, result := range results {
			if o.print(out, path, result) {
				passed++
			} else {
				failed++
			}
		}
	}
	if passed+failed == 0 {
		return fmt.Errorf("no test's name matches %q", o.only)
	}
	if fmt.Fprintf(out, "%d passed, %d failed\n", passed, failed); failed > 0 {
		return exitCode(1)
	}
	return nil
}

func (o testOptions) print(out io.Writer, path string, result tester.Result) (passed bool) {
	verdict, lines := "ok  ", result.Failures
	if passed = len(lines) == 0; !passed {
		verdict = "FAIL"
	}
	fmt.Fprintf(out, "%s %s: %s\n", verdict, path, result.Name)
	if o.verbose || !passed {
		for _, line := range result.Log[:min(len(result.Log), 50)] {
			lines = append(lines, "log: "+line)
		}
	}
	for _, line := range lines {
		fmt.Fprintln(out, "    ", strings.ReplaceAll(line, "\n", "\n     "))
	}
	return passed
}
