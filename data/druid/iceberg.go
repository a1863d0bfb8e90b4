//go:build !small

package druid

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"duckflow/data/iceberg"
	"duckflow/data/isotime"
	"duckflow/data/s3cache"
)

func readIceberg(o *object) relation {
	scan := iceberg.Scan{Table: append(strings.Split(o.required("namespace"), "."), o.required("tableName"))}
	if at := o.text("snapshotTime", ""); at != "" {
		var err error
		scan.AsOf, err = isotime.ParseInstantOrMillis(at)
		o.check("snapshotTime", err)
	}
	filter, _ := json.Marshal(o.take("icebergFilter"))
	_, err := iceberg.ParseFilter(filter, time.Now())
	o.check("", err)
	o.ignore("residualFilterMode") // The filter is applied to the rows too, so nothing is left over.
	options := readCatalog(o.child("icebergCatalog"))
	options.S3 = readWarehouse(o.child("warehouseSource"))
	return func(ctx context.Context) (string, func(), error) {
		catalog, err := iceberg.Open(options)
		if err != nil {
			return "", nil, err
		}
		scan := scan
		scan.Filter, _ = iceberg.ParseFilter(filter, time.Now()) // A timeWindow moves with each run.
		var from string
		var release func()
		plan, err := catalog.Plan(ctx, scan)
		if err == nil {
			from, release, err = plan.Relation(ctx)
		}
		if err != nil {
			catalog.Close()
			return "", nil, err
		}
		return from, func() {
			release()
			catalog.Close()
		}, nil
	}
}

func readCatalog(o *object) iceberg.Options {
	sensitive := o.flag("caseSensitive", true)
	options := iceberg.Options{
		Type: o.kind("", "local", "hadoop", "rest", "hive"), Warehouse: o.text("warehousePath", ""), URI: o.text("catalogUri", ""),
		CaseSensitive: &sensitive, Properties: map[string]string{},
	}
	properties := o.child("catalogProperties")
	for _, key := range slices.Collect(maps.Keys(properties.members)) {
		options.Properties[key] = readSecret(properties, key)
	}
	return options
}

func readWarehouse(o *object) (store s3cache.Store) {
	if o.kind("local", "local", "s3") != "s3" {
		return store
	}
	endpoint, client, keys := o.child("endpointConfig"), o.child("clientConfig"), o.child("properties")
	store.Endpoint, store.Region = endpoint.text("url", ""), endpoint.text("signingRegion", "")
	if protocol := client.choice("protocol", "https", "https", "http"); store.Endpoint != "" && !strings.Contains(store.Endpoint, "://") {
		store.Endpoint = protocol + "://" + store.Endpoint
	}
	store.VirtualHost = !client.flag("enablePathStyleAccess", true)
	client.ignore("disableChunkedEncoding", "forceGlobalBucketAccessEnabled", "crossRegionAccessEnabled")
	store.KeyID, store.Secret, store.SessionToken = readSecret(keys, "accessKeyId"), readSecret(keys, "secretAccessKey"), readSecret(keys, "sessionToken")
	return store
}

// readSecret reads a string, or one of Druid's password providers.
func readSecret(parent *object, key string) string {
	if _, isObject := parent.members[key].(map[string]any); !isObject {
		return parent.text(key, "")
	}
	o := parent.child(key)
	if o.kind("default", "default", "environment") != "environment" {
		return o.text("password", "")
	}
	name := o.required("variable")
	secret, set := os.LookupEnv(name)
	if !set {
		o.fail("variable", "names %s, which is not set", name)
	}
	return secret
}
