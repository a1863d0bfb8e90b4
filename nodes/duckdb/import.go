package duckdb

import (
	"cmp"
	"errors"
	"fmt"

	"duckflow/data/files"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func newImport(h node.Host) (node.Node, error) {
	var settings struct {
		Mode      string         `json:"duckdbimport"`
		Table     string         `json:"importtablename"`
		TableType string         `json:"importtablenameType"`
		File      string         `json:"duckdbimportfile"`
		FileType  string         `json:"duckdbimportfileType"`
		IfExists  files.IfExists `json:"ifExists"`
		SQL       string         `json:"sql"`
		files.ReadOptions
	}
	client, err := NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	remote, err := sourceOf(h)
	var format files.Format
	switch {
	case err != nil || remote != nil:
	case settings.Mode == "import-query":
		err = errors.New("no source is chosen for the query")
	default:
		format, err = formatOf("import", settings.Mode)
	}
	if err != nil {
		return nil, err
	}
	if format == "" && remote == nil {
		return sqlFrom(client, "import"), nil
	}
	ifExists := cmp.Or(settings.IfExists, files.Fail)
	if ifExists != files.Fail && ifExists != files.Append && ifExists != files.Replace {
		return nil, fmt.Errorf("ifExists is %q, not fail, append or replace", ifExists)
	}
	table, tableErr := NewSetting(h, settings.TableType, settings.Table, "table")
	if remote != nil {
		return &transferNode{client, remoteImport{h.Realm(), remote, settings.SQL, table, ifExists}.plan}, tableErr
	}
	file, fileErr := NewSetting(h, settings.FileType, settings.File, "filename")
	return &transferNode{client, func(msg *message.Object) (Query, error) {
		name, tableErr := table.Table(msg)
		paths, fileErr := file.Texts(msg)
		source := files.Source{Paths: paths, Format: format, Options: settings.ReadOptions}
		return files.Import{Source: source, Table: name, IfExists: ifExists}.Run, cmp.Or(tableErr, fileErr)
	}}, errors.Join(tableErr, fileErr, settings.Check())
}
