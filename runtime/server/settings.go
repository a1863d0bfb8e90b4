package server

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
	"duckflow/runtime/server/deploy"
)

// publicCatalogue is what the palette manager lists; see editor/plugins/catalogue.js.
const publicCatalogue = "https://catalogue.nodered.org/catalogue.json"

func (a *Admin) routeSettings() {
	a.route(http.MethodGet, "/settings", "settings.read", a.getSettings)
	a.route(http.MethodGet, "/settings/user", "settings.read", a.getPreferences)
	a.route(http.MethodPost, "/settings/user", "settings.write", a.postPreferences)
	a.route(http.MethodGet, "/diagnostics", "diagnostics.read", a.getDiagnostics)
}

func (a *Admin) getSettings(c *gin.Context) error {
	s, theme := a.settings, a.settings.EditorTheme
	stores, fallback := a.Flows.Engine.ContextStores()
	policy, catalogue := s.ExternalModules.Palette, ""
	if policy.AllowInstall = new(a.mayInstall()); theme.Palette.Catalogues == nil {
		catalogue = publicCatalogue
	}
	shown := gin.H{
		"version": editor.Version, "duckflowVersion": a.Version,
		"httpNodeRoot": cmp.Or(s.NodeRoot, "/"), "flowFilePretty": s.FlowFilePretty, "flowEncryptionType": a.Flows.Dir.KeyType(),
		"context":                 gin.H{"default": fallback, "stores": stores},
		"libraries":               libraries(),
		"diagnostics":             gin.H{"enabled": s.Diagnostics.Enabled, "ui": s.Diagnostics.Enabled && s.Diagnostics.UI},
		"runtimeState":            gin.H{"enabled": s.RuntimeState.Enabled, "ui": s.RuntimeState.Enabled && s.RuntimeState.UI},
		"functionExternalModules": s.FunctionExternalModules, "functionTimeout": s.FunctionTimeout,
		"nodeDefaults": s.NodeDefaults, "paletteCategories": s.PaletteCategories, "markdownEditor": theme.MarkdownEditor,
		"codeEditor": gin.H{"lib": "monaco", "options": orEmpty(theme.CodeEditor.Options)},
		// The rest keeps the editor off the internet, and hides what we lack.
		"telemetryEnabled": false,
		"externalModules":  withoutNil(gin.H{"palette": policy, "modules": s.ExternalModules.Modules}),
		"editorTheme": withoutNil(gin.H{
			"tours": false, "projects": gin.H{"enabled": false}, "multiplayer": gin.H{"enabled": false},
			"palette": withoutNil(gin.H{
				"catalogues": append([]string{}, theme.Palette.Catalogues...), "publicCatalogue": catalogue,
				"categories": categoryOrder(theme.Palette.Categories), "theme": theme.Palette.Theme,
			}),
			"languages": a.Editor.Languages(), "menu": theme.Menu, "keymap": theme.Keymap, "deployButton": theme.DeployButton,
		}),
	}
	if a.Host != nil {
		for key, value := range a.Host.Settings() {
			if _, ours := shown[key]; !ours {
				shown[key] = value
			}
		}
	}
	if user := userOf(c); a.login.Enabled() {
		described := gin.H{"permissions": user.Permissions, "username": user.Name}
		if len(user.Permissions) == 1 {
			described["permissions"] = user.Permissions[0]
		}
		if user.Name == "" {
			described = gin.H{"permissions": described["permissions"], "anonymous": true}
		}
		shown["user"] = described
	}
	return answer(c, withoutNil(shown))
}

func categoryOrder(categories any) any {
	if categories == nil {
		categories = []any{"subflows", "common", "data"} // The rest follow in their usual order.
	}
	if order, isList := categories.([]any); isList {
		return gin.H{"order": order}
	}
	return categories
}

func orEmpty(m map[string]any) map[string]any {
	if m == nil {
		return map[string]any{}
	}
	return m
}

// withoutNil drops what would be null, which the editor does not take for absent.
func withoutNil(fields gin.H) gin.H {
	maps.DeleteFunc(fields, func(_ string, v any) bool {
		object, isObject := v.(map[string]any)
		list, isList := v.([]string)
		return v == nil || isObject && object == nil || isList && list == nil
	})
	return fields
}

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

func (a *Admin) getDiagnostics(c *gin.Context) error {
	s := a.settings
	if !s.Diagnostics.Enabled {
		return refusal{http.StatusForbidden, "diagnostics.disabled", "diagnostics are disabled"}
	}
	isSet := func(set bool) string { return map[bool]string{true: "SET", false: "UNSET"}[set] }
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	stores, _ := a.Flows.Engine.ContextStores()
	now, modules := time.Now(), gin.H{}
	for _, set := range a.Palette.Sets() {
		modules[set.Module] = set.Version
	}
	return answer(c, gin.H{
		"report": "diagnostics", "scope": "basic",
		"time": gin.H{"utc": now.UTC().Format(http.TimeFormat), "local": now.Format(time.RFC3339)},
		"intl": gin.H{"locale": os.Getenv("LANG"), "timeZone": now.Format("MST")},
		"os":   gin.H{"platform": runtime.GOOS, "arch": runtime.GOARCH, "cpus": runtime.NumCPU()},
		"go":   gin.H{"version": runtime.Version(), "goroutines": runtime.NumGoroutine(), "heapUsed": memory.HeapAlloc, "heapTotal": memory.HeapSys},
		"runtime": gin.H{
			"version": editor.Version, "duckflowVersion": a.Version, "isStarted": true, "modules": modules,
			"flows": gin.H{"state": deploy.State(a.Flows.Running()), "started": a.Flows.Running()},
			"settings": gin.H{
				"available": true, "apiMaxLength": s.APIMaxLength, "disableEditor": s.DisableEditor, "contextStorage": stores,
				"debugMaxLength": s.DebugMaxLength, "httpAdminRoot": s.AdminRoot, "httpNodeRoot": s.NodeRoot,
				"adminAuth": isSet(s.AdminAuth != nil), "httpNodeAuth": isSet(s.NodeAuth != nil), "https": isSet(s.HTTPS != nil),
				"httpAdminCors": isSet(s.AdminCORS != nil), "httpNodeCors": isSet(s.NodeCORS != nil), "httpStatic": isSet(s.Static != nil),
			},
		},
	})
}
