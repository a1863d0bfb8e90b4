package message

// Export returns v as encoding/json would decode it. Unlike a value's own
// Export method it sees into rows. An object is nil where it recurs inside itself.
func Export(v Value) any { return exporter{}.value(v) }

type exporter map[*Object]any

func (done exporter) value(v Value) any {
	kind := KindOf(v)
	if kind != KindObject && kind != KindArray {
		return orUndefined(v).Export()
	}
	o := v.(*Object)
	if _, seen := done[o]; seen {
		return done[o]
	}
	done[o] = nil
	if kind == KindArray {
		items := []any{}
		for _, item := range Items(o) {
			items = append(items, done.value(item))
		}
		done[o] = items
		return items
	}
	members := map[string]any{}
	for key, member := range Entries(o) {
		members[key] = done.value(member)
	}
	done[o] = members
	return members
}
