package database

import (
	"cmp"
	"context"
	"errors"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"
)

// Error is a failure that DuckDB reported.
type Error struct {
	Type    duck.ErrorType
	Message string
}

func (e *Error) Error() string { return e.Message }

// Retryable reports a failure of the storage and not of the data, so that the
// same statement may work later.
func (e *Error) Retryable() bool {
	switch e.Type {
	case duck.ErrorTypeFatal, duck.ErrorTypeOutOfMemory:
		return true
	case duck.ErrorTypeErrorIO:
		return !strings.Contains(e.Message, "No files found")
	case duck.ErrorTypeTransaction:
		return strings.Contains(e.Message, "Could not write") || strings.Contains(e.Message, "Could not fsync") ||
			strings.Contains(strings.ToLower(e.Message), "conflict")
	}
	return false
}

// Errors that a session reports itself.
var (
	ErrClosed  = errors.New("the database is closed")
	ErrAborted = errors.New("COMMIT stored nothing: an earlier error aborted the transaction, so it is rolled back")
	// ErrLeftOpen reports a transaction that was rolled back for want of a COMMIT.
	ErrLeftOpen = errors.New("a transaction was left open, so it is rolled back")
)

// IsRetryable reports whether err is a failure of the storage.
func IsRetryable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Retryable()
}

// NeverRan reports whether DuckDB refused a statement as it planned it, which
// leaves a transaction usable.
func NeverRan(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Type == duck.ErrorTypeParser || failure.Type == duck.ErrorTypeBinder || failure.Type == duck.ErrorTypeCatalog)
}

// NeedsSmallerTransactions reports whether err came of doing too much, or too
// many kinds of thing, in one transaction.
func NeedsSmallerTransactions(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	for _, sign := range [...]string{"can only write to a single attached database", "outstanding updates", "could not allocate", "failed to pin", "failed to allocate"} {
		if strings.Contains(failure.Message, sign) {
			return true
		}
	}
	return failure.Type == duck.ErrorTypeOutOfMemory
}

// preparationError types the errors that the C API gives only as text.
func preparationError(message string) *Error {
	failure := &Error{Type: duck.ErrorTypeInvalid, Message: message}
	switch kind, _, _ := strings.Cut(message, " Error:"); kind {
	case "FATAL":
		failure.Type = duck.ErrorTypeFatal
	case "IO":
		failure.Type = duck.ErrorTypeErrorIO
	case "Parser":
		failure.Type = duck.ErrorTypeParser
	case "Binder":
		failure.Type = duck.ErrorTypeBinder
	case "Catalog":
		failure.Type = duck.ErrorTypeCatalog
	}
	return failure
}

// WithoutSQL cuts from an error the excerpt of a statement that the user never wrote.
func WithoutSQL(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Message, _, _ = strings.Cut(failure.Message, "\n\nLINE ")
	}
	return err
}

// Cause explains the failure of a query that can safely run again. When one of its threads fails while
// rows are streaming, DuckDB 1.5.6 may report only that the others were interrupted.
func (s *Session) Cause(ctx context.Context, query string, err error) error {
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Type != duck.ErrorTypeInterrupt || s.InTransaction() {
		return err
	}
	return cmp.Or(s.Exec(ctx, "SELECT bit_xor(hash(COLUMNS(*))) FROM ("+query+")"), err)
}
