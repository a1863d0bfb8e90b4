package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/server/deploy"
	"duckflow/runtime/storage"
)

func (a *Admin) routeFlows() {
	a.route(http.MethodGet, "/flows", "flows.read", a.getFlows)
	a.route(http.MethodPost, "/flows", "flows.write", a.postFlows)
	a.route(http.MethodGet, "/flows/state", "flows.read", a.getState)
	a.route(http.MethodPost, "/flows/state", "flows.write", a.postState)
	a.route(http.MethodGet, "/flow/:id", "flows.read", a.getTab)
	a.route(http.MethodPost, "/flow", "flows.write", a.postTab)
	a.route(http.MethodPut, "/flow/:id", "flows.write", a.putTab)
	a.route(http.MethodDelete, "/flow/:id", "flows.write", a.deleteTab)
	a.route(http.MethodGet, "/credentials/:type/:id", "credentials.read", a.getCredentials)
	a.route(http.MethodPost, "/inject/:id", "inject.write", a.inject)
	a.route(http.MethodPost, "/debug/:id", "debug.write", a.toggleDebugNodes)
	a.route(http.MethodPost, "/debug/:id/:state", "debug.write", a.toggleDebugNode)
}

// wantsV2 reports whether flows travel with their revision, not as a bare array.
func wantsV2(c *gin.Context) (bool, error) {
	version := cmp.Or(c.GetHeader("Node-RED-API-Version"), "v1")
	if version != "v1" && version != "v2" {
		return false, refusal{http.StatusBadRequest, "invalid_api_version", "Invalid API Version requested"}
	}
	return version == "v2", nil
}

func (a *Admin) getFlows(c *gin.Context) error {
	v2, err := wantsV2(c)
	switch saved := a.Flows.Saved(); {
	case err != nil:
		return err
	case v2:
		return answerText(c, fmt.Appendf(nil, `{"flows":%s,"rev":%q}`, saved.Flows, saved.Rev))
	default:
		return answerText(c, saved.Flows)
	}
}

func (a *Admin) postFlows(c *gin.Context) error {
	v2, err := wantsV2(c)
	if err != nil {
		return err
	}
	var rev string
	if kind := cmp.Or(c.GetHeader("Node-RED-Deployment-Type"), "full"); kind == "reload" {
		rev, err = a.Flows.Reload()
	} else {
		rev, err = a.replaceFlows(c, kind, v2)
	}
	if err != nil || !v2 {
		return noContent(c, err)
	}
	return answer(c, gin.H{"rev": rev})
}

func (a *Admin) replaceFlows(c *gin.Context, kind string, v2 bool) (string, error) {
	mode, known := map[string]engine.Mode{"full": engine.Full, "flows": engine.ModifiedFlows, "nodes": engine.ModifiedNodes}[kind]
	if !known {
		return "", errors.New("Node-RED-Deployment-Type must be full, flows, nodes or reload")
	}
	var body struct {
		Flows       []storage.Node `json:"flows"`
		Rev         *string        `json:"rev"`
		Credentials storage.Node   `json:"credentials"`
	}
	var into any = &body.Flows
	if v2 {
		into = &body
	}
	if err := readJSON(c, into); err != nil {
		return "", err
	}
	if body.Flows == nil {
		return "", errors.New("the body has no array of nodes")
	}
	var credentials flow.Credentials
	if body.Credentials != nil {
		var err error
		if credentials, err = a.Flows.Dir.Unseal(storage.Compact(body.Credentials)); err != nil {
			return "", refusal{http.StatusBadRequest, "credentials_load_failed", "credentials: " + err.Error()}
		}
	}
	return a.Flows.Apply(deploy.Change{Mode: mode, Rev: body.Rev, Credentials: credentials,
		Edit: func(*deploy.Saved) ([]storage.Node, error) { return body.Flows, nil }})
}

func (a *Admin) getState(c *gin.Context) error {
	return answer(c, gin.H{"state": deploy.State(a.Flows.Running())})
}

func (a *Admin) postState(c *gin.Context) error {
	state := readForm(c)("state")
	switch {
	case !a.settings.RuntimeState.Enabled:
		return refusal{http.StatusMethodNotAllowed, "not_allowed", "the runtimeState setting turns this off"}
	case state != "start" && state != "stop":
		return refusal{http.StatusBadRequest, "invalid_run_state", `the state must be "start" or "stop"`}
	}
	if err := a.Flows.SetRunning(state == "start"); err != nil {
		return err
	}
	return a.getState(c)
}

// getCredentials goes by the node's saved type: another type's declaration
// might call one of its secrets plain.
func (a *Admin) getCredentials(c *gin.Context) error {
	saved, id := a.Flows.Saved(), c.Param("id")
	if stored := saved.Credentials[id]; stored != nil {
		for _, n := range saved.Nodes() {
			if nodeType := n.Text("type"); n.Text("id") == id {
				declared, err := a.declaredCredentials(c, nodeType)
				if err != nil {
					return err
				}
				return answer(c, deploy.Visible(nodeType, declared, stored))
			}
		}
	}
	return answer(c, gin.H{})
}
