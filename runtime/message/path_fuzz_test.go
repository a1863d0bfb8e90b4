package message_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"duckflow/runtime/message"
)

// FuzzPath checks that a path can be spelled and read again, and that what is
// stored at it is found there.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"a", "a.b[0]['c d']", `"x y".z`, "a[msg.topic].b", "a[msg[msg.topic]]", "a.0.b", "a[", "__proto__.x", "é.1"} {
		f.Add(seed)
	}
	realm := message.NewRealm()
	f.Fuzz(func(t *testing.T, expr string) {
		path, err := message.ParsePath(expr)
		if err != nil {
			return
		}
		again, err := message.ParsePath(path.String())
		require.NoError(t, err, path.String())
		require.Equal(t, path.String(), again.String())

		msg := realm.NewObject()
		message.Set(msg, "topic", message.String("key"))
		if path, err = path.Resolve(msg); err != nil {
			return
		}
		if stored, _ := path.Set(realm, msg, message.Int(7)); stored {
			require.Equal(t, "7", path.Lookup(msg).String())
		}
		require.Empty(t, message.Keys(realm.NewObject().Prototype()))
	})
}
