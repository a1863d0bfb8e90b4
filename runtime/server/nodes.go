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
	a.route(http.MethodGet, "/nodes", "nodes.read", a.listNodes)
	a.route(http.MethodGet, "/nodes/*rest", "nodes.read", func(c *gin.Context) error { return a.getSets(c, "module", a.Palette.Sets()) })
	a.route(http.MethodPut, "/nodes/*rest", "nodes.write", a.putNodes)
	a.routeUpTo(maxTarball, http.MethodPost, "/nodes", "nodes.write", a.install)
	a.route(http.MethodDelete, "/nodes/*rest", "nodes.write", a.uninstall)
	a.route(http.MethodGet, "/plugins", "plugins.read", func(c *gin.Context) error { return a.answerSets(c, "plugin", a.plugins()) })
	a.route(http.MethodGet, "/plugins/*rest", "plugins.read", func(c *gin.Context) error { return a.getSets(c, "plugin", a.plugins()) })
}

func (a *Admin) listNodes(c *gin.Context) error {
	if !wantsHTML(c) {
		a.Palette.Packages.Rescan() // `duckflow install` may have run since.
	}
	return a.answerSets(c, "module", a.Palette.Sets())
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
			if a.Host != nil && a.isInstalled(set.Module) {
				a.Host.Expect()
			}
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
			"enabled": a.Palette.enabled(set), "local": a.isInstalled(set.Module), "user": a.isInstalled(set.Module), "plugins": []string{},
		}
	}
	return described
}

func (a *Admin) describeModule(name, version string) gin.H {
	return gin.H{
		"name": name, "version": version, "local": a.isInstalled(name), "user": a.isInstalled(name),
		"nodes": a.describeSets(setsOf(a.Palette.Sets(), name)), "plugins": a.describeSets(setsOf(a.plugins(), name)),
	}
}

// setsOf returns the sets of the module, or the one set, that id names.
func setsOf(sets []editor.NodeSet, id string) []editor.NodeSet {
	return slices.DeleteFunc(slices.Clone(sets), func(set editor.NodeSet) bool { return set.Module != id && set.ID() != id })
}

func selectSets(all []editor.NodeSet, id string) ([]editor.NodeSet, error) {
	sets := setsOf(all, id)
	if len(sets) == 0 {
		return nil, notFound("the module or node set " + id)
	}
	return sets, nil
}

func (a *Admin) getSets(c *gin.Context, kind string, all []editor.NodeSet) error {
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
		return answer(c, catalogs(all))
	}
	id, wantsMessages := strings.CutSuffix(rest(c), "/messages")
	sets, err := selectSets(all, id)
	switch {
	case err != nil:
		return err
	case wantsMessages:
		return answer(c, withDefault(catalogs(sets)[id]))
	case sets[0].Module == id:
		return answer(c, a.describeModule(id, sets[0].Version))
	case wantsHTML(c):
		return a.answerSets(c, kind, sets)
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
	sets, err := selectSets(a.Palette.Sets(), rest(c))
	if err != nil {
		return err
	}
	if readJSON(c, &body) != nil || body.Enabled == nil {
		return refusal{http.StatusBadRequest, "invalid_request", `the body must be {"enabled": true} or false`}
	}
	if err := a.checkUnused(sets); err != nil && !*body.Enabled {
		return err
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
	return a.getSets(c, "module", a.Palette.Sets())
}

func (a *Admin) checkUnused(sets []editor.NodeSet) error {
	for _, n := range a.Flows.Saved().Nodes() {
		nodeType := n.Text("type")
		if slices.ContainsFunc(sets, func(set editor.NodeSet) bool { return slices.Contains(set.Types, nodeType) }) {
			return refusal{http.StatusBadRequest, "type_in_use", "Type in use: " + nodeType}
		}
	}
	return nil
}
