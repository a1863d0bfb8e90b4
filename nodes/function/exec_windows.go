package function

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// newCommand always uses the shell, without which a .bat file cannot be run.
func newCommand(line string, _, hidden bool) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`, HideWindow: hidden}
	return cmd
}

// signalNamed gives the one signal that Windows has.
func signalNamed(string) os.Signal { return os.Kill }

func signalGroup(leader *os.Process, _ os.Signal) {
	_ = exec.Command("taskkill", "/f", "/t", "/pid", strconv.Itoa(leader.Pid)).Run() // it may just have ended
}

func endingSignal(*os.ProcessState) string { return "" }

// processGuard keeps an engine's commands in a job, which Windows ends when we do.
type processGuard struct {
	once sync.Once
	job  windows.Handle
	err  error
}

func (g *processGuard) start(cmd *exec.Cmd) error {
	g.once.Do(func() {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		if g.job, g.err = windows.CreateJobObject(nil, nil); g.err == nil {
			_, g.err = windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		}
	})
	if g.err != nil {
		return g.err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(g.job, windows.Handle(process)) })
	return nil
}

func (*processGuard) release(*os.Process) {}

// Close kills whatever is still running.
func (g *processGuard) Close() error {
	if g.job == 0 {
		return nil
	}
	return windows.CloseHandle(g.job)
}
