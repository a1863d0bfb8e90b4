package settings

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/flow"
)

// Context returns contextStorage and functionGlobalContext as the engine takes them.
func (s *Settings) Context() (contextstore.Settings, error) {
	context := contextstore.Settings{Global: s.Globals}
	for _, name := range s.storeOrder {
		if alias, ok := s.ContextStorage[name].(string); ok && name == "default" {
			context.Default = alias
			continue
		}
		var saved struct {
			Module string `json:"module"`
			Config struct {
				Dir           string  `json:"dir"`
				Base          string  `json:"base"`
				FlushInterval float64 `json:"flushInterval"`
			} `json:"config"`
		}
		if err := flow.Decode(s.ContextStorage[name], &saved); err != nil {
			return context, fmt.Errorf("contextStorage.%s: %w", name, err)
		}
		store := contextstore.Store{Name: name, FlushInterval: time.Duration(saved.Config.FlushInterval * float64(time.Second))}
		switch saved.Module {
		case "localfilesystem":
			store.Dir = filepath.Join(cmp.Or(saved.Config.Dir, s.UserDir), cmp.Or(saved.Config.Base, "context"))
		case "memory":
		default:
			return context, fmt.Errorf(`contextStorage.%s: the module must be "memory" or "localfilesystem"`, name)
		}
		context.Stores = append(context.Stores, store)
	}
	return context, nil
}
