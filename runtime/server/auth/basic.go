package auth

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/http"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"

	"duckflow/runtime/storage/settings"
)

// Basic is an HTTP Basic login. A nil Basic admits everyone.
type Basic struct {
	config   settings.Basic
	attempts *limiter
	// accepted spares each later request the cost of bcrypt.
	accepted atomic.Pointer[[sha256.Size]byte]
}

// NewBasic returns nil for a nil config.
func NewBasic(config *settings.Basic) *Basic {
	if config == nil {
		return nil
	}
	return &Basic{config: *config, attempts: newLimiter()}
}

// Admit reports whether a request may go on; if not, it has been answered.
func (b *Basic) Admit(w http.ResponseWriter, r *http.Request) bool {
	err := b.Check(r)
	Refuse(w, err)
	return err == nil
}

// Check returns why a request may not go on, if it may not.
func (b *Basic) Check(r *http.Request) error {
	if b == nil {
		return nil
	}
	if name, password, given := r.BasicAuth(); given {
		return b.check(r, name, password)
	}
	return ErrRefused
}

// Refuse answers with the error of [Basic.Check], unless it is nil.
func Refuse(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, ErrTooMany):
		w.Header().Set("Retry-After", "600")
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case err != nil:
		w.Header().Set("WWW-Authenticate", `Basic realm="Authorization Required"`)
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
	}
}

func (b *Basic) check(r *http.Request, name, password string) error {
	sum := sha256.Sum256([]byte(name + ":" + password))
	if known := b.accepted.Load(); known != nil && subtle.ConstantTimeCompare(known[:], sum[:]) == 1 && !b.attempts.blocks(r, name) {
		return nil
	}
	err := b.attempts.try(r, name, func() bool { return b.matches(password) && name == b.config.User })
	if err == nil {
		b.accepted.Store(&sum)
	}
	return err
}

func (b *Basic) matches(password string) bool {
	if old, err := hex.DecodeString(b.config.Pass); err == nil {
		sum := md5.Sum([]byte(password))
		return subtle.ConstantTimeCompare(old, sum[:]) == 1
	}
	return bcrypt.CompareHashAndPassword([]byte(b.config.Pass), []byte(password)) == nil
}
