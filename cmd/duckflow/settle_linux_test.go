package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyUnwrittenMappingsOfTheProgramAreClean(t *testing.T) {
	const smaps = `1000-2000 r--p 00000000 fe:00 7    /opt/duck flow
Anonymous:     0 kB
2000-3000 r-xp 00001000 fe:00 7    /opt/duck flow
Anonymous:     0 kB
3000-4000 r-xp 00000000 fe:00 8    /lib/libc.so
Anonymous:     0 kB
4000-5000 r--p 00002000 fe:00 7    /opt/duck flow
Anonymous:    40 kB
5000-6000 rw-p 00003000 fe:00 7    /opt/duck flow
Anonymous:     0 kB
`
	assert.Equal(t, []mapping{{0x1000, 0x2000}, {0x2000, 0x3000}}, cleanMappings(smaps, "/opt/duck flow"))
}

func TestReleasingTheProgramShrinksIt(t *testing.T) {
	resident := func() (kilobytes int) {
		status, err := os.ReadFile("/proc/self/status")
		require.NoError(t, err)
		_, rest, _ := strings.Cut(string(status), "RssFile:")
		_, err = fmt.Sscan(rest, &kilobytes)
		require.NoError(t, err)
		return kilobytes
	}
	before := resident()
	releaseProgram()
	assert.Less(t, resident(), before-4096)
}
