package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/data/druid"
)

func ingestCommand() *cobra.Command {
	options := database.Options{Dialect: dialect.Extensions}
	command := &cobra.Command{
		Use:   "ingest SPEC.json --db FILE",
		Short: "Run an Apache Druid ingestion spec into a DuckDB table",
		Long:  "Run an Apache Druid ingestion spec into the table that its dataSource names, and print a report as JSON. With - for the spec, read it from standard input.",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, release := untilSignal(command.Context())
			defer release()
			return ingest(ctx, options, args[0])
		},
	}
	command.Flags().StringVar(&options.Path, "db", "", "the database `file`, which is created if need be; :memory: for a trial run")
	command.Flags().StringVar(&options.MemoryLimit, "memory-limit", "", "DuckDB's memory limit, such as 256MB")
	_ = command.MarkFlagRequired("db")
	return command
}

func ingest(ctx context.Context, options database.Options, path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	spec, err := druid.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	session := new(database.Pool).Session(options)
	report, err := spec.Run(ctx, session)
	if err = errors.Join(err, session.Close()); err != nil {
		return err
	}
	return printJSON(os.Stdout, report)
}
