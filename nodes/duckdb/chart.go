package duckdb

import (
	"time"

	"duckflow/data/sqltext"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

const chartInterval = time.Second

// chartNode tells editors, through its status, that a table has changed. They
// read the table themselves, so with no editor open it costs nothing.
type chartNode struct {
	*Client
	resting, changed bool
}

func newChart(h node.Host) (node.Node, error) {
	var settings struct {
		Table string `json:"table"`
	}
	client, err := NewClient(h, &settings)
	if err == nil {
		_, err = sqltext.ParseName(settings.Table)
	}
	return &chartNode{Client: client}, err
}

func (n *chartNode) Receive(*message.Object) error {
	n.changed = true
	if !n.resting {
		n.announce()
	}
	return nil
}

func (n *chartNode) announce() {
	if n.resting = n.changed; !n.resting {
		return
	}
	n.changed = false
	n.Host.Status(node.Status{Fill: "green", Shape: "dot", Text: "updated " + n.Host.Now().Format(time.TimeOnly)})
	var rest node.Timer // Every, since After would keep `run --once` waiting.
	rest = n.Host.Every(chartInterval, func() {
		rest.Stop()
		n.announce()
	})
}
