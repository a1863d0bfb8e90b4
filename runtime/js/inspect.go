package js

import (
	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// Inspect shows v as util.inspect does, down to the given depth. If a getter
// of the user's fails, it shows why.
func (r *Runtime) Inspect(v message.Value, depth int) (text string) {
	if err := r.guarded(func() error {
		text = r.library.Inspect(native.Call{Arguments: []goja.Value{v, message.Undefined, message.Int(depth)}})
		return nil
	}); err != nil {
		return err.Error()
	}
	return text
}
