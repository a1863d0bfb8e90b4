package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/engine"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/server/comms"
)

func (a *Admin) routeContext() {
	for _, path := range []string{"/context/:scope", "/context/:scope/*rest"} {
		a.route(http.MethodGet, path, "context.read", a.getContext)
		a.route(http.MethodDelete, path, "context.write", a.deleteContext)
	}
}

// contextRequest is /context/global/KEY, /context/flow/ID/KEY or /context/node/ID/KEY.
type contextRequest struct {
	scope          node.ContextScope
	id, key, store string
}

func (a *Admin) readContextRequest(c *gin.Context) (contextRequest, error) {
	scope, known := map[string]node.ContextScope{"global": node.GlobalScope, "flow": node.FlowScope, "node": node.NodeScope}[c.Param("scope")]
	r := contextRequest{scope: scope, key: rest(c), store: c.Query("store")}
	if scope != node.GlobalScope {
		r.id, r.key, _ = strings.Cut(r.key, "/")
	}
	if stores, _ := a.Flows.Engine.ContextStores(); !known || r.store != "" && !slices.Contains(stores, r.store) {
		return r, notFound("the scope or store")
	}
	return r, nil
}

// withContext takes an id that is not deployed as having no context yet.
func (a *Admin) withContext(c *gin.Context, r contextRequest, f func(node.Context) error) error {
	failure := make(chan error, 1)
	err := a.Flows.Engine.WithContext(c.Request.Context(), r.scope, r.id, func(_ *message.Realm, values node.Context) {
		defer close(failure)
		failure <- f(values)
	})
	if errors.Is(err, engine.ErrNoNode) {
		return nil
	} else if err != nil {
		return err
	}
	return <-failure
}

func (a *Admin) getContext(c *gin.Context) error {
	r, err := a.readContextRequest(c)
	if err != nil {
		return err
	}
	_, keysOnly := c.GetQuery("keysOnly")
	stores, fallback := a.Flows.Engine.ContextStores()
	if r.store != "" || r.key != "" {
		stores = []string{cmp.Or(r.store, fallback)}
	}
	result := gin.H{}
	if err := a.withContext(c, r, func(values node.Context) error {
		if r.key == "" {
			for _, store := range stores {
				result[store] = a.listContext(values, store, keysOnly)
			}
			return nil
		}
		v, err := values.Get(stores[0], r.key)
		if keysOnly {
			result[stores[0]] = outline(v)
			return err
		}
		shown := comms.Show(v, a.settings.DebugMaxLength)
		if result["msg"], result["format"] = shown.Msg, shown.Format; stores[0] != fallback {
			result["store"] = stores[0]
		}
		return err
	}); err != nil {
		return err
	}
	return answer(c, result)
}

func (a *Admin) listContext(values node.Context, store string, keysOnly bool) gin.H {
	listed, keys := gin.H{}, []gin.H{}
	for _, key := range values.Keys(store) {
		if keysOnly {
			keys = append(keys, gin.H{"key": key})
		} else if v, err := values.Get(store, message.Path{{Key: key}}.String()); err == nil {
			listed[key] = comms.Show(v, a.settings.DebugMaxLength)
		}
	}
	if keysOnly {
		listed["keys"] = keys
	}
	return listed
}

// outline describes a value for the editor's completion of context keys.
func outline(v message.Value) gin.H {
	described := shape(v)
	if _, isArray := message.AsArray(v); isArray {
		return described
	}
	keys := []gin.H{}
	if o, ok := message.AsObject(v); ok {
		for key, field := range message.Entries(o) {
			keys = append(keys, shape(field))
			keys[len(keys)-1]["key"] = key
		}
	}
	described["keys"] = keys
	return described
}

func shape(v message.Value) gin.H {
	if array, ok := message.AsArray(v); ok {
		return gin.H{"format": comms.Show(array, 0).Format, "length": message.Len(array)}
	} else if message.TypeOf(v) == "object" {
		return gin.H{"format": "object"}
	}
	return gin.H{}
}

func (a *Admin) deleteContext(c *gin.Context) error {
	r, err := a.readContextRequest(c)
	if err != nil || r.key == "" {
		return notFound("the scope, store or key")
	}
	return noContent(c, a.withContext(c, r, func(values node.Context) error { return values.Set(r.store, r.key, message.Undefined) }))
}
