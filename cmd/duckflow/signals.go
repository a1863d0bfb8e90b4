package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// drainTimeout is how long work in flight may go on after the first signal.
const drainTimeout = 15 * time.Second

// untilSignal returns a context that ends at SIGINT or SIGTERM.
func untilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
}

// drain calls stop with a context that ends at the deadline or another signal.
func drain(stop func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), drainTimeout,
		errors.New("the flow did not finish within "+drainTimeout.String()+", so its work was cancelled"))
	defer cancel()
	ctx, release := untilSignal(ctx)
	defer release()
	return stop(ctx)
}
