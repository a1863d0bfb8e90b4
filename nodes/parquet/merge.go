// Package parquet holds the node that merges Parquet files.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/parquet"
	"duckflow/data/value"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type { return []node.Type{{Name: "parquet merge", New: newMerge}} }

type mergeNode struct {
	*duckdb.Client
	inputs, output duckdb.Setting
	merge          parquet.Merge
}

func newMerge(h node.Host) (node.Node, error) {
	var settings struct {
		Files        string             `json:"files"`
		FilesType    string             `json:"filesType"`
		Output       string             `json:"output"`
		OutputType   string             `json:"outputType"`
		Rename       []parquet.Rename   `json:"rename"`
		Compute      []parquet.Computed `json:"compute"`
		Filter       string             `json:"filter"`
		Drop         []string           `json:"drop"`
		Sort         string             `json:"sort"`
		Compression  string             `json:"compression"`
		DeleteInputs bool               `json:"deleteInputs"`
	}
	client, err := duckdb.NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	switch {
	case slices.ContainsFunc(settings.Rename, func(r parquet.Rename) bool { return r.From == "" || r.To == "" }):
		return nil, errors.New("a rename needs both the old and the new name")
	case slices.ContainsFunc(settings.Compute, func(c parquet.Computed) bool { return c.Name == "" || strings.TrimSpace(c.Expression) == "" }):
		return nil, errors.New("a computed column needs both a name and an expression")
	}
	inputs, inputsErr := duckdb.NewSetting(h, settings.FilesType, settings.Files, "files")
	output, outputErr := duckdb.NewSetting(h, settings.OutputType, settings.Output, "filename")
	return &mergeNode{client, inputs, output, parquet.Merge{
		Transform:   parquet.Transform{Rename: settings.Rename, Compute: settings.Compute, Filter: settings.Filter, Drop: settings.Drop, Sort: settings.Sort},
		Compression: settings.Compression, DeleteInputs: settings.DeleteInputs,
	}}, errors.Join(inputsErr, outputErr)
}

func (n *mergeNode) Receive(msg *message.Object) error {
	merge := n.merge
	var inputsErr, outputErr error
	merge.Inputs, inputsErr = n.inputs.Texts(msg)
	merge.Output, outputErr = n.output.Text(msg)
	if err := cmp.Or(inputsErr, outputErr); err != nil {
		return n.Later(fmt.Errorf("the files to merge and the output must be named: %w", err))
	}
	var merged parquet.Merged
	n.Do(func(ctx context.Context, session *database.Session) (err error) {
		merged, err = merge.Run(ctx, session)
		return err
	}, func(err error) {
		if err == nil {
			n.CountRows(int(merged.Rows - merged.Carried))
			message.Set(msg, "payload", cells.ToMessage(n.Host.Realm(), report(merge.Output, merged)))
		}
		n.Finish(msg, err)
	})
	return n.Later(nil)
}

func report(output string, m parquet.Merged) value.Value {
	return value.OfStruct([]string{"output", "rows", "files", "bytes", "carried", "deleted"}, []value.Value{
		value.OfString(output), value.OfInt(m.Rows), value.OfInt(int64(m.Files)), value.OfInt(m.Bytes), value.OfInt(m.Carried), value.OfInt(int64(m.Deleted)),
	})
}
