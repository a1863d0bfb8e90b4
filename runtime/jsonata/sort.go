package jsonata

// ordering is the ^(…) of a path.
type ordering struct {
	terms      []evaluator
	descending []bool
}

// sortKey is a term's value for an item. It is computed once, and only when
// the terms before it tie.
type sortKey struct {
	value  value
	number float64
	kind   types // 0 until computed
}

func (o *ordering) apply(r *run, items *list, scope *frame) *list {
	n, all := items.len(), r.copyItems(items)
	keys := make([]sortKey, n*len(o.terms))
	key := func(item, term int) *sortKey {
		k := &keys[term*n+item]
		if k.kind == 0 {
			k.value = o.terms[term](r, all[item], items.scopeOf(item, scope))
			if k.kind = typeOf(k.value); k.kind == tNumber {
				k.number = k.value.ToFloat()
			}
		}
		return k
	}
	sorted := &list{items: make([]value, 0, n), sequence: n < 2 || items.tuples, tuples: items.tuples}
	for _, i := range r.sortedIndexes(n, func(i, j int) bool {
		for term, descending := range o.descending {
			if order := key(i, term).compare(key(j, term), descending); order != 0 {
				return order > 0
			}
		}
		return false
	}) {
		sorted.pick(items, i, all[i])
	}
	return sorted
}

// compare puts missing values last in either direction.
func (a *sortKey) compare(b *sortKey, descending bool) int {
	switch both := a.kind | b.kind; {
	case both == tMissing:
		return 0
	case a.kind == tMissing:
		return 1
	case b.kind == tMissing:
		return -1
	case both&^(tNumber|tString) != 0:
		panic(fail("T2008", "^ sorts by numbers or strings, not by %s and %s", describe(a.value), describe(b.value)))
	case a.kind != b.kind:
		panic(fail("T2007", "^ cannot compare %s with %s", describe(a.value), describe(b.value)))
	}
	if descending {
		a, b = b, a
	}
	switch {
	case a.kind == tString:
		return order(a.value, b.value)
	case a.number == b.number:
		return 0
	case a.number < b.number:
		return -1
	}
	return 1
}

// sortedIndexes is a stable merge sort. Users' comparators say only whether
// an earlier item belongs after a later one, and often are not strict orders,
// so the result depends on asking them exactly that.
func (r *run) sortedIndexes(n int, after func(i, j int) bool) []int {
	indexes, spare := make([]int, n), make([]int, n/2)
	for i := range indexes {
		indexes[i] = i
	}
	var sort func(part []int)
	sort = func(part []int) {
		if len(part) < 2 {
			return
		}
		half := len(part) / 2
		sort(part[:half])
		sort(part[half:])
		r.spend(len(part))
		left, right := spare[:copy(spare, part[:half])], part[half:]
		for at := 0; len(left) > 0; at++ {
			if len(right) > 0 && after(left[0], right[0]) {
				part[at], right = right[0], right[1:]
			} else {
				part[at], left = left[0], left[1:]
			}
		}
	}
	sort(indexes)
	return indexes
}
