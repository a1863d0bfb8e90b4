// Package druid holds the node that runs Apache Druid's ingestion specs.
package druid

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"duckflow/data/database"
	"duckflow/data/druid"
	"duckflow/nodes/duckdb"
	"duckflow/nodes/duckdb/cells"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type { return []node.Type{{Name: "druid ingest", New: newIngest}} }

type ingest struct {
	*duckdb.Client
	spec *druid.Spec // nil if each message brings its own
}

func newIngest(h node.Host) (node.Node, error) {
	var settings struct {
		Spec string `json:"spec"`
	}
	client, err := duckdb.NewClient(h, &settings)
	n := &ingest{Client: client}
	if err == nil && strings.TrimSpace(settings.Spec) != "" {
		n.spec, err = druid.Parse([]byte(settings.Spec))
	}
	return n, err
}

func (n *ingest) Receive(msg *message.Object) error {
	var text string
	if n.spec == nil {
		var err error
		if text, err = n.specIn(msg); err != nil {
			return n.Later(err)
		}
	}
	var report *druid.Report
	n.Do(func(ctx context.Context, session *database.Session) (err error) {
		spec := n.spec
		if spec == nil {
			if spec, err = druid.Parse([]byte(text)); err != nil {
				return err
			}
		}
		report, err = spec.Run(ctx, session)
		return err
	}, func(err error) {
		if err == nil {
			err = n.announce(msg, report)
		}
		n.Finish(msg, err)
	})
	return node.ErrLater
}

func (n *ingest) specIn(msg *message.Object) (string, error) {
	spec := message.Get(msg, "spec")
	switch kind := message.KindOf(spec); kind {
	case message.KindString, message.KindObject:
		v, err := cells.FromMessage(n.Host.Realm(), spec)
		return v.String(), err
	default:
		return "", fmt.Errorf("the node has no spec, so msg.spec must be one, as an object or JSON text, not %s", kind)
	}
}

func (n *ingest) announce(msg *message.Object, report *druid.Report) error {
	n.CountRows(int(report.Rows))
	for _, warning := range report.Warnings {
		n.Host.Logger().Warn(warning)
	}
	text, _ := json.Marshal(report)
	payload, err := n.Host.Realm().ParseExactJSON(string(text))
	if err == nil {
		message.Set(msg, "payload", payload)
	}
	return err
}
