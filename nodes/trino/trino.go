// Package trino holds the config node that the DuckDB nodes can name as their source.
package trino

import (
	"context"
	"errors"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/trino"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/internal/properties"
	"duckflow/nodes/link"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{{
		Name: "trino", Config: true, New: newConfig,
		Credentials: []node.Credential{{Name: "password", Password: true}, {Name: "token", Password: true}},
	}}
}

type config struct {
	duckdb.Source
	cluster *trino.Cluster
	host    node.Host
}

func newConfig(h node.Host) (node.Node, error) {
	var settings struct {
		URL     string `json:"url"`
		User    string `json:"user"`
		Catalog string `json:"catalog"`
		Schema  string `json:"schema"`
		Session string `json:"sessionProperties"`
		TLS     string `json:"tls"`
	}
	var secrets struct {
		Password string `json:"password"`
		Token    string `json:"token"`
	}
	if err := errors.Join(h.Decode(&settings), h.Credentials(&secrets)); err != nil {
		return nil, err
	}
	session, sessionErr := properties.Parse("sessionProperties", settings.Session)
	tls, err := link.TLS(h, settings.TLS)
	if err = errors.Join(sessionErr, err); err != nil {
		return nil, err
	}
	cluster, err := trino.New(trino.Options{
		URL: settings.URL, User: strings.TrimSpace(settings.User), Password: secrets.Password, Token: strings.TrimSpace(secrets.Token),
		Catalog: strings.TrimSpace(settings.Catalog), Schema: strings.TrimSpace(settings.Schema), Session: session, TLS: tls,
	})
	if err != nil {
		return nil, err
	}
	if node.Shared[node.Offline](h, nil) != "" {
		return &config{offline{}, cluster, h}, nil
	}
	return &config{cluster, cluster, h}, nil
}

// offline stands for the cluster in `duckflow test`. Its queries have no rows.
type offline struct{}

func (offline) Stream(context.Context, string, *sqltext.Params, database.PageFunc) (*database.Header, error) {
	return &database.Header{}, nil
}

func (offline) Relay(context.Context, string, *sqltext.Params, func(string) error) error { return nil }

// Close runs after the nodes that use the cluster have cancelled their queries.
func (c *config) Close(bool) {
	work := c.host.Begin()
	go func() {
		_ = c.cluster.Close()
		c.host.Post(func() { work.End(nil) })
	}()
}
