// Package druid runs Apache Druid's batch ingestion, as an index_parallel spec
// or as INSERT and REPLACE statements, with a DuckDB table as the datasource.
package druid

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"duckflow/data/sqltext"
)

// timeColumn holds each row's time.
const timeColumn = "__time"

// Spec is an ingestion spec in which every field is understood. It never
// changes, so it may run many times, and at once.
type Spec struct {
	// DataSource names the table.
	DataSource string

	input     *input
	timestamp timestampSpec
	// typed are the input fields that must be probed for their type.
	typed      []string
	transforms []transform
	filter     condition // nil keeps every row

	dimensions []dimension
	// discover is the type of the dimensions that are found in the input; "" finds none.
	discover string
	excluded []string
	metrics  []metric

	segment, query granularity
	intervals      []interval
	rollup         bool

	appending, dropping bool
	maxFlawed           int64
}

type transform struct {
	name string
	expression
}

type dimension struct {
	name, kind string
	// handling is how the values of a multi-value string are arranged.
	handling string
}

// metric is one aggregator. A count has no value.
type metric struct {
	name, function, kind string
	field                string
	expression           expression
	filter               condition
}

// Parse reads a task as it is posted to Druid, or only its spec member.
func Parse(text []byte) (*Spec, error) {
	r, s := &reader{}, &Spec{}
	task := r.parse("", text)
	if r.problems != nil {
		return nil, r.err()
	}
	if task.kind("index_parallel", "index_parallel", "index") == "" {
		return nil, r.err()
	}
	task.ignore("id", "groupId", "resource", "context", "dataSource")
	spec := task
	if task.has("spec") {
		spec = task.child("spec")
		spec.ignore("type")
	}
	s.readSchema(spec.child("dataSchema"))
	s.readIO(spec.child("ioConfig"))
	s.readTuning(spec.child("tuningConfig"))
	s.typed = r.typed
	if err := r.err(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Spec) readIO(o *object) {
	o.kind("index_parallel", "index_parallel", "index")
	s.input = readInput(o.child("inputSource"), o.child("inputFormat"))
	s.appending, s.dropping = o.flag("appendToExisting", false), o.flag("dropExisting", false)
	if s.dropping && (s.appending || s.intervals == nil) {
		o.fail("dropExisting", "needs intervals in the granularitySpec, and no appendToExisting")
	}
}

// readTuning ignores what only sizes Druid's tasks and segments.
func (s *Spec) readTuning(o *object) {
	if s.maxFlawed = o.whole("maxParseExceptions"); s.maxFlawed < 0 {
		s.maxFlawed = math.MaxInt64
	}
	if o.flag("reportParseExceptions", false) {
		s.maxFlawed = 0
	}
	o.ignoreRest()
}

func (s *Spec) readSchema(o *object) {
	s.DataSource = o.required("dataSource")
	s.timestamp = readTimestamp(o.child("timestampSpec"))
	s.readGranularity(o.child("granularitySpec"))
	s.readTransforms(o.child("transformSpec"))
	s.readDimensions(o.child("dimensionsSpec"))
	for _, aggregator := range o.children("metricsSpec") {
		s.metrics = append(s.metrics, readMetric(aggregator))
	}
	names := []string{timeColumn}
	for _, d := range s.dimensions {
		names = append(names, d.name)
	}
	for _, m := range s.metrics {
		names = append(names, m.name)
	}
	o.check("", distinct(names))
}

func distinct(names []string) error {
	seen := map[string]string{}
	for _, name := range names {
		if other, taken := seen[sqltext.Fold(name)]; taken && name != "" {
			return fmt.Errorf("two columns would be named alike: %q and %q", other, name)
		}
		seen[sqltext.Fold(name)] = name
	}
	return nil
}

func (s *Spec) readGranularity(o *object) {
	o.kind("uniform", "uniform")
	s.segment, s.query = readGranularity(o, "segmentGranularity", "day"), readGranularity(o, "queryGranularity", "none")
	s.rollup, s.intervals = o.flag("rollup", true), readIntervals(o)
	if s.segment.all && s.query.all {
		o.fail("queryGranularity", "all needs a segmentGranularity whose start can be the rows' time")
	}
}

func (s *Spec) readTransforms(o *object) {
	for _, t := range o.children("transforms") {
		if t.kind("expression", "expression") != "" {
			s.transforms = append(s.transforms, transform{t.required("name"), readExpression(t)})
		}
	}
	if filter := o.child("filter"); filter.present {
		s.filter = readFilter(filter)
	}
}

func (s *Spec) readDimensions(o *object) {
	listed := o.children("dimensions")
	for _, d := range listed {
		kind := d.kind("string", "string", "long", "float", "double", "json", "auto")
		if kind == "" {
			continue
		}
		d.ignore("createBitmapIndex", "formatVersion")
		name, handling := d.required("name"), d.choice("multiValueHandling", "sorted_array", "sorted_array", "sorted_set", "array")
		if name != timeColumn {
			s.dimensions = append(s.dimensions, dimension{name, kind, handling})
		}
	}
	o.ignore("forceSegmentSortByTime")
	s.excluded = o.texts("dimensionExclusions")
	if all := o.flag("includeAllDimensions", false); o.flag("useSchemaDiscovery", false) {
		s.discover = "auto"
	} else if all || listed == nil {
		s.discover = "string"
	}
}

var aggregators = map[string]metric{
	"count":   {function: "count", kind: "long"},
	"longSum": {function: "sum", kind: "long"}, "floatSum": {function: "sum", kind: "float"}, "doubleSum": {function: "sum", kind: "double"},
	"longMin": {function: "min", kind: "long"}, "floatMin": {function: "min", kind: "float"}, "doubleMin": {function: "min", kind: "double"},
	"longMax": {function: "max", kind: "long"}, "floatMax": {function: "max", kind: "float"}, "doubleMax": {function: "max", kind: "double"},
}

func readMetric(o *object) metric {
	kinds := slices.Sorted(maps.Keys(aggregators))
	var filter condition
	var name string
	if kind, _ := o.members["type"].(string); strings.EqualFold(kind, "filtered") {
		o.ignore("type")
		filter, name = readFilter(o.child("filter")), o.text("name", "")
		o = o.child("aggregator")
	}
	m, known := aggregators[o.kind("", kinds...)]
	if !known {
		return m
	}
	if m.filter, m.name = filter, name; name == "" {
		m.name = o.required("name")
	}
	switch o.ignore("name"); {
	case m.function == "count":
		o.ignore("fieldName")
	case o.has("expression"):
		m.expression = readExpression(o)
	default:
		m.field = o.required("fieldName")
	}
	return m
}
