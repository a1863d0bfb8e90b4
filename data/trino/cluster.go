// Package trino queries a Trino cluster, and gives its rows the types that they would have in DuckDB.
package trino

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	client "github.com/trinodb/trino-go-client/trino"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Options say where a cluster is and who asks.
type Options struct {
	// URL is the coordinator's, with no path.
	URL             string
	User            string
	Password, Token string
	Catalog, Schema string
	// Session has Trino's session properties.
	Session map[string]string
	// TLS may be nil.
	TLS *tls.Config
}

// retryTime is how long a request is repeated while the coordinator cannot be reached.
const retryTime = 10 * time.Second

// Cluster is safe for concurrent use.
type Cluster struct {
	address   string
	transport *http.Transport
	connector *client.Connector
	// converter is a database with no tables, which turns batches into pages.
	converter *database.Session
}

// New checks the options. It does not connect.
func New(o Options) (*Cluster, error) {
	server, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(o.URL), "/"))
	switch {
	case err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" || server.Path != "" || server.RawQuery != "":
		return nil, errors.New("the URL must be the coordinator's, with no path, such as https://trino.example.com:8443")
	case server.User != nil:
		return nil, errors.New("give the user and password in their own fields, not in the URL")
	case server.Scheme == "http" && o.Password+o.Token != "":
		return nil, errors.New("a password or token is sent only to an https:// URL")
	case o.Password != "" && o.Token != "":
		return nil, errors.New("give a password or a token, not both")
	}
	c := &Cluster{address: server.String(), transport: http.DefaultTransport.(*http.Transport).Clone()}
	c.transport.TLSClientConfig = o.TLS.Clone()
	if server.User = url.User(cmp.Or(o.User, "duckflow")); o.Password != "" {
		server.User = url.UserPassword(server.User.Username(), o.Password)
	}
	c.connector, err = client.NewConnector(&client.Config{
		ServerURI: server.String(), Source: "duckflow", Catalog: o.Catalog, Schema: o.Schema, SessionProperties: o.Session, AccessToken: o.Token,
		TimeZone: "UTC", RequestRetryTimeout: new(retryTime), HTTPClient: &http.Client{Transport: tracking{c.transport}},
		// Otherwise a statement with parameters travels in a header, whose size is limited.
		DisableExplicitPrepare: true,
	})
	c.converter = new(database.Pool).Session(database.Options{Threads: 1})
	return c, err
}

// Close lets go of the connections.
func (c *Cluster) Close() error {
	c.transport.CloseIdleConnections()
	return c.converter.Close()
}

// Stream runs statements, and gives take the rows of the last as they come. take may be nil.
func (c *Cluster) Stream(ctx context.Context, script string, params *sqltext.Params, take database.PageFunc) (*database.Header, error) {
	header := &database.Header{}
	if take == nil {
		return header, c.Relay(ctx, script, params, nil)
	}
	err := c.Relay(ctx, script, params, func(query string) error {
		result, err := c.converter.Direct(ctx, query)
		if err != nil {
			return err
		}
		header = result.Header
		for _, page := range result.Pages {
			if err := take(page); err != nil {
				return err
			}
		}
		return nil
	})
	return header, err
}

// Relay runs statements in one session, and gives use the rows of the last in
// batches. Each is a DuckDB query, which can be run until use returns.
func (c *Cluster) Relay(ctx context.Context, script string, params *sqltext.Params, use func(query string) error) error {
	conn, err := c.connector.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	statements := sqltext.Split(script)
	for i, sql := range statements {
		var args []driver.NamedValue
		if params != nil && (sqltext.HasPlaceholder(sql) || !sqltext.HasPlaceholder(script)) {
			if sql, args, err = bind(sql, *params); err != nil {
				return err
			}
		}
		wanted := use
		if i < len(statements)-1 {
			wanted = nil
		}
		if err := c.run(ctx, conn, sql, args, wanted); err != nil {
			return c.explained(ctx, err)
		}
	}
	return nil
}

func (c *Cluster) run(ctx context.Context, conn driver.Conn, sql string, args []driver.NamedValue, use func(string) error) (err error) {
	statement, err := conn.(driver.ConnPrepareContext).PrepareContext(ctx, sql)
	if err != nil {
		return err
	}
	defer statement.Close()
	ctx, poll := withPoll(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		if cancel(); err != nil {
			poll.abort(c.transport)
		}
	}()
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err == nil {
		err = relay(ctx, rows, use)
	}
	// The client can take a cancelled request for the end of the rows.
	return cmp.Or(err, ctx.Err())
}

// unavailable is a failure to reach the cluster, after which the same query may work.
type unavailable struct{ error }

func (unavailable) Retryable() bool { return true }

func (c *Cluster) explained(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the query was cancelled: %w", context.Cause(ctx))
	}
	if refusal, ok := errors.AsType[*client.ErrTrino](err); ok {
		err = fmt.Errorf("Trino: %s: %s", refusal.ErrorName, refusal.Message)
		if refusal.ErrorName == "SERVER_STARTING_UP" || refusal.ErrorName == "SERVER_SHUTTING_DOWN" || refusal.ErrorName == "NO_NODES_AVAILABLE" {
			return unavailable{err}
		}
		return err
	}
	failure, ok := errors.AsType[*client.ErrQueryFailed](err)
	switch {
	case !ok:
		return err
	case failure.StatusCode == 0 || failure.StatusCode >= http.StatusInternalServerError:
		return unavailable{fmt.Errorf("Trino at %s cannot be reached: %w", c.address, failure.Reason)}
	}
	return fmt.Errorf("Trino at %s answered %d %s: %.300v", c.address, failure.StatusCode, http.StatusText(failure.StatusCode), strings.TrimSpace(fmt.Sprint(failure.Reason)))
}
