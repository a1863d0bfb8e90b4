// Package iceberg holds the nodes that read and append to Apache Iceberg tables.
package iceberg

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"duckflow/data/iceberg"
	"duckflow/data/s3cache"
	"duckflow/nodes/internal/properties"
	"duckflow/runtime/node"
)

// Types lists the package's nodes.
func Types() []node.Type {
	return []node.Type{
		{Name: "iceberg-catalog", Config: true, New: newCatalog, Credentials: []node.Credential{
			{Name: "keyId"}, {Name: "secret", Password: true}, {Name: "sessionToken", Password: true},
			{Name: "token", Password: true}, {Name: "credential", Password: true},
		}},
		{Name: "iceberg in", New: newIn},
		{Name: "iceberg out", New: newOut},
	}
}

// Catalog is the config node.
type Catalog struct{ *iceberg.Catalog }

// Close implements [node.Closer].
func (c Catalog) Close(bool) { c.Catalog.Close() }

func newCatalog(h node.Host) (node.Node, error) {
	var settings struct {
		Type           string `json:"catalogType"`
		Warehouse      string `json:"warehousePath"`
		URI            string `json:"catalogUri"`
		Properties     string `json:"catalogProperties"`
		CaseSensitive  bool   `json:"caseSensitive"`
		Endpoint       string `json:"s3Endpoint"`
		Region         string `json:"s3Region"`
		VirtualHost    bool   `json:"s3VirtualHost"`
		CacheDirectory string `json:"cacheDirectory"`
		CacheLimit     string `json:"cacheLimit"`
	}
	var secrets struct {
		KeyID        string `json:"keyId"`
		Secret       string `json:"secret"`
		SessionToken string `json:"sessionToken"`
		Token        string `json:"token"`
		Credential   string `json:"credential"`
	}
	settings.CaseSensitive = true
	if err := cmp.Or(h.Decode(&settings), h.Credentials(&secrets)); err != nil {
		return nil, err
	}
	given, err := properties.Parse("catalogProperties", settings.Properties)
	if err != nil {
		return nil, err
	}
	for key, secret := range map[string]string{"token": secrets.Token, "credential": secrets.Credential} {
		if secret != "" {
			given[key] = secret
		}
	}
	limit, err := humanize.ParseBytes(cmp.Or(strings.TrimSpace(settings.CacheLimit), "0"))
	if err != nil {
		return nil, fmt.Errorf("cacheLimit is %q, not a size such as 2GB", settings.CacheLimit)
	}
	options := iceberg.Options{
		Type: cmp.Or(settings.Type, "hadoop"), Warehouse: settings.Warehouse, URI: settings.URI, Properties: given, CaseSensitive: &settings.CaseSensitive,
		S3: s3cache.Store{
			Endpoint: strings.TrimSpace(settings.Endpoint), Region: strings.TrimSpace(settings.Region), VirtualHost: settings.VirtualHost,
			KeyID: strings.TrimSpace(secrets.KeyID), Secret: strings.TrimSpace(secrets.Secret), SessionToken: strings.TrimSpace(secrets.SessionToken),
		},
		CacheDirectory: settings.CacheDirectory, CacheLimit: int64(limit),
	}
	if scratch := node.Shared[node.Offline](h, nil); scratch != "" && options.UsesNetwork() {
		options = iceberg.Options{Type: "hadoop", Warehouse: filepath.Join(string(scratch), h.Info().ID), CaseSensitive: options.CaseSensitive}
	}
	catalog, err := iceberg.Open(options)
	return Catalog{catalog}, err
}
