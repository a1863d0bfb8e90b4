package main

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"duckflow/runtime/engine"
	"duckflow/runtime/host"
	"duckflow/runtime/message"
	"duckflow/runtime/server/auth"
	"duckflow/runtime/server/comms"
)

// newHost returns the host of npm nodes for the engine that is about to start.
func (a *app) newHost(login *auth.Login, observer engine.Observer, batch bool) *host.Host {
	s := a.settings
	root := func(path string) any {
		if path == "" {
			return false
		}
		return path
	}
	config := host.Config{
		Packages: a.palette.Packages, Log: a.log, Batch: batch, SettingsFile: s.Source.File, Defines: s.Source.Defines,
		Overrides: map[string]any{
			"userDir": a.palette.Packages.Dir, "flowFile": a.dir.FlowFile, "uiHost": s.UIHost, "uiPort": s.UIPort, "readOnly": s.ReadOnly,
			"httpAdminRoot": root(s.AdminRoot), "httpNodeRoot": root(s.NodeRoot), "apiMaxLength": s.APIMaxLength,
		},
		Do: func(ctx context.Context, f func(*message.Realm)) error { return a.engine.Do(ctx, f) },
		SaveCredentials: func(id string, fields map[string]any) error {
			stored, err := a.dir.ReadCredentials()
			if err != nil {
				return err
			}
			return a.dir.WriteCredentials(stored.With(id, fields))
		},
		Identify: func(authorization, permission string) map[string]any {
			user, known := login.Identify(auth.Token(&http.Request{Header: http.Header{"Authorization": {authorization}}}))
			if !known || !user.May(permission) {
				return nil
			}
			return map[string]any{"username": user.Name, "anonymous": user.Name == ""}
		},
	}
	if hub, ok := observer.(*comms.Hub); ok {
		config.Publish = func(topic string, data []byte, retain bool) {
			if retain {
				hub.Retain(topic, json.RawMessage(data))
			} else {
				hub.Publish(topic, json.RawMessage(data))
			}
		}
	}
	return host.New(config)
}

// hostedTypes lists the types of the deployment that run in Node.js.
func (a *app) hostedTypes(d engine.Deployment) (types []string) {
	for _, n := range a.engine.Hosted(d.Graph) {
		types = append(types, n.Type)
	}
	slices.Sort(types)
	return slices.Compact(types)
}
