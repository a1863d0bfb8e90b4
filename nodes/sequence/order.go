package sequence

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"duckflow/runtime/message"
)

// ordering is a stable sort by JavaScript's < and >.
type ordering struct{ descending, asNumbers bool }

// of returns the positions of keys in sorted order. Keys that have no order,
// undefined and NaN, go last.
func (o ordering) of(realm *message.Realm, keys []message.Value) []int {
	var ordered, unordered []int
	numbers := make([]float64, len(keys))
	allNumeric, allPlainText := true, true
	for i, key := range keys {
		kind := message.KindOf(key)
		numeric := o.asNumbers || kind == message.KindNumber || kind == message.KindDate || kind <= message.KindBool
		if numeric {
			if numbers[i] = message.ToFloat(key); math.IsNaN(numbers[i]) {
				unordered = append(unordered, i)
				continue
			}
		}
		ordered = append(ordered, i)
		allNumeric = allNumeric && numeric
		allPlainText = allPlainText && kind == message.KindString && sortsAsUTF8(key.String())
	}
	switch {
	case allNumeric:
		sortBy(ordered, o.descending, func(i int) float64 { return numbers[i] }, cmp.Compare)
	case allPlainText:
		sortBy(ordered, o.descending, func(i int) string { return keys[i].String() }, strings.Compare)
	default:
		sortBy(ordered, o.descending, func(i int) message.Value { return keys[i] }, func(a, b message.Value) int {
			order, _ := realm.Compare(a, b)
			return order
		})
	}
	return append(ordered, unordered...)
}

// sortsAsUTF8 reports that text has no surrogate pair, the one thing that
// UTF-16 orders differently.
func sortsAsUTF8(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c > 0xFFFF })
}

func sortBy[K any](positions []int, descending bool, key func(int) K, compare func(a, b K) int) {
	type entry struct {
		key K
		at  int
	}
	entries := make([]entry, len(positions))
	for i, at := range positions {
		entries[i] = entry{key(at), at}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		order := compare(a.key, b.key)
		switch {
		case order == 0:
			return a.at - b.at
		case descending:
			return -order
		}
		return order
	})
	for i, e := range entries {
		positions[i] = e.at
	}
}
