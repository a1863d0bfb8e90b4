package server

import (
	"io"
	"net/http"

	"github.com/gin-gonic/gin"
)

func (a *Admin) inject(c *gin.Context) error {
	body, err := io.ReadAll(c.Request.Body)
	if err == nil {
		err = a.Flows.Engine.PressWith(c.Request.Context(), c.Param("id"), body)
	}
	if err == nil {
		c.String(http.StatusOK, "OK")
	}
	return err
}

// debugState answers 200 to "enable" and 201 to "disable", as the editor expects.
func debugState(c *gin.Context, state string) (active bool, err error) {
	status, known := map[string]int{"enable": http.StatusOK, "disable": http.StatusCreated}[state]
	if !known {
		return false, notFound("the state " + state)
	}
	c.Status(status)
	return state == "enable", nil
}

func (a *Admin) toggleDebugNode(c *gin.Context) error {
	active, err := debugState(c, c.Param("state"))
	if err != nil {
		return err
	}
	return a.Flows.Engine.SetActive(c.Request.Context(), c.Param("id"), active)
}

func (a *Admin) toggleDebugNodes(c *gin.Context) error {
	active, err := debugState(c, c.Param("id"))
	var body struct{ Nodes []string }
	if err != nil {
		return err
	}
	if c.ContentType() == "application/json" {
		err = readJSON(c, &body)
	} else {
		body.Nodes = c.PostFormArray("nodes[]")
	}
	for _, id := range body.Nodes {
		_ = a.Flows.Engine.SetActive(c.Request.Context(), id, active) // Some may not be deployed yet.
	}
	return err
}
