// Package timeseries holds the node that writes readings to time-indexed Parquet files.
package timeseries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/timeindex"
	"duckflow/nodes/duckdb"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type { return []node.Type{{Name: "timeseries out", New: newOut}} }

const (
	tidyInterval = 5 * time.Minute
	maxTables    = 1000
	// groupRows is about the most rows of several messages that are written together.
	groupRows = 1 << 16
)

var retentionUnits = map[string]time.Duration{"hours": time.Hour, "days": 24 * time.Hour}

type outNode struct {
	*duckdb.Client
	folder string
	table  duckdb.Setting
	fixed  sqltext.Name // the table, unless it is worked out for each message
	policy timeindex.Policy
	rows   *rowReader
	series map[string]*series
	// fixedSeries is that of fixed, once the node has started.
	fixedSeries *series

	ctx    context.Context
	cancel context.CancelCauseFunc
}

// series is a table that the node has written to.
type series struct {
	writer *timeindex.Writer
	// session is the database's, once the series is open. Only its guests are used, so it stays free.
	session *database.Session
	tidying bool
	overdue bool // for a full tidy

	mu      sync.Mutex
	forming *group // waits for its turn, and still takes messages
}

// group is the messages that came while the disk was busy, which are written together.
type group struct {
	messages []*message.Object
	works    []node.Work
	batches  [][]timeindex.Row
	rows     int
}

func newOut(h node.Host) (node.Node, error) {
	settings := struct {
		Folder        string  `json:"folder"`
		Table         string  `json:"table"`
		TableType     string  `json:"tableType"`
		TimeField     string  `json:"timeField"`
		TimeUnit      string  `json:"timeUnit"`
		Compact       bool    `json:"compact"`
		Retention     float64 `json:"retention"`
		RetentionUnit string  `json:"retentionUnit"`
	}{Compact: true}
	client, err := duckdb.NewClient(h, &settings)
	if err != nil {
		return nil, err
	}
	n := &outNode{Client: client, folder: cmp.Or(strings.TrimSpace(settings.Folder), "timeseries"), series: map[string]*series{}}
	if strings.Contains(n.folder, "://") {
		return nil, fmt.Errorf("the folder is %s, but the node writes only to a disk", n.folder)
	}
	unit := retentionUnits[cmp.Or(settings.RetentionUnit, "days")]
	if unit == 0 || !(settings.Retention >= 0) {
		return nil, fmt.Errorf("the retention is %v %s, not a number of hours or days", settings.Retention, settings.RetentionUnit)
	}
	n.policy = timeindex.Policy{Compact: settings.Compact, Retention: time.Duration(min(settings.Retention*float64(unit), 1<<62))}
	if n.rows, err = newRowReader(h, settings.TimeField, settings.TimeUnit); err != nil {
		return nil, err
	}
	if n.table, err = duckdb.NewSetting(h, settings.TableType, settings.Table, "table"); err != nil {
		return nil, err
	}
	if strings.TrimSpace(settings.Table) != "" && (cmp.Or(settings.TableType, "str") == "str" || settings.TableType == "env") {
		if n.fixed, err = n.table.Table(h.Realm().NewObject()); err == nil {
			_, err = timeindex.NewWriter(n.folder, n.fixed, n.policy)
		}
	}
	n.ctx, n.cancel = context.WithCancelCause(context.Background())
	return n, err
}

func (n *outNode) Start() {
	n.Client.Start()
	if n.fixed != nil {
		n.fixedSeries, _ = n.open(n.fixed) // newOut checked the name.
	}
	n.Host.Every(tidyInterval, func() {
		for _, s := range n.series {
			s.overdue = true
			n.tidy(s)
		}
	})
}

func (n *outNode) Close(removed bool) {
	n.cancel(node.ErrStopped)
	n.Client.Close(removed)
}

// open returns a table's series. A new one gets its index mended ahead of any query that is sent later.
func (n *outNode) open(table sqltext.Name) (*series, error) {
	key := sqltext.Fold(strings.Join(table, "\x00"))
	if s := n.series[key]; s != nil {
		return s, nil
	}
	if len(n.series) == maxTables {
		return nil, fmt.Errorf("%s would be more than the %d tables that one node may write", table, maxTables)
	}
	writer, err := timeindex.NewWriter(n.folder, table, n.policy)
	if err != nil {
		return nil, err
	}
	s := &series{writer: writer, overdue: true}
	n.series[key] = s
	n.Do(func(ctx context.Context, session *database.Session) error {
		err := writer.Open(ctx, session)
		n.Host.Post(func() {
			if s.session = session; err == nil {
				n.tidy(s)
			}
		})
		return err
	}, n.report)
	return s, nil
}

// report shows a failure that belongs to no message.
func (n *outNode) report(err error) {
	if n.ctx.Err() == nil && n.Checked(err) != nil {
		n.Host.Error(err, nil)
	}
}

func (n *outNode) Receive(msg *message.Object) error { return n.Later(n.begin(msg)) }

func (n *outNode) begin(msg *message.Object) error {
	s := n.fixedSeries
	rows, err := n.rows.read(msg)
	if err != nil {
		return err
	}
	if s == nil {
		table, err := n.table.Table(msg)
		if err != nil {
			return err
		}
		if s, err = n.open(table); err != nil {
			return err
		}
	}
	s.mu.Lock()
	g := s.forming
	first := g == nil || g.rows >= groupRows
	if first {
		g = &group{}
	}
	g.messages, g.works, g.batches = append(g.messages, msg), append(g.works, n.Host.Begin()), append(g.batches, rows)
	g.rows, s.forming = g.rows+len(rows), g
	s.mu.Unlock()
	if first {
		n.write(s, g)
	}
	return nil
}

func (s *series) seal(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forming == g {
		s.forming = nil
	}
}

func (n *outNode) write(s *series, g *group) {
	var failures []error
	n.Do(func(ctx context.Context, session *database.Session) error {
		s.seal(g)
		if failures = s.writer.Write(ctx, session, g.batches); s.writer.Due() {
			// Posted, so that no message's acknowledgement waits for it.
			n.Host.Post(func() { n.tidy(s) })
		}
		return nil
	}, func(neverRan error) {
		s.seal(g)
		for i, msg := range g.messages {
			err := neverRan
			if err == nil {
				err = failures[i]
			}
			if err == nil {
				n.CountRows(len(g.batches[i]))
			}
			g.works[i].End(func() { n.Finish(msg, err) })
		}
	})
}

// tidy does what is due in the background, beside writes and queries.
func (n *outNode) tidy(s *series) {
	full := s.overdue
	if s.tidying || s.session == nil || n.ctx.Err() != nil || !full && !s.writer.Due() {
		return
	}
	s.tidying, s.overdue = true, false
	work, now, guest := n.Host.Begin(), n.Host.Now(), s.session.Guest()
	go func() {
		var err error
		if full {
			err = s.writer.Tidy(n.ctx, guest, now)
		} else {
			err = s.writer.Compact(n.ctx, guest)
		}
		err = errors.Join(err, guest.Close())
		n.Host.Post(func() {
			work.End(func() {
				s.tidying = false
				if n.report(err); err == nil {
					n.tidy(s)
				}
			})
		})
	}()
}
