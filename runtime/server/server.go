// Package server serves Node-RED's Admin API and the flows' own endpoints.
package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"duckflow/runtime/engine"
	"duckflow/runtime/flow"
	"duckflow/runtime/routes"
	"duckflow/runtime/storage/safefile"
)

const deployPatience = 3 * time.Second

// Server runs one flow file.
type Server struct {
	Engine *engine.Engine
	Routes *routes.Table
	File   safefile.File
	Log    *slog.Logger

	mu    sync.Mutex
	flows []byte
}

// Start deploys the saved flow and returns the handler for every path.
func (s *Server) Start() (http.Handler, error) {
	var graph *flow.Graph
	parse := func(text []byte) (err error) { graph, err = flow.Parse(text); return err }
	text, err := s.File.Read(s.Log, parse)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte("[]")
		err = parse(text)
	}
	if err != nil {
		return nil, err
	}
	s.deploy(text, graph)
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.GET("/flows", s.getFlows)
	router.POST("/flows", s.postFlows)
	router.POST("/inject/:id", s.inject)
	router.NoRoute(gin.WrapH(s.Routes))
	return router, nil
}

func (s *Server) deploy(text []byte, graph *flow.Graph) {
	defer s.Routes.Hold()()
	ctx, cancel := context.WithTimeout(context.Background(), deployPatience)
	defer cancel()
	s.flows = text
	if err := s.Engine.Deploy(ctx, graph); err != nil {
		s.Log.Warn("the old flow did not drain", "error", err)
	}
}

func (s *Server) getFlows(c *gin.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Data(http.StatusOK, "application/json", s.flows)
}

func (s *Server) postFlows(c *gin.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, readErr := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, routes.DefaultMaxBody))
	graph, err := flow.Parse(text)
	if err = errors.Join(readErr, err); err == nil {
		err = s.File.Write(text)
	}
	if err != nil {
		c.JSON(http.StatusBadRequest, gin.H{"code": "unexpected_error", "message": err.Error()})
		return
	}
	s.deploy(text, graph)
	c.Status(http.StatusNoContent)
}

func (s *Server) inject(c *gin.Context) {
	if err := s.Engine.Press(c, c.Param("id")); err != nil {
		c.String(http.StatusNotFound, err.Error())
	}
}
