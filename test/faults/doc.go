// Package faults holds the trials that `make test-faults` runs: each does to the
// real binary what a power cut, a full disk, overload or bad code would.
// docs/operations.md lists them, and the variables that they read.
package faults
