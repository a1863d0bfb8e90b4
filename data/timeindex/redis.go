package timeindex

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"duckflow/data/sqltext"
)

// A table's keys are these and its name. The first is GigAPI's, and the others are ours.
const (
	minKey     = "giga:idx:ts:"      // path → least time
	maxKey     = "giga:idx:max:"     // path → greatest time
	columnsKey = "giga:idx:columns:" // column → position
	readersKey = "giga:idx:readers:" // reader → when its lease ends
	// namesKey maps a name in lower case to its spelling in the keys, since SQL ignores case.
	namesKey = "giga:idx:names"
)

// lease is how long a reader that crashed keeps files from being deleted.
const lease = time.Minute

// The client would print, on standard error, failures that it also returns.
func init() { logging.Disable() }

// redisSecret is how to reach Redis.
type redisSecret struct {
	address, user, password string
	db                      int
	tls                     bool
}

type redisStore struct {
	secret redisSecret
	client *redis.Client
}

func newRedisStore(secret redisSecret) *redisStore {
	options := &redis.Options{
		Addr: secret.address, Username: secret.user, Password: secret.password, DB: secret.db,
		Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true, MaxRetries: 1, DialerRetries: 1, ReadTimeout: 10 * time.Second,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if secret.tls {
		options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return &redisStore{secret, redis.NewClient(options)}
}

// storageError is a failure of the disk or of Redis, and not of the rows, so they may be offered again.
type storageError struct{ error }

func (storageError) Retryable() bool { return true }

func (e storageError) Unwrap() error { return e.error }

func (s *redisStore) failure(err error) error {
	if err == nil {
		return nil
	}
	return storageError{fmt.Errorf("the time index in Redis at %s: %w", s.secret.address, err)}
}

// script returns Lua that knows the keys of the table that ARGV[1] names; ARGV[2] is that in lower case.
func script(body string) *redis.Script {
	return redis.NewScript(fmt.Sprintf(`
local name = ARGV[1]
if redis.call('EXISTS', '%[1]s' .. name) == 0 then
  name = redis.call('HGET', '%[5]s', ARGV[2]) or redis.call('EXISTS', '%[1]s' .. ARGV[2]) == 1 and ARGV[2] or name
end
local mins, maxes, columns, readers, names = '%[1]s' .. name, '%[2]s' .. name, '%[3]s' .. name, '%[4]s' .. ARGV[2], '%[5]s'
-- Whoever deletes GigAPI's key drops the index.
local dropped = redis.call('EXISTS', mins) == 0 and redis.call('EXISTS', maxes) == 1
`, minKey, maxKey, columnsKey, readersKey, namesKey) + body)
}

func (s *redisStore) run(ctx context.Context, script *redis.Script, table string, args ...any) *redis.Cmd {
	return script.Run(ctx, s.client, nil, append([]any{table, sqltext.Fold(table)}, args...)...)
}

var listScript = script(`
if dropped or redis.call('EXISTS', mins, columns) == 0 then return {} end
local files, last = {}, tonumber(ARGV[4])
local late = redis.call('ZRANGEBYSCORE', maxes, ARGV[3], '+inf')
for _, path in ipairs(late) do
  local min = redis.call('ZSCORE', mins, path)
  if min and tonumber(min) <= last then
    files[#files + 1] = {path, min, redis.call('ZSCORE', maxes, path)}
  end
end
return {redis.call('ZRANGE', columns, 0, -1), files, redis.call('ZDIFF', 2, mins, maxes, 'WITHSCORES')}`)

func (s *redisStore) list(ctx context.Context, table string, times interval) (*listing, error) {
	reply, err := s.run(ctx, listScript, table, times.min, times.max).Slice()
	if err != nil || len(reply) == 0 {
		return nil, s.failure(err)
	}
	found := &listing{foreign: map[string]string{}}
	if found.columns, err = decodeColumns(reply[0].([]any)); err != nil {
		return nil, s.failure(err)
	}
	for _, item := range reply[1].([]any) {
		entry := item.([]any)
		found.files = append(found.files, file{entry[0].(string), interval{timeOf(entry[1].(string)), timeOf(entry[2].(string))}})
	}
	for foreign := reply[2].([]any); len(foreign) > 0; foreign = foreign[2:] {
		found.foreign[foreign[0].(string)] = foreign[1].(string)
	}
	return found, nil
}

// scoreOf rounds a time to a double, in the direction of toward.
func scoreOf(t int64, toward float64) string {
	score := float64(t)
	if back := timeOfScore(score); toward < 0 && back > t || toward > 0 && back < t {
		score = math.Nextafter(score, toward)
	}
	return strconv.FormatFloat(score, 'f', 0, 64)
}

func timeOfScore(score float64) int64 {
	if score >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(score, math.MinInt64))
}

func timeOf(score string) int64 {
	number, _ := strconv.ParseFloat(score, 64) // Redis wrote it.
	return timeOfScore(number)
}

func decodeColumns(members []any) (columns []column, err error) {
	for _, member := range members {
		var c column
		if err := json.Unmarshal([]byte(member.(string)), &c); err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

var columnsScript = script(`return dropped and {} or redis.call('ZRANGE', columns, 0, -1)`)

func (s *redisStore) columns(ctx context.Context, table string) ([]column, error) {
	members, err := s.run(ctx, columnsScript, table).Slice()
	columns, decodeErr := decodeColumns(members)
	return columns, s.failure(errors.Join(err, decodeErr))
}

var applyScript = script(`
if dropped then redis.call('DEL', maxes, columns) end
redis.call('HSET', names, ARGV[2], name)
local change = cjson.decode(ARGV[3])
for _, column in ipairs(change.columns) do redis.call('ZADD', columns, 'NX', redis.call('ZCARD', columns), column) end
for _, path in ipairs(change.remove) do
  redis.call('ZREM', mins, path)
  redis.call('ZREM', maxes, path)
end
for _, file in ipairs(change.add) do
  redis.call('ZADD', mins, file[2], file[1])
  redis.call('ZADD', maxes, file[3], file[1])
end
return 1`)

func (s *redisStore) apply(ctx context.Context, table string, c change) error {
	columns, add := []string{}, [][3]string{}
	for _, column := range c.columns {
		member, _ := json.Marshal(column)
		columns = append(columns, string(member))
	}
	for _, f := range c.add {
		add = append(add, [3]string{f.path, scoreOf(f.times.min, math.Inf(-1)), scoreOf(f.times.max, math.Inf(1))})
	}
	encoded, _ := json.Marshal(map[string]any{"columns": columns, "add": add, "remove": append([]string{}, c.remove...)})
	return s.failure(s.run(ctx, applyScript, table, encoded).Err())
}

var dropScript = script(`redis.call('HDEL', names, ARGV[2]) return redis.call('DEL', mins, maxes, columns)`)

func (s *redisStore) drop(ctx context.Context, table string) error {
	return s.failure(s.run(ctx, dropScript, table).Err())
}

// Leases go by Redis's clock, since those of the runtimes may differ.
var (
	leaseScript = script(`
redis.call('ZADD', readers, redis.call('TIME')[1] + ARGV[4], ARGV[3])
return redis.call('EXPIRE', readers, ARGV[4])`)
	readersScript = script(`
redis.call('ZREMRANGEBYSCORE', readers, '-inf', redis.call('TIME')[1])
return redis.call('ZRANGE', readers, 0, -1)`)
)

func (s *redisStore) read(ctx context.Context, table string) (done func(), err error) {
	id := rand.Text()
	renew := func(ctx context.Context) error { return s.run(ctx, leaseScript, table, id, int(lease.Seconds())).Err() }
	if err := renew(ctx); err != nil {
		if _, refused := errors.AsType[redis.Error](err); refused {
			return func() {}, nil // A replica, or a user who may not write, can still be read.
		}
		return nil, s.failure(err)
	}
	finished := make(chan struct{})
	go func() {
		for {
			select {
			case <-finished:
				return
			case <-time.After(lease / 4):
				_ = renew(ctx) // Should the lease end, a deleted file fails the query.
			}
		}
	}()
	return func() {
		close(finished)
		s.client.ZRem(context.WithoutCancel(ctx), readersKey+sqltext.Fold(table), id)
	}, nil
}

func (s *redisStore) readers(ctx context.Context, table string) ([]string, error) {
	ids, err := s.run(ctx, readersScript, table).StringSlice()
	return ids, s.failure(err)
}
