package duckdb

import (
	"context"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// transferNode is an import or export node: it runs what plan makes of each message.
type transferNode struct {
	*Client
	plan func(msg *message.Object) (Query, error)
}

func (n *transferNode) Receive(msg *message.Object) error {
	load, err := n.extensionOf(msg)
	if err != nil {
		return n.Later(err)
	}
	query, err := n.plan(msg)
	if err == nil && query == nil {
		return nil
	}
	if err == nil {
		n.Ask(msg, load.before(query))
	}
	return n.Later(err)
}

// formatOf reads a mode such as import-csv. It returns "" for the mode that
// takes its SQL from the message.
func formatOf(direction, mode string) (files.Format, error) {
	switch format := files.Format(strings.TrimPrefix(mode, direction+"-")); {
	case mode == "" || mode == "msg."+direction:
		return "", nil
	case format == files.CSV || format == files.JSON || format == files.Parquet:
		return format, nil
	}
	return "", fmt.Errorf("duckdb%s is %q, not %[1]s-csv, %[1]s-json, %[1]s-parquet or msg.%[1]s", direction, mode)
}

// sqlFrom returns a node that runs the SQL in a property of each message.
func sqlFrom(client *Client, property string) node.Node {
	return &transferNode{client, func(msg *message.Object) (Query, error) {
		text, err := sqlIn(msg, property)
		if err != nil || newScript(text).empty {
			return nil, err
		}
		return func(ctx context.Context, s *database.Session) (*database.Result, error) {
			return s.Query(ctx, text, nil)
		}, nil
	}}
}
