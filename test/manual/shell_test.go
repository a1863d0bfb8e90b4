//go:build integration

package manual

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = 3 * time.Minute

// shell is a reader's terminal. Its home holds examples/ and a Node-RED user directory.
type shell struct {
	*testing.T
	bin, home, dir string
}

func newShell(t *testing.T) *shell {
	bin, err := filepath.Abs(root + "/bin")
	require.NoError(t, err)
	require.FileExists(t, bin+"/duckflow", "run make build first")
	home := t.TempDir()
	s := &shell{t, bin, home, home}
	require.NoError(t, os.CopyFS(home+"/examples", os.DirFS(root+"/examples")))
	s.write(".node-red/flows.json", read(t, root, "examples/threshold-alarm/flow.json"))
	return s
}

func (s *shell) write(name, text string) {
	path := filepath.Join(s.dir, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s, os.WriteFile(path, []byte(text), 0o644))
}

// cd starts from home, as the manual does from the checkout.
func (s *shell) cd(dir string) {
	s.dir = filepath.Join(s.home, dir)
	require.DirExists(s, s.dir)
}

func (s *shell) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s.Cleanup(cancel)
	command := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", line)
	command.Dir, command.WaitDelay = s.dir, patience
	command.Env = []string{"HOME=" + s.home, "PATH=" + s.bin + ":/usr/bin:/bin", "TZ=UTC"}
	return command
}

// try returns all that a command prints, and its exit status.
func (s *shell) try(line, input string) (output string, status int) {
	if dir, ok := strings.CutPrefix(line, "cd "); ok {
		s.cd(dir)
		return "", 0
	}
	command := s.command(line)
	command.Stdin = strings.NewReader(input)
	printed, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(s, err, line)
	}
	return string(printed), command.ProcessState.ExitCode()
}

func (s *shell) run(line, input string) string {
	output, status := s.try(line, input)
	require.Zero(s, status, "%s\n%s", line, output)
	return output
}

// serve keeps a `duckflow serve` running, on a free port of loopback, while use does.
func (s *shell) serve(line string, use func(url string)) {
	command := s.command("exec " + line + " --host 127.0.0.1 --port 0")
	pipe, err := command.StderrPipe()
	require.NoError(s, err)
	require.NoError(s, command.Start())
	log := bufio.NewReader(pipe)
	var logged, url string
	for address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`); url == ""; {
		text, err := log.ReadString('\n')
		logged += text
		require.NoError(s, err, "%s\n%s", line, logged)
		url = address.FindString(text)
	}
	defer func() {
		assert.NoError(s, command.Process.Signal(syscall.SIGTERM))
		rest, _ := io.ReadAll(log)
		assert.NoError(s, command.Wait(), line)
		assert.NotRegexp(s, `level=(WARN|ERROR)`, logged+string(rest), line)
	}()
	use(url)
}

func (s *shell) request(method, url, token, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(s.Context(), method, url, strings.NewReader(body))
	require.NoError(s, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return response.StatusCode, string(text)
}

func (s *shell) expect(shown, printed, cause string) {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "$"
	if !regexp.MustCompile(pattern).MatchString(printed) {
		assert.Equal(s, shown, printed, cause)
	}
}

// console runs a transcript. A command must succeed unless `echo $?` follows it.
func (s *shell) console(text string) {
	steps := strings.Split("\n"+text, "\n$ ")
	require.Empty(s, steps[0], "a transcript starts with a command")
	status := 0
	for _, step := range steps[1:] {
		line, shown, _ := strings.Cut(strings.ReplaceAll(strings.TrimSuffix(step, "\n"), "\\\n", ""), "\n")
		var printed string
		if line == "echo $?" {
			printed, status = strconv.Itoa(status), 0
		} else {
			require.Zero(s, status, "the command before %s", line)
			printed, status = s.try(line, "")
		}
		s.expect(shown, strings.TrimSuffix(printed, "\n"), line)
	}
	require.Zero(s, status, "the last command of\n%s", text)
}

func (s *shell) script(text string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, " # ")
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "duckflow serve") {
			s.run(line, "")
			continue
		}
		s.serve(line, func(url string) {
			status, answer := s.request(http.MethodGet, url, "", "")
			assert.Equal(s, http.StatusOK, status, line)
			assert.Contains(s, answer, "red/red.min.js", line)
		})
	}
}

func (s *shell) sql(text string) {
	printed := s.run("duckflow sql --db manual.duckdb --format csv -", text)
	if _, shown, ok := strings.Cut(text, ";\n-- "); ok {
		s.expect(strings.ReplaceAll(shown, "\n-- ", "\n"), printed, text)
	}
}
