package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram unmaps the pages of code and constants that have been touched.
// Every linked library runs some code at the start and most never run again.
// The pages stay cached until memory is short, so one that is needed comes back
// without a read.
func releaseProgram() {
	program, err := os.Executable()
	mappings, unreadable := os.ReadFile("/proc/self/smaps")
	if err != nil || unreadable != nil {
		return
	}
	for _, m := range cleanMappings(string(mappings), program) {
		// Otherwise one instruction can bring back a huge page.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_NOHUGEPAGE)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

// cleanMappings lists the read-only mappings of a file that hold nothing but
// the file's bytes. One that the loader or a debugger has written to would lose that.
func cleanMappings(smaps, path string) (clean []mapping) {
	var m mapping
	readOnly := false
	for line := range strings.Lines(smaps) {
		if strings.HasSuffix(line, " "+path+"\n") {
			var access string
			_, err := fmt.Sscanf(line, "%x-%x %s", &m.start, &m.end, &access)
			readOnly = err == nil && !strings.Contains(access, "w")
		} else if written, found := strings.CutPrefix(line, "Anonymous:"); found {
			if readOnly && strings.TrimSpace(written) == "0 kB" {
				clean = append(clean, m)
			}
			readOnly = false
		}
	}
	return clean
}
