package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

func indexCommand() *cobra.Command {
	options := database.Options{Dialect: dialect.Extensions}
	var table, redis string
	command := &cobra.Command{
		Use:   "index [flags] FOLDER",
		Short: "Index a folder of Parquet files by time, for GIGAPI queries",
		Long: "Index the Parquet files under a folder or an s3:// prefix by their time column, for GIGAPI queries.\n" +
			"Run it again when the files change. Redis's password is taken from REDISCLI_AUTH.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if redis != "" {
				host, port, err := net.SplitHostPort(redis)
				if err != nil {
					host, port = redis, ""
				}
				options.Startup = fmt.Sprintf("CREATE SECRET gigapi (TYPE redis, HOST %s, PORT %s, PASSWORD %s);\n%s",
					sqltext.Quote(host), sqltext.Quote(port), sqltext.Quote(os.Getenv("REDISCLI_AUTH")), options.Startup)
			}
			if options.Path == "" && !sqltext.Mentions(options.Startup, "gigapi") {
				return errors.New("say where to keep the index, with --db or --redis")
			}
			ctx, release := untilSignal(command.Context())
			defer release()
			table = cmp.Or(table, sqltext.QuoteName(path.Base(filepath.ToSlash(files.Canonical(args[0])))))
			session := new(database.Pool).Session(options)
			result, err := session.Query(ctx, fmt.Sprintf("CALL gigapi_index(%s, %s)", sqltext.Quote(table), sqltext.Quote(args[0])), nil)
			if err == nil {
				fmt.Printf("Table %s has %d files from %s\n", table, result.First().Int, args[0])
			}
			return errors.Join(err, session.Close())
		},
	}
	flags := command.Flags()
	flags.StringVar(&table, "table", "", "the table's `name`; by default, the folder's")
	flags.StringVar(&options.Path, "db", "", "keep the index in this database `file`")
	flags.StringVar(&redis, "redis", "", "keep the index in Redis at `host:port`")
	flags.StringVar(&options.Startup, "setup", "", "`SQL` to run first, such as CREATE SECRET")
	return command
}
