// Package auth decides who is asking and what they may do: the editor's login
// with its bearer tokens, and HTTP Basic for everything else.
package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/bcrypt"

	"duckflow/runtime/storage"
	"duckflow/runtime/storage/settings"
)

const (
	defaultLifetime = 7 * 24 * time.Hour
	sessionsSection = "duckflow-sessions"
	maxSessions     = 1000
)

// ErrRefused does not say whether the name, the password or the scope was wrong.
var ErrRefused = errors.New("Invalid resource owner credentials")

// User is whoever made a request.
type User struct {
	// Name is "" for a visitor who has not logged in.
	Name        string
	Permissions []string
	scope       []string
}

// May reports whether the user has a permission such as "flows.write".
func (u User) May(permission string) bool {
	return grants(u.Permissions, permission) && (u.scope == nil || grants(u.scope, permission))
}

func grants(held []string, wanted string) bool {
	action := wanted[strings.LastIndexByte(wanted, '.')+1:]
	return wanted == "" || slices.ContainsFunc(held, func(p string) bool {
		return p == "*" || p == wanted || (action == "read" || action == "write") && strings.TrimPrefix(p, "*.") == action
	})
}

// Login holds the sessions. With no adminAuth, everyone may do everything.
type Login struct {
	config   *settings.AdminAuth
	dir      *storage.UserDir
	attempts *limiter

	mu sync.Mutex
	// sessions are keyed by a digest, so that their file holds no usable token.
	sessions map[string]session
}

type session struct {
	User    string    `json:"user"`
	Scope   []string  `json:"scope"`
	Expires time.Time `json:"expires"`
	// Password is a digest of the user's hash: a new password ends the session.
	Password string `json:"password"`
}

// NewLogin restores the sessions saved in dir. If they are lost, users log in again.
func NewLogin(config *settings.AdminAuth, dir *storage.UserDir) *Login {
	l := &Login{config: config, dir: dir, attempts: newLimiter(), sessions: map[string]session{}}
	if config != nil {
		_ = dir.ReadConfig(sessionsSection, &l.sessions)
	}
	return l
}

// Enabled reports whether there is a login.
func (l *Login) Enabled() bool { return l.config != nil }

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (l *Login) find(name string) (settings.User, bool) {
	i := slices.IndexFunc(l.config.Users, func(u settings.User) bool { return u.Username == name })
	if i < 0 {
		return settings.User{}, false
	}
	return l.config.Users[i], true
}

// Token returns a request's bearer token, or "".
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// Visitor is whoever has no token; ok is false if they must log in.
func (l *Login) Visitor() (_ User, ok bool) {
	switch {
	case l.config == nil:
		return User{Permissions: []string{"*"}}, true
	case l.config.Default == nil:
		return User{}, false
	}
	return User{Permissions: l.config.Default.Permissions}, true
}

// Identify returns the holder of a token, or else the [Login.Visitor].
func (l *Login) Identify(token string) (_ User, ok bool) {
	if l.config == nil || token == "" {
		return l.Visitor()
	}
	key := digest(token)
	for _, fixed := range l.config.Tokens {
		if user, known := l.find(fixed.User); known && digest(fixed.Token) == key {
			return User{user.Username, user.Permissions, append([]string{}, fixed.Scope...)}, true
		}
	}
	l.mu.Lock()
	s, found := l.sessions[key]
	l.mu.Unlock()
	if user, known := l.find(s.User); found && known && time.Now().Before(s.Expires) && s.Password == digest(user.Password) {
		return User{user.Username, user.Permissions, s.Scope}, true
	}
	return l.Visitor()
}

// Open checks a password and starts a session. With an empty scope it has all
// the user's permissions. It fails with [ErrRefused] or [ErrTooMany].
func (l *Login) Open(r *http.Request, name, password string, scope []string) (token string, lifetime time.Duration, err error) {
	if l.config == nil || len(l.config.Users) == 0 {
		return "", 0, ErrRefused
	}
	user, known := l.find(name)
	err = l.attempts.try(r, name, func() bool {
		// An unknown name takes as long to refuse as a wrong password.
		hash := cmp.Or(user.Password, l.config.Users[0].Password)
		return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil && known
	})
	if err != nil {
		return "", 0, err
	}
	if slices.ContainsFunc(scope, func(p string) bool { return !grants(user.Permissions, p) }) {
		return "", 0, ErrRefused
	}
	if len(scope) == 0 {
		scope = nil
	}
	token = rand.Text() + rand.Text()
	lifetime = cmp.Or(time.Duration(l.config.SessionExpiryTime)*time.Second, defaultLifetime)
	// On a full disk the session still works, until the next restart.
	_ = l.change(func() {
		l.sessions[digest(token)] = session{name, scope, time.Now().Add(lifetime), digest(user.Password)}
	})
	return token, lifetime, nil
}

// Revoke ends a session.
func (l *Login) Revoke(token string) error {
	return l.change(func() { delete(l.sessions, digest(token)) })
}

func (l *Login) change(edit func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	oldestFirst := slices.SortedFunc(maps.Keys(l.sessions), func(a, b string) int { return l.sessions[a].Expires.Compare(l.sessions[b].Expires) })
	for _, key := range oldestFirst {
		if len(l.sessions) > maxSessions || time.Now().After(l.sessions[key].Expires) {
			delete(l.sessions, key)
		}
	}
	return l.dir.UpdateConfig(sessionsSection, func(saved map[string]any) {
		clear(saved)
		for key, s := range l.sessions {
			saved[key] = s
		}
	})
}
