// Package memory tells when waiting messages take too much of the heap. Their
// size is only estimated, and messages may share their data, so nothing is too
// much until the heap itself bears the estimate out.
package memory

import (
	"cmp"
	"runtime/debug"
	"runtime/metrics"

	"duckflow/runtime/message"
)

// Limit is the heap's limit in bytes. As an engine service it replaces Go's own.
type Limit int

// OrDefault returns l or, if that is 0, Go's memory limit.
func (l Limit) OrDefault() Limit { return cmp.Or(l, Limit(debug.SetMemoryLimit(-1))) }

// Share is the most that one node may keep.
func (l Limit) Share() int { return min(int(l)/2, 2<<30) }

// Trifle is what a node may keep however full the heap is.
func (l Limit) Trifle() int { return l.Share() / 8 }

// Hogged reports whether a node that keeps so many bytes has more than its
// share, or [Limit.Crowded] holds.
func (l Limit) Hogged(bytes int) bool {
	return bytes > l.Share() && Used() > l.Share() || l.Crowded(bytes)
}

// Crowded reports whether the heap is nearly full, and so many bytes are a real part of it.
func (l Limit) Crowded(bytes int) bool { return bytes > l.Trifle() && Live() > int(l)/4*3 }

// Used is the heap's objects, garbage included.
func Used() int { return read("/memory/classes/heap/objects:bytes") }

// Live is what the last collection kept.
func Live() int { return read("/gc/heap/live:bytes") }

func read(name string) int {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

const (
	// Weighing costs more than a simple node, so one message in stride is
	// weighed, except for the vigil that follows a heavy one.
	stride = 61
	heavy  = 64 << 10
	vigil  = 1024
)

// Scale follows the mean size of the messages that wait in one place. The zero
// value is ready for use.
type Scale struct {
	mean        float64
	skip, vigil int
	skipped     int
}

// Due counts a message, and reports whether it should be given to [Scale.Weigh].
func (s *Scale) Due() bool {
	s.skip--
	return s.skip < 0
}

// Weigh notes a value that joins so many others.
func (s *Scale) Weigh(realm *message.Realm, v message.Value, others int) {
	weight, standsFor := realm.Weigh(v), 1+s.skipped
	if weight >= heavy { // It may be the only one.
		s.vigil, standsFor = vigil, 1
	}
	s.mean += (float64(weight) - s.mean) * min(1, float64(standsFor)/float64(others+1))
	if s.skip = stride - 1; s.vigil > 0 {
		s.skip = 0
		s.vigil--
	}
	s.skipped = s.skip
}

// Bytes is the size of count messages.
func (s *Scale) Bytes(count int) int { return int(s.mean * float64(count)) }

// Count is how many messages come to the given size.
func (s *Scale) Count(bytes int) int { return int(float64(bytes) / max(s.mean, 1)) }
