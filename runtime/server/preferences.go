package server

import (
	"cmp"

	"github.com/gin-gonic/gin"
)

func preferencesKey(c *gin.Context) string { return cmp.Or(userOf(c).Name, "_") }

func (a *Admin) getPreferences(c *gin.Context) error {
	var users map[string]map[string]any
	if err := a.Flows.Dir.ReadConfig("users", &users); err != nil {
		a.log.Warn("the editor's preferences are lost", "error", err) // An error would keep it from opening.
	}
	if saved := users[preferencesKey(c)]; saved != nil {
		return answer(c, saved)
	}
	// Tips start as off: on a slow machine the editor's first one comes before its box exists, and throws.
	return answer(c, gin.H{"editor": gin.H{"view": gin.H{"view-show-tips": false}}})
}

func (a *Admin) postPreferences(c *gin.Context) error {
	var changes map[string]any
	if err := readJSON(c, &changes); err != nil {
		return err
	}
	return noContent(c, a.Flows.Dir.UpdateConfig("users", func(users map[string]any) {
		users[preferencesKey(c)] = patch(users[preferencesKey(c)], changes)
	}))
}

// patch is a JSON merge patch: objects merge, and null deletes.
func patch(target any, changes map[string]any) map[string]any {
	merged, _ := target.(map[string]any)
	merged = orEmpty(merged)
	for key, change := range changes {
		if nested, ok := change.(map[string]any); ok {
			merged[key] = patch(merged[key], nested)
		} else if merged[key] = change; change == nil {
			delete(merged, key)
		}
	}
	return merged
}
