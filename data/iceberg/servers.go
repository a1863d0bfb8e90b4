package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hive"
	"github.com/apache/iceberg-go/catalog/rest"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// serverTimeout bounds one exchange with a catalog's server.
const serverTimeout = 2 * time.Minute

// client is the part of iceberg-go's REST and Hive catalogs that we use.
type client interface {
	catalog.Catalog
	Close() error
}

// server is a catalog on the network. It connects on first use, and again after a failure.
type server struct {
	connect func(context.Context) (client, error)
	storage *storage
	// idle is taken for an exchange, since a Thrift connection serves one at a time.
	idle   atomic.Pointer[client]
	closed atomic.Bool
}

type storageKey struct{}

// init hands iceberg-go the storage of whichever catalog calls it: its clients look storage up by scheme in a
// registry of the whole process.
func init() {
	for _, scheme := range [...]string{"", "file", "s3", "s3a", "s3n", "hdfs", "gs", "abfs", "abfss"} {
		iceio.Unregister(scheme)
		iceio.Register(scheme, func(ctx context.Context, _ *url.URL, _ map[string]string) (iceio.IO, error) {
			if s, ok := ctx.Value(storageKey{}).(*storage); ok {
				return s.open(ctx)
			}
			return iceio.LocalFS{}, nil
		})
	}
}

// exchange runs call on another goroutine, because the Hive client does not heed its context.
func exchange[T any](ctx context.Context, s *server, call func(context.Context, client) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, storageKey{}, s.storage), serverTimeout,
		fmt.Errorf("the catalog did not answer in %v", serverTimeout))
	defer cancel()
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- s.withClient(ctx, func(c client) (err error) {
			result, err = call(ctx, c)
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (s *server) withClient(ctx context.Context, call func(client) error) error {
	c := s.idle.Swap(nil)
	if c == nil {
		connected, err := s.connect(ctx)
		if err != nil {
			return fmt.Errorf("cannot reach the catalog: %w", err)
		}
		c = &connected
	}
	hangUp := sync.OnceFunc(func() { _ = (*c).Close() })
	stop := context.AfterFunc(ctx, hangUp)
	err := call(*c)
	if !stop() || err != nil || !s.idle.CompareAndSwap(nil, c) {
		hangUp()
	}
	if s.closed.Load() {
		s.close()
	}
	return err
}

func (s *server) close() {
	s.closed.Store(true)
	if c := s.idle.Swap(nil); c != nil {
		_ = (*c).Close()
	}
}

func (s *server) LoadTable(ctx context.Context, name table.Identifier) (*table.Table, error) {
	load := func(ctx context.Context, c client) (*table.Table, error) { return c.LoadTable(ctx, name) }
	reused := s.idle.Load() != nil
	t, err := exchange(ctx, s, load)
	if err != nil && reused && ctx.Err() == nil { // The server may have dropped an idle connection.
		return exchange(ctx, s, load)
	}
	return t, err
}

func (s *server) CommitTable(ctx context.Context, name table.Identifier, requirements []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	type commit struct {
		metadata table.Metadata
		location string
	}
	made, err := exchange(ctx, s, func(ctx context.Context, c client) (made commit, err error) {
		made.metadata, made.location, err = c.CommitTable(ctx, name, requirements, updates)
		return made, err
	})
	return made.metadata, made.location, err
}

func (s *server) create(ctx context.Context, name Name, schema *ice.Schema, spec *ice.PartitionSpec, properties ice.Properties) error {
	_, err := exchange(ctx, s, func(ctx context.Context, c client) (*table.Table, error) {
		// The namespace may be there already, or not ours to make; only if the table then fails does that matter.
		namespaceErr := c.CreateNamespace(ctx, name[:len(name)-1], ice.Properties{})
		t, err := c.CreateTable(ctx, name, schema, catalog.WithPartitionSpec(spec), catalog.WithProperties(properties))
		if errors.Is(err, catalog.ErrNoSuchNamespace) {
			err = errors.Join(err, namespaceErr)
		}
		return t, err
	})
	return err
}

func newREST(o Options, s *storage) (*server, error) {
	if !strings.HasPrefix(o.URI, "http://") && !strings.HasPrefix(o.URI, "https://") {
		return nil, fmt.Errorf("a REST catalog's URI must start with http:// or https://, and is %q", o.URI)
	}
	options := []rest.Option{
		rest.WithAdditionalProps(o.Properties),
		rest.WithWarehouseLocation(cmp.Or(o.Warehouse, o.Properties["warehouse"])),
		rest.WithOAuthToken(o.Properties["token"]), rest.WithCredential(o.Properties["credential"]),
		rest.WithScope(o.Properties["scope"]), rest.WithPrefix(o.Properties["prefix"]),
		// Ask for no credentials; and where requests are signed, look for none in the environment or a metadata service.
		rest.WithHeaders(map[string]string{"X-Iceberg-Access-Delegation": ""}),
		rest.WithAwsConfig(aws.Config{
			Region:      cmp.Or(s.store.Region, "us-east-1"),
			Credentials: credentials.NewStaticCredentialsProvider(s.store.KeyID, s.store.Secret, s.store.SessionToken),
		}),
	}
	if o.Properties["rest.sigv4-enabled"] == "true" {
		options = append(options, rest.WithSigV4RegionSvc(o.Properties["rest.signing-region"], o.Properties["rest.signing-name"]))
	}
	if text := o.Properties["oauth2-server-uri"]; text != "" {
		uri, err := url.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("oauth2-server-uri: %w", err)
		}
		options = append(options, rest.WithAuthURI(uri))
	}
	return &server{storage: s, connect: func(ctx context.Context) (client, error) {
		return rest.NewCatalog(ctx, "rest", strings.TrimSuffix(strings.TrimRight(o.URI, "/"), "/v1"), options...)
	}}, nil
}

func newHive(o Options, s *storage) (*server, error) {
	if !strings.HasPrefix(o.URI, "thrift://") || strings.Contains(o.URI, ",") {
		return nil, fmt.Errorf("a Hive catalog's URI must be one thrift://host:port, and is %q", o.URI)
	}
	for _, key := range [...]string{"hive.metastore.sasl.enabled", "hive.metastore.use.SSL"} {
		if o.Properties[key] == "true" {
			return nil, fmt.Errorf("%s is not supported: the metastore must take plain Thrift, without Kerberos or TLS", key)
		}
	}
	properties := ice.Properties{}
	maps.Copy(properties, o.Properties)
	if properties[hive.URI] = o.URI; o.Warehouse != "" {
		var err error
		if properties[hive.Warehouse], err = resolve(o.Warehouse); err != nil {
			return nil, err
		}
	}
	return &server{storage: s, connect: func(context.Context) (client, error) { return hive.NewCatalog(properties) }}, nil
}
