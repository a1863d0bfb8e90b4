package jsonata

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"

	"duckflow/runtime/message"
)

func count(c call) value {
	if c.args[0] == nil {
		return message.Int(0)
	}
	return message.Int(c.list(0).len())
}

func sortArray(c call) value {
	if c.list(0).len() < 2 {
		return c.args[0]
	}
	items := c.copyItems(c.list(0))
	after := func(i, j int) bool { return order(items[i], items[j]) > 0 }
	if comparator, ok := c.args[1].(*function); ok {
		after = func(i, j int) bool { return c.export(c.invoke(comparator, items[i], items[j])).ToBoolean() }
	} else {
		var seen types
		for _, item := range items {
			seen |= typeOf(item)
		}
		if seen != tNumber && seen != tString {
			panic(fail("D3070", "without a function to compare them, $sort takes all numbers or all strings"))
		}
	}
	sorted := make([]value, len(items))
	for to, from := range c.sortedIndexes(len(items), after) {
		sorted[to] = items[from]
	}
	return arrayOf(sorted)
}

// rearranged changes the order of a copy of the first argument.
func (c call) rearranged(change func([]value)) value {
	if c.list(0).len() < 2 {
		return c.args[0]
	}
	items := c.copyItems(c.list(0))
	change(items)
	return arrayOf(items)
}

func reverse(c call) value { return c.rearranged(slices.Reverse) }

func shuffle(c call) value {
	return c.rearranged(func(items []value) {
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	})
}

func distinct(c call) value {
	items, ok := c.args[0].(*list)
	if !ok || items.len() < 2 {
		return c.args[0]
	}
	unique, seed := &list{sequence: items.sequence}, maphash.MakeSeed()
	seen := map[uint64]value{}
	for i := range items.len() {
		item := items.at(i)
		// Items whose hashes collide take the next free one.
		for hash := c.hash(seed, item); ; hash++ {
			earlier, taken := seen[hash]
			if !taken {
				seen[hash] = item
				unique.add(item)
			}
			if c.spend(1); !taken || c.equal(earlier, item) {
				break
			}
		}
	}
	return unique
}

// hash is the same for values that are equal.
func (r *run) hash(seed maphash.Seed, v value) (hash uint64) {
	r.enter()
	defer r.leave()
	switch v := v.(type) {
	case nil, *function:
		return 0
	case *list:
		for i := range v.len() {
			hash = maphash.Comparable(seed, [2]uint64{hash, r.hash(seed, v.at(i))})
		}
		return hash
	case *message.Object:
		if b, ok := message.AsBytes(v); ok {
			return maphash.Bytes(seed, b)
		}
		for _, key := range r.keys(v) {
			hash += maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), r.hash(seed, get(v, key))})
		}
		return hash
	}
	if f, ok := message.AsNumber(v); ok {
		return maphash.Comparable(seed, f)
	}
	return maphash.String(seed, v.String())
}

func zip(c call) value {
	shortest := maxItems
	for i, arg := range c.args {
		if arg == nil {
			return &list{}
		}
		shortest = min(shortest, c.list(i).len())
	}
	rows := make([]value, shortest)
	for i := range rows {
		c.spend(len(c.args))
		row := make([]value, len(c.args))
		for j := range row {
			row[j] = c.list(j).at(i)
		}
		rows[i] = arrayOf(row)
	}
	return arrayOf(rows)
}

// callback calls the function in argument 1 on an item, and with its position
// and the whole array if the function takes them.
func (c call) callback(item value, i int) value {
	f := c.function()
	switch arity := c.arityOf(f); {
	case arity < 2:
		return c.invoke(f, item)
	case arity == 2:
		return c.invoke(f, item, message.Int(i))
	}
	return c.invoke(f, item, message.Int(i), c.args[0])
}

func mapItems(c call) value {
	items, results := c.list(0), sequenceOf()
	for i := range items.len() {
		if v := c.callback(items.at(i), i); v != nil {
			results.add(v)
		}
	}
	return results
}

func filterItems(c call) value {
	items, kept := c.list(0), sequenceOf()
	for i := range items.len() {
		if item := items.at(i); c.truthy(c.callback(item, i)) {
			kept.add(item)
		}
	}
	return kept
}

func single(c call) value {
	kept := c.list(0)
	if c.args[1] != nil {
		kept = filterItems(c).(*list)
	}
	switch kept.len() {
	case 0:
		panic(fail("D3139", "$single found no item"))
	case 1:
		return kept.at(0)
	}
	panic(fail("D3138", "$single found %d items", kept.len()))
}

func reduce(c call) value {
	items, f, result := c.list(0), c.function(), c.args[2]
	arity, first := c.arityOf(f), 0
	if arity < 2 {
		panic(fail("D3050", "the function of $reduce must take at least two arguments"))
	}
	if result == nil && items.len() > 0 {
		result, first = items.at(0), 1
	}
	for i := first; i < items.len(); i++ {
		if arity == 2 {
			result = c.invoke(f, result, items.at(i))
		} else {
			result = c.invoke(f, []value{result, items.at(i), message.Int(i), items}[:min(arity, 4)]...)
		}
	}
	return result
}
