package server

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
)

func (a *Admin) routeNodes() {
	a.route(http.MethodGet, "/nodes", "nodes.read", func(c *gin.Context) error { return a.answerSets(c, "module", a.Palette.Sets()) })
	a.route(http.MethodGet, "/nodes/*rest", "nodes.read", a.getNodes)
	a.route(http.MethodPut, "/nodes/*rest", "nodes.write", a.putNodes)
	unmanaged := func(*gin.Context) error {
		return refusal{http.StatusBadRequest, "install_not_allowed", "duckflow does not install or remove modules; use npm in the user directory, then restart"}
	}
	a.route(http.MethodPost, "/nodes", "nodes.write", unmanaged)
	a.route(http.MethodDelete, "/nodes/*rest", "nodes.write", unmanaged)
	a.route(http.MethodGet, "/plugins", "plugins.read", func(c *gin.Context) error { return a.answerSets(c, "plugin", a.Editor.Plugins()) })
	a.route(http.MethodGet, "/plugins/messages", "plugins.read", func(c *gin.Context) error { return answer(c, gin.H{}) })
}

func wantsHTML(c *gin.Context) bool { return strings.HasPrefix(c.GetHeader("Accept"), "text/html") }

// answerSets gives a list, or to the editor the dialogs themselves.
func (a *Admin) answerSets(c *gin.Context, kind string, sets []editor.NodeSet) error {
	if !wantsHTML(c) {
		return answer(c, a.describeSets(sets))
	}
	language := strings.FieldsFunc(c.GetHeader("Accept-Language")+",en-US", func(r rune) bool { return r == ',' || r == ';' })[0]
	var page bytes.Buffer
	for _, set := range sets {
		if set.HTML != nil && a.Palette.enabled(set) {
			fmt.Fprintf(&page, "\n<!-- --- [red-%s:%s] --- -->\n%s", kind, set.ID(), set.HTML(language))
		}
	}
	c.Data(http.StatusOK, "text/html; charset=utf-8", page.Bytes())
	return nil
}

func (a *Admin) describeSets(sets []editor.NodeSet) []gin.H {
	described := make([]gin.H, len(sets))
	for i, set := range sets {
		described[i] = gin.H{
			"id": set.ID(), "name": set.Name, "module": set.Module, "version": set.Version, "types": append([]string{}, set.Types...),
			"enabled": a.Palette.enabled(set), "local": false, "user": false, "plugins": []string{},
		}
	}
	return described
}

// selectSets returns the sets of the module, or the one set, that the path names.
func (a *Admin) selectSets(id string) ([]editor.NodeSet, error) {
	sets := slices.DeleteFunc(slices.Clone(a.Palette.Sets()), func(set editor.NodeSet) bool { return set.Module != id && set.ID() != id })
	if len(sets) == 0 {
		return nil, notFound("the module or node set " + id)
	}
	return sets, nil
}

func (a *Admin) getNodes(c *gin.Context) error {
	catalogs := func(sets []editor.NodeSet) gin.H {
		found := gin.H{}
		for _, set := range sets {
			if set.Messages != nil {
				found[set.ID()] = set.Messages(c.Query("lng"))
			}
		}
		return found
	}
	if rest(c) == "messages" {
		return answer(c, catalogs(a.Palette.Sets()))
	}
	id, wantsMessages := strings.CutSuffix(rest(c), "/messages")
	sets, err := a.selectSets(id)
	switch {
	case err != nil:
		return err
	case wantsMessages:
		return answer(c, withDefault(catalogs(sets)[id]))
	case sets[0].Module == id:
		return answer(c, gin.H{"name": id, "version": sets[0].Version, "local": false, "user": false, "nodes": a.describeSets(sets), "plugins": []string{}})
	case wantsHTML(c):
		return a.answerSets(c, "module", sets)
	}
	return answer(c, a.describeSets(sets)[0])
}

func withDefault(catalog any) any {
	if catalog == nil {
		return gin.H{}
	}
	return catalog
}

func (a *Admin) putNodes(c *gin.Context) error {
	var body struct{ Enabled *bool }
	sets, err := a.selectSets(rest(c))
	if err != nil {
		return err
	}
	if readJSON(c, &body) != nil || body.Enabled == nil {
		return refusal{http.StatusBadRequest, "invalid_request", `the body must be {"enabled": true} or false`}
	}
	for _, n := range a.Flows.Saved().Nodes() {
		nodeType := n.Text("type")
		if !*body.Enabled && slices.ContainsFunc(sets, func(set editor.NodeSet) bool { return slices.Contains(set.Types, nodeType) }) {
			return refusal{http.StatusBadRequest, "type_in_use", "Type in use: " + nodeType}
		}
	}
	for _, set := range sets {
		err = errors.Join(err, a.Palette.setEnabled(set, *body.Enabled))
	}
	if err != nil {
		return err
	}
	if len(sets) == 1 {
		a.Hub.Publish("notification/node/"+map[bool]string{true: "enabled", false: "disabled"}[*body.Enabled], a.describeSets(sets)[0])
	}
	return a.getNodes(c)
}
