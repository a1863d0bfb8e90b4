package duckdb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"duckflow/data/database"
	"duckflow/data/dialect"
	"duckflow/runtime/node"
)

const reconnectInterval = 2 * time.Second

// Databases knows an engine's databases. Give an engine one as a service to
// reach them from outside the flows; any goroutine may use it.
type Databases struct {
	pool database.Pool
	mu   sync.Mutex
	byID map[string]*Database
}

// All returns the running config nodes.
func (d *Databases) All() []*Database {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Values(d.byID), func(a, b *Database) int { return strings.Compare(a.Path+a.ID, b.Path+b.ID) })
}

func (d *Databases) set(id string, db *Database) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byID == nil {
		d.byID = map[string]*Database{}
	}
	if d.byID[id] = db; db == nil {
		delete(d.byID, id)
	}
}

// Database is the config node: one session, which its nodes use in turn.
type Database struct {
	node.Info
	Path string

	host            node.Host
	all             *Databases
	allowExtensions bool
	queue           *queue
	clients         []*Client
	visits          visits
	failure         error // why it is not open
	retry           node.Timer
	connecting      bool
	ctx             context.Context
	cancel          context.CancelCauseFunc
}

func newConfig(h node.Host) (node.Node, error) {
	var settings struct {
		DB              string `json:"db"`
		MemoryLimit     string `json:"memoryLimit"`
		Threads         int    `json:"threads"`
		TempDirectory   string `json:"tempDirectory"`
		ReadOnly        bool   `json:"readOnly"`
		Startup         string `json:"startupSql"`
		AllowExtensions bool   `json:"allowExtensions"`
	}
	if err := h.Decode(&settings); err != nil {
		return nil, err
	}
	if settings.DB = strings.TrimSpace(settings.DB); settings.DB == "" {
		settings.DB = database.Memory
	}
	db := &Database{Info: h.Info(), Path: settings.DB, host: h, allowExtensions: settings.AllowExtensions}
	db.ctx, db.cancel = context.WithCancelCause(context.Background())
	db.all = node.Shared(h, func() *Databases { return &Databases{} })
	db.queue = newQueue(h, db.all.pool.Session(database.Options{
		Path: settings.DB, ReadOnly: settings.ReadOnly, MemoryLimit: strings.TrimSpace(settings.MemoryLimit), Threads: settings.Threads,
		TempDirectory: settings.TempDirectory, Startup: settings.Startup, AllowExtensions: settings.AllowExtensions,
		Dialect: dialect.Extensions, Logger: h.Logger(),
	}))
	db.all.set(db.ID, db)
	return db, nil
}

// Guest returns a session apart from the flows' own; see [database.Session.Guest].
func (db *Database) Guest() *database.Session { return db.queue.session.Guest() }

// join opens the database for its first node, so that a fault shows before any message does.
func (db *Database) join(c *Client) {
	if db.clients = append(db.clients, c); len(db.clients) == 1 {
		db.connect()
	}
}

func (db *Database) connect() {
	if db.connecting {
		return
	}
	db.connecting = true
	var err error
	db.queue.push(&task{
		work: db.host.Begin(),
		run:  func(s *database.Session) { err = s.Connect(db.ctx) },
		then: func() { db.connected(err) },
	})
}

func (db *Database) connected(err error) {
	changed := (err == nil) != (db.failure == nil)
	if db.connecting, db.failure = false, err; !changed || db.ctx.Err() != nil {
		return
	}
	if err != nil {
		db.host.Logger().Warn("cannot open the database; trying again", "error", err)
		db.retry = db.host.Every(reconnectInterval, db.connect)
	} else {
		db.retry.Stop()
	}
	for _, c := range db.clients {
		c.badge.show(err)
	}
}

// Close runs after the database's nodes have closed.
func (db *Database) Close(bool) {
	db.cancel(node.ErrStopped)
	db.all.set(db.ID, nil)
	var err error
	db.queue.push(&task{
		work: db.host.Begin(),
		run: func(s *database.Session) {
			db.visits.end()
			err = s.Close()
		},
		then: func() {
			if err != nil {
				db.host.Error(err, nil)
			}
		},
	})
}
