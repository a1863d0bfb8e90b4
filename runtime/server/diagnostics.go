package server

import (
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
	"duckflow/runtime/server/deploy"
)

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
