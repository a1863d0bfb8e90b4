package ops

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"duckflow/runtime/engine"
)

type nodeMetric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
	read        func(engine.Metrics) float64
}

// nodeCollector reports each running node.
type nodeCollector struct {
	engine  *engine.Engine
	metrics []nodeMetric
}

func newNodeCollector(e *engine.Engine) nodeCollector {
	describe := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc("duckflow_node_"+name, help, []string{"id", "type", "name", "flow"}, nil)
	}
	return nodeCollector{e, []nodeMetric{
		{describe("messages_total", "Messages received."), prometheus.CounterValue,
			func(m engine.Metrics) float64 { return float64(m.Messages) }},
		{describe("errors_total", "Errors reported, caught or not."), prometheus.CounterValue,
			func(m engine.Metrics) float64 { return float64(m.Errors) }},
		{describe("refused_total", "Input that there was no room for."), prometheus.CounterValue,
			func(m engine.Metrics) float64 { return float64(m.Refused) }},
		{describe("seconds_total", "Time on the loop spent handling messages, estimated from a sample."), prometheus.CounterValue,
			func(m engine.Metrics) float64 { return m.Time.Seconds() }},
		{describe("queue_depth", "Messages waiting, plus work in progress."), prometheus.GaugeValue,
			func(m engine.Metrics) float64 { return float64(m.Queued) }},
	}}
}

func (c nodeCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, metric := range c.metrics {
		descriptions <- metric.description
	}
}

func (c nodeCollector) Collect(samples chan<- prometheus.Metric) {
	for _, m := range c.engine.Metrics() {
		name := strings.ToValidUTF8(m.Node.Name, "?") // It may come from the environment.
		for _, metric := range c.metrics {
			samples <- prometheus.MustNewConstMetric(metric.description, metric.kind, metric.read(m), m.Node.ID, m.Node.Type, name, m.Node.Flow)
		}
	}
}
