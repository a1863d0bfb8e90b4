package cells

import (
	"slices"
	"strings"

	"duckflow/data/bulk"
	"duckflow/data/database"
	"duckflow/data/value"
	"duckflow/runtime/message"
)

// Records turns objects into records for a [bulk.Writer].
type Records struct {
	Realm *message.Realm
	// Source, if not nil, is the query whose columns hint at the types of new ones.
	Source *database.Header

	latest *bulk.Fields
	known  map[string]*bulk.Fields
}

// Append appends an object's values and returns their names. An undefined property is left out.
func (r *Records) Append(into []value.Value, o *message.Object) (*bulk.Fields, []value.Value, error) {
	start := len(into)
	keys, into, err := AppendProperties(r.Realm, into, o)
	if err != nil {
		return nil, nil, err
	}
	for i := len(keys) - 1; i >= 0; i-- {
		if into[start+i].Kind == value.Default {
			keys, into = slices.Concat(keys[:i], keys[i+1:]), slices.Delete(into, start+i, start+i+1)
		}
	}
	if r.latest == nil || !slices.Equal(r.latest.Names, keys) {
		r.latest = r.fields(keys)
	}
	return r.latest, into, nil
}

func (r *Records) fields(names []string) *bulk.Fields {
	key := strings.Join(names, "\x00")
	if fields := r.known[key]; fields != nil && slices.Equal(fields.Names, names) {
		return fields
	}
	if r.known == nil || len(r.known) > 1024 {
		r.known = map[string]*bulk.Fields{}
	}
	fields := &bulk.Fields{Names: slices.Clone(names)}
	if r.Source != nil {
		fields.Hints = make([]*database.Type, len(names))
		for i, name := range names {
			if at := slices.Index(r.Source.Names, name); at >= 0 {
				fields.Hints[i] = r.Source.Types[at]
			}
		}
	}
	r.known[key] = fields
	return fields
}
