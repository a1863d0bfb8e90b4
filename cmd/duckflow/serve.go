package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"duckflow/nodes"
	"duckflow/runtime/console"
	"duckflow/runtime/engine"
	"duckflow/runtime/routes"
	"duckflow/runtime/server"
	"duckflow/runtime/storage/safefile"
)

func serveCommand() *cobra.Command {
	var userDir string
	var port int
	command := &cobra.Command{
		Use:   "serve [flows.json]",
		Short: "Run flows with the Admin API",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			terminal, table := console.New(os.Stdout, os.Stderr), &routes.Table{}
			e := engine.New(engine.Options{Types: nodes.All(), Logger: terminal.Logger(), Observer: terminal, Services: []any{table}})
			file := safefile.File{Path: append(args, filepath.Join(userDir, "flows.json"))[0]}
			handler, err := (&server.Server{Engine: e, Routes: table, File: file, Log: terminal.Logger()}).Start()
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return err
			}
			go func() { _ = http.Serve(listener, handler) }()
			ctx, release := untilSignal(command.Context())
			defer release()
			<-ctx.Done()
			return errors.Join(listener.Close(), drain(e.Close), terminal.Close())
		},
	}
	command.Flags().StringVarP(&userDir, "userDir", "u", ".", "the user `directory`")
	command.Flags().IntVarP(&port, "port", "p", 1880, "the port to listen on")
	return command
}
