package main

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/data/report"
)

func sqlCommand() *cobra.Command {
	options := database.Options{Dialect: dialect.Extensions}
	var format string
	command := &cobra.Command{
		Use:   "sql [flags] SQL",
		Short: "Run SQL as the DuckDB nodes do, and print the last result",
		Long:  "Run SQL as the DuckDB nodes do, and print the last result. With - for SQL, read it from standard input.",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, release := untilSignal(command.Context())
			defer release()
			return runSQL(ctx, options, format, args[0])
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Path, "db", database.Memory, "the database `file`")
	flags.StringVar(&format, "format", "table", "table, json (one array of objects) or csv")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "open the database without writing to it")
	flags.StringVar(&options.MemoryLimit, "memory-limit", "", "DuckDB's memory limit, such as 256MB")
	flags.BoolVar(&options.AllowExtensions, "allow-extensions", false, "let DuckDB download an extension that the SQL needs")
	return command
}

func runSQL(ctx context.Context, options database.Options, format, script string) error {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	printer, err := report.New(format, out)
	if err != nil {
		return err
	}
	if script == "-" {
		text, err := readText(script)
		if err != nil {
			return err
		}
		script = string(text)
	}
	session := new(database.Pool).Session(options)
	header, err := session.Stream(ctx, script, nil, printer.Page)
	if err == nil {
		err = printer.End(header)
	}
	return errors.Join(err, out.Flush(), session.Close())
}
