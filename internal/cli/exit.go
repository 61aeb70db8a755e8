package cli

import (
	"context"
	"errors"
	"fmt"

	"mmforge/pipeline/engine"
)

const (
	exitError       = 1
	exitUsage       = 2
	exitWorkLeft    = 3
	exitInterrupted = 130
)

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func exitCode(err error) int {
	switch {
	case errors.As(err, new(usageError)):
		return exitUsage
	case errors.Is(err, context.Canceled), errors.Is(err, engine.ErrInterrupted):
		return exitInterrupted
	case errors.Is(err, engine.ErrWorkLeft):
		return exitWorkLeft
	}
	return exitError
}
