package server

import (
	"cmp"
	"maps"
	"net/http"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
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
