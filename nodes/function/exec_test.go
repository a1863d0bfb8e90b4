//go:build unix

package function

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/engine/flowtest"
)

func startExec(t *testing.T, command, fields string) *flowtest.Flow {
	return flowtest.Start(t, Types(), `[{"id":"n","type":"exec","command":`+strconv.Quote(command)+`,`+fields+`,"wires":[["out"],["outErr"],["outCode"]]}]`)
}

func awaitOutput(t *testing.T, f *flowtest.Flow) {
	require.Eventually(t, func() bool { return len(f.Take("out")) > 0 }, time.Minute, time.Millisecond)
}

func TestExecGathersOutput(t *testing.T) {
	f := startExec(t, "echo", `"append":"| tr a b"`)
	f.Send("n", `{payload: "a"}`)
	assert.Equal(t, []string{`{"payload":"b\n","rc":{"code":0}}`}, f.Messages("out"))
	assert.Empty(t, f.Take("outErr"))
	assert.Equal(t, []string{`{"payload":{"code":0}}`}, f.Messages("outCode"))

	f = startExec(t, `printf '\377'; echo e >&2; exit`, `"addpay":"topic","oldrc":true`)
	f.Send("n", `{topic: 0}`)
	assert.Equal(t, []string{`{"topic":0,"payload":{"type":"Buffer","data":[255]}}`}, f.Messages("out"))
	assert.Equal(t, []string{`"e\n"`}, f.Payloads("outErr"))
	assert.Empty(t, f.Take("outCode"))
	f.Send("n", `{topic: 3}`)
	assert.Equal(t, []string{`{"code":3,"message":"Command failed: printf '\\377'; echo e >&2; exit 3\ne\n"}`}, f.Payloads("outCode"))
}

func TestExecBoundsOutput(t *testing.T) {
	f := startExec(t, "yes", `"addpay":false`)
	f.Send("n", `{payload: 1}`)
	assert.Contains(t, f.Payloads("outCode")[0], "the limit is 10000000 bytes")
}

func TestSpawnUsesNoShell(t *testing.T) {
	f := startExec(t, "printf %s/", `"useSpawn":"true","oldrc":true`)
	f.Send("n", `{payload: '"a  b" $HOME;'}`)
	assert.Equal(t, []string{`"a  b/$HOME;/"`}, f.Payloads("out"))
	assert.Equal(t, []string{`0`}, f.Payloads("outCode"))

	f = startExec(t, "/no/such/program", `"useSpawn":"true"`)
	f.Send("n", `{}`)
	assert.Equal(t, []string{`{"code":-2}`}, f.Payloads("outCode"))
}

func TestSpawnKeepsCharactersWhole(t *testing.T) {
	f := startExec(t, `sh -c "printf 'a\303'; sleep 0.1; printf '\251'"`, `"useSpawn":"true"`)
	f.Send("n", `{}`)
	assert.Equal(t, "aé", strings.ReplaceAll(strings.Join(f.Payloads("out"), ""), `"`, ""))
}

func TestExecKill(t *testing.T) {
	f := startExec(t, "sleep 600", `"useSpawn":"true"`)
	f.Send("n", `{}`, `{kill: "SIGNOTHING"}`, `{kill: "sighup", pid: 1}`, `{kill: "sigusr1"}`)
	assert.Equal(t, []string{`{"code":null,"signal":"SIGUSR1"}`}, f.Payloads("outCode"))
	assert.Contains(t, f.Log(), "Unknown signal: SIGNOTHING")

	f = startExec(t, `sh -c "echo; sleep 600"`, `"useSpawn":"true"`)
	f.Queue("n", `{}`)
	awaitOutput(t, f)
	f.Send("n", `{kill: "", pid: `+strings.TrimPrefix(f.Statuses("n")[0].Text, "pid:")+`}`)
	assert.Equal(t, []string{`{"code":null,"signal":"SIGTERM"}`}, f.Payloads("outCode"))
}

func TestExecTimeoutEndsAPipelineThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	f := startExec(t, "trap '' TERM; sleep 600 | cat", `"timer":"0.5"`)
	f.Send("n", `{}`)
	assert.Contains(t, f.Payloads("outCode")[0], `"signal":"SIGKILL"`)
}

func TestADeployEndsASpawnedCommand(t *testing.T) {
	t.Parallel()
	f := startExec(t, `sh -c "echo; sleep 600"`, `"useSpawn":"true"`)
	f.Queue("n", `{}`)
	awaitOutput(t, f)
	f.Deploy(`[]`)
	f.Wait()
	assert.Empty(t, f.Log())
}

// Closing the guard's input is all that our death does.
func TestTheGuardKillsGrandchildren(t *testing.T) {
	var guard processGuard
	cmd := newCommand("sleep 600 & echo; wait", false, false)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, guard.start(cmd))
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, guard.Close())
	_, err = io.ReadAll(output) // ends only when the last holder of the pipe has
	require.NoError(t, err)
	assert.ErrorContains(t, cmd.Wait(), "killed")
}
