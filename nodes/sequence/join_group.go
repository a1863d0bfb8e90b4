package sequence

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// recipe says what a join builds, and where it puts it.
type recipe struct {
	kind    string // string, buffer, object, merged or, for anything else, an array
	path    message.Path
	joiner  message.Value
	flatten bool // each part is a run of elements
}

func recipeOf(parts *message.Object, path message.Path) recipe {
	kind := message.Get(parts, "type").String()
	return recipe{
		kind: kind, path: path, joiner: message.Get(parts, "ch"),
		flatten: kind == "array" && message.ToFloat(message.Get(parts, "len")) > 1,
	}
}

// joining is a message that is being put together.
type joining struct {
	recipe
	// msg has the properties of every part, those of later ones winning.
	msg    *message.Object
	items  []message.Value // nil where a part has not arrived
	object *message.Object
	count  int
	target float64
	timer  node.Timer
	inputs []*message.Object // kept only for a complete node
}

func newJoining(realm *message.Realm, how recipe, first *message.Object, target float64) joining {
	j := joining{recipe: how, msg: realm.ShallowCopy(first), target: target}
	if how.kind == "object" || how.kind == "merged" {
		j.object = realm.NewObject()
	}
	return j
}

// position returns where a part with the given msg.parts.index goes, if it says.
func position(index message.Value) (int, bool) {
	at := message.ToFloat(index)
	return int(min(at, math.MaxInt32-1)), at >= 0
}

// sizeWith is how many values the group holds once it has one more.
func (j *joining) sizeWith(index message.Value) int {
	if at, ok := position(index); ok && j.object == nil {
		return max(len(j.items), at+1)
	}
	return max(len(j.items), j.count) + 1
}

func (j *joining) add(a arrival) error {
	switch kind := message.KindOf(a.value); {
	case j.kind == "object":
		j.put(a.key.String(), a.value)
	case j.kind == "merged":
		if o, ok := a.value.(*message.Object); ok {
			for key, v := range message.Entries(o) {
				if key != "_msgid" {
					j.put(key, v)
				}
			}
		}
	case j.kind == "buffer" && !slices.Contains([]message.Kind{message.KindUndefined, message.KindString, message.KindArray, message.KindBuffer}, kind):
		return fmt.Errorf("Cannot join %s to buffer", message.TypeOf(a.value))
	default:
		j.place(a.index, a.value)
	}
	return nil
}

func (j *joining) put(key string, v message.Value) {
	if !message.HasOwn(j.object, key) {
		j.count++
	}
	message.Set(j.object, key, v)
}

func (j *joining) place(index, v message.Value) {
	at, indexed := position(index)
	if !indexed {
		if at = len(j.items); message.IsUndefined(v) {
			return
		}
	}
	if missing := at + 1 - len(j.items); missing > 0 {
		j.items = append(message.Doubled(j.items, missing), make([]message.Value, missing)...)
	}
	if message.IsNullish(j.items[at]) {
		j.count++
	}
	j.items[at] = v
}

func (j *joining) result(realm *message.Realm) (message.Value, error) {
	switch {
	case j.object != nil:
		return j.object, nil
	case j.kind == "string":
		joiner, _ := message.ToBytes(j.joiner)
		return message.JoinText(j.items, string(joiner)), nil
	case j.kind == "buffer":
		return j.buffer(realm)
	}
	if !j.flatten && !slices.Contains(j.items, nil) {
		return realm.NewArray(j.items), nil
	}
	items := make([]message.Value, 0, len(j.items))
	for _, item := range j.items {
		switch run, isRun := item.(*message.Object); {
		case j.flatten && isRun && message.KindOf(run) == message.KindArray:
			items = append(items, message.Items(run)...)
		case item != nil:
			items = append(items, item)
		case !j.flatten:
			items = append(items, message.Undefined)
		}
	}
	return realm.NewArray(items), nil
}

func (j *joining) buffer(realm *message.Realm) (message.Value, error) {
	pieces := make([][]byte, len(j.items))
	for i, item := range j.items {
		var ok bool
		if pieces[i], ok = message.ToBytes(item); !ok {
			return nil, fmt.Errorf("part %d of the buffer is missing", i)
		}
	}
	joiner, _ := message.ToBytes(j.joiner)
	return realm.NewBuffer(bytes.Join(pieces, joiner)), nil
}
