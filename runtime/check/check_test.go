package check_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"duckflow/nodes"
	"duckflow/runtime/check"
	"duckflow/runtime/flow"
	"duckflow/runtime/host/npm"
)

func options(dir string) check.Options {
	return check.Options{
		Types: nodes.All(), LeftOut: map[string]string{"lean": "this build has no room"},
		Disabled: func(name string) bool { return name == "yaml" }, Installed: npm.Scan(dir, func(string) bool { return true }),
	}
}

func report(t *testing.T, members string) *check.Report {
	t.Helper()
	r, err := check.Flow(t.Context(), []byte(`[{"id":"t","type":"tab","label":"Boiler"},`+members+`]`), options(t.TempDir()))
	require.NoError(t, err)
	return r
}

func TestProblems(t *testing.T) {
	for fields, want := range map[string]struct {
		severity check.Severity
		text     string
	}{
		`"type":"function","func":"return {"`:                                                 {check.Error, "SyntaxError"},
		`"type":"function","func":"}","libs":[{"var":"os","module":"os"}]`:                    {check.Error, "SyntaxError"},
		`"type":"change","rules":[{"t":"set","p":"a","to":"1 +","tot":"jsonata"}]`:            {check.Error, "invalid 'to'"},
		`"type":"switch","property":"a","rules":[{"t":"jsonata_exp","v":"(","vt":"jsonata"}]`: {check.Error, "rule 1: expected"},
		`"type":"inject","payload":"(","payloadType":"jsonata"`:                               {check.Error, "msg.payload"},
		`"type":"inject","crontab":"never"`:                                                   {check.Error, "never"},
		`"type":"mqtt in","topic":"a","broker":"gone"`:                                        {check.Error, "gone"},
		`"type":"debug","wires":[["gone"]]`:                                                   {check.Warning, `"gone", which is not in the file`},
		`"type":"link call","links":["gone"]`:                                                 {check.Error, `linked to "gone"`},
		`"type":"ui_chart"`:                                                                   {check.Error, "install node-red-dashboard"},
		`"type":"ui_chart","d":true`:                                                          {check.Warning, "disabled or unused"},
		`"type":"lean"`:                                                                       {check.Error, "this build has no room"},
		`"type":"yaml"`:                                                                       {check.Error, "turned off"},
		`"type":"subflow:gone"`:                                                               {check.Error, "not in the file"},
	} {
		t.Run(fields, func(t *testing.T) {
			r := report(t, `{"id":"n","z":"t","x":1,"name":"Pump",`+fields+`}`)
			require.Len(t, r.Problems, 1)
			p := r.Problems[0]
			require.Equal(t, []any{"n", "Pump", "Boiler", want.severity}, []any{p.Node, p.Name, p.Tab, p.Severity})
			require.Contains(t, p.Message, want.text)
		})
	}
}

func TestASubflowsFaultIsReportedOnce(t *testing.T) {
	r := report(t, `{"id":"s","type":"subflow","name":"Units"},{"id":"f","z":"s","type":"function","func":"(","wires":[]},
		{"id":"a","z":"t","type":"subflow:s","wires":[]},{"id":"b","z":"t","type":"subflow:s","wires":[]}`)
	require.Equal(t, map[string]check.Support{"function": check.Native}, r.Types)
	var out bytes.Buffer
	r.Print(&out)
	require.Regexp(t, `(?s)^native  function\n\nUnits\n  error    function \(f\): .*whole: 1 error, 0 warnings.\n$`, out.String())
}

func TestPackagesAreNamed(t *testing.T) {
	r := report(t, `{"id":"g","type":"global-config","modules":{"node-red-contrib-acme":"1.0.0","node-red-contrib-zed":"1.0.0"}},
		{"id":"a","z":"t","type":"acme-valve","wires":[]},{"id":"b","z":"t","type":"other","wires":[]}`)
	require.Equal(t, map[string]string{"acme-valve": "node-red-contrib-acme"}, r.Packages)
	require.Contains(t, r.Problems[1].Message, "one of node-red-contrib-acme, node-red-contrib-zed")
}

func TestInstalledTypesAreHostedUnlessNative(t *testing.T) {
	dir := t.TempDir()
	pkg := filepath.Join(dir, "node_modules", "@acme", "nodes")
	require.NoError(t, os.MkdirAll(pkg, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(pkg, "package.json"), []byte(`{"name":"@acme/nodes","node-red":{"nodes":{"a":"a.js"}}}`), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(pkg, "a.html"), []byte(`RED.nodes.registerType('valve', {}) <script data-template-name="debug">`), 0o600))
	file, o := []byte(`{"flows":[{"id":"a","type":"valve","wires":[]},{"id":"b","type":"debug","wires":[]}]}`), options(dir)
	r, err := check.Flow(t.Context(), file, o)
	require.NoError(t, err)
	require.Equal(t, &check.Report{
		Types: map[string]check.Support{"valve": check.Hosted, "debug": check.Native}, Packages: map[string]string{"valve": "@acme/nodes"}, Problems: []check.Problem{},
	}, r)

	o.NoHost = errors.New("no Node.js")
	r, err = check.Flow(t.Context(), file, o)
	require.NoError(t, err)
	require.Equal(t, 1, r.Count(check.Error))
}

func TestWhatIsNoFlowHasAPosition(t *testing.T) {
	for file, want := range map[string][2]int{
		"[\n  {,}]": {2, 4}, "": {1, 1}, "\n 7": {2, 2}, `{"name":"x"}`: {1, 1},
		"{\"flows\": [\n{\"id\":\"a\",\"type\":\"debug\"},\n  5]}": {3, 3},
	} {
		_, err := check.Flow(t.Context(), []byte(file), options(t.TempDir()))
		syntax, ok := errors.AsType[*flow.SyntaxError](err)
		require.True(t, ok, file)
		require.Equal(t, want, [2]int{syntax.Line, syntax.Column}, file)
	}
}

func TestNothingRunsOrConnects(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	dir := t.TempDir()
	r := report(t, fmt.Sprintf(`
		{"id":"b","type":"mqtt-broker","broker":"127.0.0.1","port":%[1]d},{"id":"m","z":"t","type":"mqtt in","topic":"a","broker":"b","wires":[]},
		{"id":"c","type":"modbus-client","tcpHost":"127.0.0.1","tcpPort":%[1]d},
		{"id":"r","z":"t","type":"modbus-getter","server":"c","dataType":"Coil","adr":0,"quantity":1,"wires":[]},
		{"id":"w","type":"websocket-client","path":"ws://127.0.0.1:%[1]d/"},{"id":"wi","z":"t","type":"websocket in","client":"w","wires":[]},
		{"id":"p","z":"t","type":"tcp in","server":"client","host":"127.0.0.1","port":%[1]d,"wires":[]},
		{"id":"d","type":"duckdb","db":%[2]q},
		{"id":"i","z":"t","type":"inject","once":true,"onceDelay":0,"wires":[["o"]]},{"id":"o","z":"t","type":"file","filename":%[2]q,"wires":[]},
		{"id":"f","z":"t","type":"function","initialize":"throw 1","finalize":"throw 2","wires":[]}`,
		listener.Addr().(*net.TCPAddr).Port, filepath.Join(dir, "made")))
	require.Empty(t, r.Problems)
	require.NoError(t, listener.SetDeadline(time.Now().Add(300*time.Millisecond)))
	_, err = listener.Accept()
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	require.NoFileExists(t, filepath.Join(dir, "made"))
}
