package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"duckflow/data/database"
	"duckflow/runtime/memory"
)

const (
	// outsideHeaps is left for the program's own code, and for what DuckDB
	// holds beyond its limit.
	outsideHeaps = 96 << 20

	// The garbage that may gather between collections, unless the live heap is
	// larger. Go's own 4 MiB has a busy flow collect hundreds of times a second.
	minHeadroom = 4 << 20
	maxHeadroom = 32 << 20
	// Headroom doubles while collections come closer than busyGap.
	busyGap = 100 * time.Millisecond
	// idleGap without a collection ends a burst, whose memory is then returned.
	idleGap = 3 * time.Second
	// settleDelay lets the nodes make their connections before the start counts as over.
	settleDelay = time.Second
)

// tuneCollector sets whichever of GOMEMLIMIT and GOGC the user has not.
func tuneCollector(command *cobra.Command, _ []string) error {
	if _, err := database.GivenMemory(); err != nil {
		return err
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(heapLimit(database.TotalMemory(), database.MemoryShare())))
	}
	if os.Getenv("GOGC") == "" {
		starts := make(chan int, 1)
		command.SetContext(context.WithValue(command.Context(), startsKey{}, starts))
		go paceCollector(starts)
	}
	return nil
}

// startsKey leads from a command's context to paceCollector's channel.
type startsKey struct{}

// expectStart puts off the next collection in proportion to a flow's size. Much
// of what starting makes stays, and each collection would go through it again.
func expectStart(ctx context.Context, flowFile string) {
	const allocatedPerByte, most = 128, 160 << 20
	starts, paced := ctx.Value(startsKey{}).(chan int)
	if info, err := os.Stat(flowFile); paced && err == nil && allocatedPerByte*info.Size() > 2*minHeadroom {
		starts <- int(min(allocatedPerByte*info.Size(), most))
	}
}

// settle soon returns the memory that only starting needed.
func settle() {
	time.AfterFunc(settleDelay, func() {
		debug.FreeOSMemory()
		releaseProgram()
	})
}

// heapLimit is what a machine has left for Go beside one database.
func heapLimit(total, databaseShare int) int {
	return max(total-databaseShare-outsideHeaps, total/3)
}

// paceCollector trades memory for speed only while the process is busy.
// starts gives the headroom for one collection.
func paceCollector(starts <-chan int) {
	collected := make(chan struct{}, 1)
	expectCollection := func() {
		runtime.AddCleanup(new(*int), func(c chan struct{}) { c <- struct{}{} }, collected)
	}
	headroom, percent, last := minHeadroom, 100, time.Time{}
	var idle <-chan time.Time
	for expectCollection(); ; {
		select {
		case <-collected:
			if time.Since(last) < busyGap {
				headroom = min(2*headroom, maxHeadroom)
			}
			live := memory.Live()
			if last, idle = time.Now(), nil; headroom > minHeadroom || live > maxHeadroom {
				idle = time.After(idleGap)
			}
			if wanted := gcPercent(live, headroom); wanted != percent {
				percent = wanted
				debug.SetGCPercent(percent)
			}
		case once := <-starts:
			runtime.GC() // so that no news of an earlier one comes afterwards
			<-collected
			percent = gcPercent(memory.Live(), once)
			debug.SetGCPercent(percent)
		case <-idle:
			headroom, percent, idle = minHeadroom, 100, nil
			debug.SetGCPercent(percent)
			debug.FreeOSMemory()
			<-collected // ours, which says nothing of the load
		}
		expectCollection()
	}
}

// gcPercent is the GOGC that lets headroom bytes gather. Go scales its least
// heap of 4 MiB by GOGC too.
func gcPercent(live, headroom int) int { return max(100, 100*headroom/max(live, minHeadroom)) }
