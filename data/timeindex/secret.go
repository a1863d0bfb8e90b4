package timeindex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/s3cache"
	"duckflow/data/sqltext"
)

const (
	redisSecretName = "gigapi"
	defaultS3Name   = "__default_s3" // as DuckDB names it
)

// secret is a CREATE SECRET or DROP SECRET.
type secret struct {
	name                    string
	drop, replace, tolerant bool
	persistent              bool
	options                 map[string]string // the SQL of each value
}

// readSecret returns nil unless sql drops a secret, or creates one that the index uses.
func readSecret(sql string) *secret {
	l := sqltext.Lex(sql)
	s := &secret{drop: l.Take("DROP"), options: map[string]string{}}
	if !s.drop && !l.Take("CREATE") {
		return nil
	}
	s.replace, s.persistent = l.Take("OR", "REPLACE"), l.Take("PERSISTENT")
	if l.Take("TEMPORARY"); !l.Take("SECRET") {
		return nil
	}
	if s.tolerant = l.Take("IF", "EXISTS") || l.Take("IF", "NOT", "EXISTS"); l.IsName() {
		s.name = sqltext.Fold(l.Unquoted())
	}
	for _, item := range sqltext.Items(sql) {
		key := sqltext.Lex(item)
		s.options[sqltext.Fold(key.Unquoted())] = item[key.End():]
	}
	if s.drop || s.word("type") == "redis" && s.name == redisSecretName || s.word("type") == "s3" && cmp.Or(s.word("provider"), "config") == "config" {
		return s
	}
	return nil
}

func (s *secret) word(option string) string {
	return sqltext.Fold(sqltext.Lex(s.options[option]).Unquoted())
}

// values evaluates the options. One with no value is true.
func (s *secret) values(ctx context.Context, statement *database.Statement) (map[string]string, error) {
	values := map[string]string{}
	for option, sql := range s.options {
		l := sqltext.Lex(sql)
		first := l.Token
		switch l.Next(); {
		case first.Kind == sqltext.End:
			values[option] = "true"
		case l.Kind == sqltext.End && first.IsName():
			values[option] = first.Unquoted()
		default:
			texts, err := constants(ctx, statement, statement.Params, []string{sql})
			if err != nil {
				return nil, fmt.Errorf("the secret's %s is not a constant", strings.ToUpper(option)) // DuckDB's error would show it.
			}
			values[option] = texts[0]
		}
	}
	return values, nil
}

func (x *Extension) runSecret(ctx context.Context, statement *database.Statement, s *secret) error {
	if s.drop {
		if x.dropSecret(s.name) && !s.tolerant {
			_, err := statement.Query(ctx, "DROP SECRET IF EXISTS "+sqltext.QuoteName(s.name), nil)
			return err
		}
		return statement.Continue(ctx, statement.SQL, statement.Params)
	}
	values, err := s.values(ctx, statement)
	if err != nil {
		return err
	}
	if s.word("type") == "redis" {
		return x.createRedisSecret(s, values)
	}
	if err := x.createS3Secret(s, values); err != nil {
		return err
	}
	// Where httpfs can be had, it wants the secret too.
	if err := statement.Continue(ctx, statement.SQL, statement.Params); err == nil || !strings.Contains(err.Error(), "httpfs") {
		return err
	}
	if s.persistent {
		return errPersistent
	}
	return nil
}

var errPersistent = errors.New("this secret cannot be PERSISTENT: create it in the database's start-up SQL instead")

func (x *Extension) dropSecret(name string) (found bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	before := len(x.buckets)
	x.buckets = slices.DeleteFunc(x.buckets, func(b s3Secret) bool { return b.name == name })
	if name == redisSecretName && x.redis != nil {
		_ = x.useRedis(nil)
		return true
	}
	return len(x.buckets) < before
}

// replaces decides about a secret whose name is taken. Start-up SQL runs once for each connection, so the same secret again is no error.
func (s *secret) replaces(same bool) (bool, error) {
	if same || s.tolerant || s.replace {
		return s.replace && !same, nil
	}
	return false, fmt.Errorf("the secret %s already exists: use CREATE OR REPLACE SECRET", cmp.Or(s.name, defaultS3Name))
}

func (x *Extension) createRedisSecret(s *secret, values map[string]string) error {
	if s.persistent {
		return errPersistent
	}
	for _, option := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains([]string{"type", "provider", "host", "port", "password", "user", "db", "tls"}, option) {
			return fmt.Errorf("a redis secret has no %s; it takes HOST, PORT, PASSWORD, USER, DB and TLS", strings.ToUpper(option))
		}
	}
	port := cmp.Or(values["port"], "6379")
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("the secret's PORT is %q, not a number up to 65535", port)
	}
	db, err := strconv.ParseUint(cmp.Or(values["db"], "0"), 10, 31)
	if err != nil {
		return fmt.Errorf("the secret's DB is %q, not a number", values["db"])
	}
	secure, err := flag(values, "tls", false)
	if err != nil {
		return err
	}
	wanted := redisSecret{net.JoinHostPort(cmp.Or(values["host"], "localhost"), port), values["user"], values["password"], int(db), secure}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.redis != nil {
		if replace, err := s.replaces(x.redis.secret == wanted); !replace {
			return err
		}
	}
	return x.useRedis(newRedisStore(wanted))
}

// useRedis needs x.mu held.
func (x *Extension) useRedis(store *redisStore) (err error) {
	if x.redis != nil {
		err = x.redis.client.Close()
	}
	x.redis = store
	return err
}

func flag(values map[string]string, option string, fallback bool) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(values[option], strconv.FormatBool(fallback)))
	if err != nil {
		return false, fmt.Errorf("the secret's %s is %q, not true or false", strings.ToUpper(option), values[option])
	}
	return on, nil
}

// s3Secret is for the objects whose URLs start with scope.
type s3Secret struct {
	name, scope string
	store       s3cache.Store
}

func (x *Extension) createS3Secret(s *secret, values map[string]string) error {
	secure, err := flag(values, "use_ssl", true)
	if err != nil {
		return err
	}
	wanted := s3Secret{cmp.Or(s.name, defaultS3Name), values["scope"], s3cache.Store{
		Endpoint: values["endpoint"], Region: values["region"], VirtualHost: !strings.EqualFold(values["url_style"], "path"),
		KeyID: values["key_id"], Secret: values["secret"], SessionToken: values["session_token"],
	}}
	if endpoint := &wanted.store.Endpoint; !secure && *endpoint != "" && !strings.Contains(*endpoint, "://") {
		*endpoint = "http://" + *endpoint
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	at := slices.IndexFunc(x.buckets, func(b s3Secret) bool { return b.name == wanted.name })
	if at < 0 {
		x.buckets = append(x.buckets, wanted)
		return nil
	}
	replace, err := s.replaces(x.buckets[at] == wanted)
	if replace {
		x.buckets[at] = wanted
	}
	return err
}
