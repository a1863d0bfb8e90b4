// Package iceberg reads and appends to Apache Iceberg tables. iceberg-go plans the files and commits; DuckDB reads
// and writes the rows. No other package imports iceberg-go.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"duckflow/data/s3cache"
	"duckflow/data/sqltext"
)

// Options describe a catalog. The JSON names are those of Druid's icebergCatalog.
type Options struct {
	// Type is hadoop (or local, as Druid calls it), rest or hive.
	Type string `json:"type"`
	// Warehouse is a directory or an s3:// URL; for a REST catalog, whatever the server calls it.
	Warehouse string `json:"warehousePath"`
	URI       string `json:"catalogUri"`
	// Properties go to a REST or Hive client. Iceberg's and Hadoop's S3 properties fill what S3 leaves empty.
	Properties map[string]string `json:"catalogProperties"`
	// CaseSensitive, which is true if nil, is about the column names in scans.
	CaseSensitive *bool `json:"caseSensitive"`

	S3 s3cache.Store `json:"-"`
	// CacheDirectory and CacheLimit are [s3cache.Open]'s.
	CacheDirectory string `json:"-"`
	CacheLimit     int64  `json:"-"`
}

// UsesNetwork reports whether the catalog is on a server, or its warehouse is.
func (o Options) UsesNetwork() bool {
	return strings.EqualFold(o.Type, "rest") || strings.EqualFold(o.Type, "hive") || s3cache.IsURL(strings.TrimSpace(o.Warehouse))
}

// Name is a table's name after the levels of its namespace.
type Name []string

// ParseName reads namespace.table. A part with a dot in it stands in double quotes.
func ParseName(text string) (Name, error) {
	parts, err := sqltext.ParseParts(text, 16)
	if err == nil && len(parts) < 2 {
		err = fmt.Errorf("%q has no namespace: write an Iceberg table as namespace.table", text)
	}
	return Name(parts), err
}

func (n Name) String() string { return strings.Join(n, ".") }

// registry is a kind of catalog: what says which metadata file is a table's current one.
type registry interface {
	table.CatalogIO
	// create makes a table, and its namespace if need be.
	create(ctx context.Context, name Name, schema *ice.Schema, spec *ice.PartitionSpec, properties ice.Properties) error
	close()
}

// Catalog is safe for concurrent use.
type Catalog struct {
	registry      registry
	storage       *storage
	caseSensitive bool
	// doubtful marks a catalog whose commits are read back: some REST servers accept two on the same parent, and keep one.
	doubtful bool
}

// Open checks the options. It touches neither the disk nor the network.
func Open(o Options) (*Catalog, error) {
	o.Warehouse, o.URI = strings.TrimSpace(o.Warehouse), strings.TrimSpace(o.URI)
	c := &Catalog{storage: newStorage(o), caseSensitive: o.CaseSensitive == nil || *o.CaseSensitive}
	var err error
	switch strings.ToLower(o.Type) {
	case "hadoop", "local":
		c.registry, err = newHadoop(o.Warehouse, c.storage)
	case "rest":
		c.registry, err = newREST(o, c.storage)
		c.doubtful = true
	case "hive":
		c.registry, err = newHive(o, c.storage)
	default:
		err = fmt.Errorf("the catalog type %q is not supported; hadoop (local), rest and hive are", o.Type)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Close lets go of connections and of the S3 cache.
func (c *Catalog) Close() {
	c.registry.close()
	c.storage.close()
}

// ErrNoTable is wrapped by the error for a table that the catalog does not have.
var ErrNoTable = errors.New("no such Iceberg table")

// load returns the table's current state. Its files are reached through our storage, whatever the catalog suggests.
func (c *Catalog) load(ctx context.Context, name Name) (*table.Table, error) {
	t, err := c.registry.LoadTable(ctx, name)
	if errors.Is(err, catalog.ErrNoSuchTable) || errors.Is(err, catalog.ErrNoSuchNamespace) {
		return nil, fmt.Errorf("%w: %s", ErrNoTable, name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the Iceberg table %s: %w", name, err)
	}
	for range t.Metadata().EncryptionKeys() {
		return nil, fmt.Errorf("the Iceberg table %s is encrypted, which is not supported", name)
	}
	return table.New(name, t.Metadata(), t.MetadataLocation(), c.storage.open, c.registry), nil
}
