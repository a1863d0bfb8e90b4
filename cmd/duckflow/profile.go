package main

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// startProfile profiles the CPU into a new file in the directory that
// DUCKFLOW_PROFILE names, if it is set, until stop is called.
func startProfile() (stop func(), err error) {
	directory := os.Getenv("DUCKFLOW_PROFILE")
	if directory == "" {
		return func() {}, nil
	}
	file, err := os.CreateTemp(directory, "cpu-*.pprof")
	if err != nil {
		return nil, fmt.Errorf("DUCKFLOW_PROFILE: %w", err)
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}
