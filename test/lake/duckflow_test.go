//go:build integration

package lake

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type object = map[string]any

// device is a duckflow with a database file of its own, and a catalog's settings.
type device struct {
	dir     string
	catalog object
}

func (l *lake) device(t *testing.T, kind, warehouse string) device {
	dir := t.TempDir()
	catalog := object{
		"id": "lake", "type": "iceberg-catalog", "catalogType": kind, "warehousePath": warehouse, "s3Endpoint": l.s3,
		"cacheDirectory": dir + "/cache", "credentials": object{"keyId": keyID, "secret": secret},
	}
	switch kind {
	case "rest":
		catalog["catalogUri"], catalog["catalogProperties"] = l.rest, "prefix=warehouse\nrest.sigv4-enabled=true\nrest.signing-name=s3"
	case "hive":
		catalog["catalogUri"] = l.hive
	}
	return device{dir, catalog}
}

// command runs the nodes one after another, once, and prints the payloads that leave the last.
func (d device) command(t *testing.T, nodes ...object) *exec.Cmd {
	flow := []object{{"id": "tab", "type": "tab"}, {"id": "db", "type": "duckdb", "db": "device.duckdb"}, d.catalog}
	nodes = append(append([]object{{"type": "inject"}}, nodes...), object{"type": "debug", "active": true, "tosidebar": true, "wires": []any{}})
	for i, own := range nodes {
		n := object{"id": fmt.Sprint("n", i), "z": "tab", "mydb": "db", "catalog": "lake", "wires": [][]string{{fmt.Sprint("n", i+1)}}}
		maps.Copy(n, own)
		flow = append(flow, n)
	}
	text, err := json.Marshal(flow)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(d.dir+"/flow.json", text, 0o600))
	binary, _ := filepath.Abs("../../bin/duckflow")
	cmd := exec.Command(binary, "run", "--once", "flow.json")
	cmd.Dir = d.dir
	return cmd
}

// load runs an iceberg in node into the table t, and returns a query's rows as tryTrino would.
func (d device) load(t *testing.T, table string, settings object, query string) string {
	t.Helper()
	in := object{"type": "iceberg in", "icebergTable": table, "table": "t", "ifExists": "replace"}
	maps.Copy(in, settings)
	text := "SELECT coalesce(string_agg(line, '; '), '') AS text FROM (SELECT concat_ws(' ', *COLUMNS(*)) AS line FROM (" + query + "))"
	output := run(t, d.command(t, in, object{"type": "duckdb-sql", "sqlquery": "all", "sql": text}))
	var line struct{ Value []struct{ Text string } }
	require.NoError(t, json.Unmarshal([]byte(output), &line), output)
	require.Len(t, line.Value, 1, output)
	return line.Value[0].Text
}

func appendQuery(table, sql, partitionBy string) object {
	return object{"type": "iceberg out", "icebergTable": table, "source": "query", "sql": sql, "create": true, "partitionBy": partitionBy}
}

// fails returns the log of a run that must fail.
func fails(t *testing.T, cmd *exec.Cmd) string {
	output, err := cmd.CombinedOutput()
	require.Error(t, err, string(output))
	return strings.TrimSpace(string(output))
}
