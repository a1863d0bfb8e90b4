package sequence

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"duckflow/runtime/message"
)

// ordering is a stable sort by JavaScript's < and >.
type ordering struct{ descending, asNumbers bool }

// ranked is the position of a key, and an integer that sorts as the key does.
type ranked struct {
	rank uint64
	at   int
}

// of returns the positions of keys in sorted order. Keys that have no order,
// undefined and NaN, go last.
func (o ordering) of(realm *message.Realm, keys []message.Value) []int {
	entries := make([]ranked, 0, len(keys))
	var unordered []int
	numbers, texts := 0, 0
	for i, key := range keys {
		var rank uint64
		switch kind := message.KindOf(key); {
		case o.asNumbers || kind <= message.KindNumber || kind == message.KindDate:
			f := message.ToFloat(key)
			if math.IsNaN(f) {
				unordered = append(unordered, i)
				continue
			}
			rank = rankOfNumber(f)
			numbers++
		case kind == message.KindString:
			texts++
		}
		if o.descending {
			rank = ^rank
		}
		entries = append(entries, ranked{rank, i})
	}
	switch len(entries) {
	case numbers:
		entries = sortByRank(entries)
	case texts:
		sortable := make([]string, len(keys))
		for _, e := range entries {
			sortable[e.at] = message.Text(keys[e.at])
		}
		o.sortTexts(realm, entries, keys, sortable, 0)
	default:
		o.sortByKey(realm, entries, keys)
	}
	positions := make([]int, len(entries), len(keys))
	for i, e := range entries {
		positions[i] = e.at
	}
	return append(positions, unordered...)
}

func rankOfNumber(f float64) uint64 {
	if f < 0 {
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63 // the same for -0 and 0
}

// sortTexts orders texts that agree up to offset by their next few bytes, and so on.
func (o ordering) sortTexts(realm *message.Realm, entries []ranked, keys []message.Value, texts []string, offset int) {
	const deepest = 256
	for i := range entries {
		if entries[i].rank = rankOfText(texts[entries[i].at][offset:]); o.descending {
			entries[i].rank = ^entries[i].rank
		}
	}
	copy(entries, sortByRank(entries))
	for start, end := 0, 1; start < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].rank == entries[start].rank {
			end++
		}
		if end == start+1 {
			continue
		}
		switch tied, rank := entries[start:end], rankOfText(texts[entries[start].at][offset:]); {
		case byte(rank) <= rankedBytes: // They are equal, and in their first order.
		case byte(rank) == unsure || offset >= deepest:
			o.sortByKey(realm, tied, keys)
		default:
			o.sortTexts(realm, tied, keys, texts, offset+rankedBytes)
		}
	}
}

// A text's rank is rankedBytes of it, and then how many it has, or one of two marks.
const (
	rankedBytes = 7
	longer      = rankedBytes + 1
	unsure      = rankedBytes + 2
)

// rankOfText stops at the first character that UTF-16 and UTF-8 may order differently.
func rankOfText(text string) uint64 {
	prefix := [8]byte{rankedBytes: byte(min(len(text), longer))}
	for i := range min(len(text), rankedBytes) {
		if prefix[i] = min(text[i], 0xED); prefix[i] == 0xED {
			prefix[rankedBytes] = unsure
			break
		}
	}
	return binary.BigEndian.Uint64(prefix[:])
}

// sortByRank is a radix sort, several times quicker than one that compares.
func sortByRank(entries []ranked) []ranked {
	if len(entries) < 64 {
		slices.SortStableFunc(entries, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
		return entries
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.rank ^ entries[0].rank
	}
	spare := make([]ranked, len(entries))
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, e := range entries {
			next[byte(e.rank>>shift)]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, e := range entries {
			digit := byte(e.rank >> shift)
			spare[next[digit]] = e
			next[digit]++
		}
		entries, spare = spare, entries
	}
	return entries
}

func (o ordering) sortByKey(realm *message.Realm, entries []ranked, keys []message.Value) {
	slices.SortFunc(entries, func(a, b ranked) int {
		order, _ := realm.Compare(keys[a.at], keys[b.at])
		if o.descending {
			order = -order
		}
		return cmp.Or(order, a.at-b.at)
	})
}
