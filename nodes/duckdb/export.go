package duckdb

import (
	"cmp"
	"context"
	"errors"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/vtable"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newExport(h node.Host) (node.Node, error) {
	var settings struct {
		Mode      string `json:"duckdbexport"`
		Table     string `json:"exporttablename"`
		TableType string `json:"exporttablenameType"`
		File      string `json:"duckdbexportfile"`
		FileType  string `json:"duckdbexportfileType"`
		files.WriteOptions
	}
	client, err := NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	format, err := formatOf("export", settings.Mode)
	if err != nil {
		return nil, err
	}
	if format == "" {
		return sqlFrom(client, "export"), nil
	}
	table, tableErr := NewSetting(h, settings.TableType, settings.Table, "table")
	file, fileErr := NewSetting(h, settings.FileType, settings.File, "filename")
	return &transferNode{client, func(msg *message.Object) (Query, error) {
		name, tableErr := table.Table(msg)
		path, fileErr := file.Text(msg)
		return func(ctx context.Context, session *database.Session) (*database.Result, error) {
			if err := vtable.CheckOutput(ctx, session, name, path); err != nil {
				return nil, err
			}
			return files.Export{Table: name, Path: path, Format: format, Options: settings.WriteOptions}.Run(ctx, session)
		}, cmp.Or(tableErr, fileErr)
	}}, errors.Join(tableErr, fileErr, settings.Check())
}
