package workbench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"duckflow/data/files"
	"duckflow/data/scratch"
	"duckflow/data/sqltext"
)

// fileOfRows writes as an export node does, so that no cell of a CSV file is a formula.
func fileOfRows(ctx context.Context, c *console, w http.ResponseWriter, r *http.Request) (any, error) {
	format := files.Format(r.FormValue("format"))
	if format != files.CSV && format != files.Parquet {
		return nil, fmt.Errorf("format is %q, not csv or parquet", format)
	}
	dir, remove, err := scratch.Dir("")
	if err != nil {
		return nil, err
	}
	defer remove()
	name := "result." + string(format)
	export := files.Export{Table: sqltext.Name{"temp", "main", "duckflow download"}, Path: filepath.Join(dir, name), Format: format, Options: files.WriteOptions{BOM: true}}
	err = c.result.all(ctx, func(from string) error {
		if _, err := c.visit.Direct(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s AS FROM %s", export.Table, from)); err != nil {
			return err
		}
		defer c.visit.Direct(context.WithoutCancel(ctx), "DROP VIEW "+export.Table.String()) //nolint:errcheck // It goes with the session anyway.
		return export.RunInPlace(ctx, c.visit.Session)
	})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(export.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment; filename="+name)
	http.ServeContent(w, r, name, time.Time{}, file)
	return nil, nil
}
