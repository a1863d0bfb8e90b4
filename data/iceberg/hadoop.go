package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"duckflow/data/s3cache"
)

const metadataSuffix = ".metadata.json"

var (
	hadoopMetadata = regexp.MustCompile(`^v(\d+)(\.gz)?\.metadata\.json(\.gz)?$`)
	// foreignMetadata is how the other catalogs name it.
	foreignMetadata = regexp.MustCompile(`^(\d+)-[0-9a-f-]{36}(\.gz|\.zstd)?\.metadata\.json$`)
)

// hadoop is a directory of tables, whose highest-numbered metadata file is current. It is not iceberg-go's, which
// neither syncs its files nor, on S3, keeps two writers from taking the same number.
type hadoop struct {
	warehouse string
	storage   *storage
	// exclusive is set once the storage has shown that it refuses to overwrite when asked to.
	exclusive atomic.Bool
}

func newHadoop(warehouse string, s *storage) (*hadoop, error) {
	if warehouse == "" {
		return nil, errors.New("a Hadoop catalog needs a warehouse path")
	}
	warehouse, err := resolve(warehouse)
	return &hadoop{warehouse: warehouse, storage: s}, err
}

func (h *hadoop) close() {}

func (h *hadoop) location(name Name) (string, error) {
	for _, part := range name {
		if part == "" || part == "." || part == ".." || strings.ContainsAny(part, `/\`) {
			return "", fmt.Errorf("%q cannot be part of a table's name in a Hadoop catalog", part)
		}
	}
	return h.warehouse + "/" + strings.Join(name, "/"), nil
}

// foreign is the version of a table that another kind of catalog keeps.
const foreign = -1

func (h *hadoop) current(ctx context.Context, name Name) (t *table.Table, version int, err error) {
	dir, err := h.location(name)
	if err != nil {
		return nil, 0, err
	}
	dir += "/metadata"
	file, version, err := h.highest(ctx, dir, "v", hadoopMetadata)
	if err == nil && file == "" {
		file, _, err = h.highest(ctx, dir, "", foreignMetadata)
		version = foreign
	}
	if err != nil {
		return nil, 0, err
	}
	if file == "" {
		return nil, 0, catalog.ErrNoSuchTable
	}
	t, err = table.NewFromLocation(ctx, name, dir+"/"+file, h.storage.open, h)
	return t, version, err
}

func (h *hadoop) highest(ctx context.Context, dir, prefix string, pattern *regexp.Regexp) (file string, version int, err error) {
	names, err := h.storage.list(ctx, dir, prefix)
	rival := ""
	for _, name := range names {
		if match := pattern.FindStringSubmatch(name); match != nil {
			if n, _ := strconv.Atoi(match[1]); file == "" || n > version {
				file, version, rival = name, n, ""
			} else if n == version {
				rival = name
			}
		}
	}
	if rival != "" {
		err = fmt.Errorf("only the catalog that wrote them knows whether %s or %s is current", file, rival)
	}
	return file, version, err
}

func (h *hadoop) LoadTable(ctx context.Context, name table.Identifier) (*table.Table, error) {
	t, _, err := h.current(ctx, name)
	return t, err
}

func (h *hadoop) create(ctx context.Context, name Name, schema *ice.Schema, spec *ice.PartitionSpec, properties ice.Properties) error {
	location, err := h.location(name)
	if err != nil {
		return err
	}
	metadata, err := table.NewMetadata(schema, spec, table.UnsortedSortOrder, location, properties)
	if err == nil {
		_, err = h.publish(ctx, name, metadata, 1)
	}
	return err
}

func (h *hadoop) CommitTable(ctx context.Context, name table.Identifier, requirements []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	t, version, err := h.current(ctx, name)
	if err != nil {
		return nil, "", err
	}
	if version == foreign {
		return nil, "", refusal{errors.New("another kind of catalog keeps this table, and would not see the rows: append through that catalog")}
	}
	for _, requirement := range requirements {
		if err := requirement.Validate(t.Metadata()); err != nil {
			return nil, "", fmt.Errorf("%w: %w", table.ErrCommitFailed, err)
		}
	}
	metadata, err := table.UpdateTableMetadata(t.Metadata(), updates, t.MetadataLocation())
	if err != nil {
		return nil, "", err
	}
	location, err := h.publish(ctx, name, metadata, version+1)
	return metadata, location, err
}

func (h *hadoop) publish(ctx context.Context, name Name, metadata table.Metadata, version int) (string, error) {
	if codec := metadata.Properties().Get(table.MetadataCompressionKey, "none"); codec != "none" {
		// Its other writers would give the same version another file name.
		return "", refusal{fmt.Errorf("appending to a Hadoop table whose %s is %s is not supported", table.MetadataCompressionKey, codec)}
	}
	dir, err := h.location(name)
	if err != nil {
		return "", err
	}
	dir += "/metadata"
	body, err := json.Marshal(metadata)
	if err == nil {
		err = h.checkExclusive(ctx, dir)
	}
	if err != nil {
		return "", refusal{err}
	}
	location := fmt.Sprintf("%s/v%d%s", dir, version, metadataSuffix)
	if err := h.storage.putBytes(ctx, location, body, true); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%w: another writer made version %d", table.ErrCommitFailed, version)
	} else if err != nil {
		return "", err
	}
	// The commit stands without it: readers look past a stale hint.
	_ = h.storage.putBytes(ctx, dir+"/version-hint.text", []byte(strconv.Itoa(version)), false)
	return location, nil
}

// checkExclusive refuses an S3 server that ignores If-None-Match, on which one commit could overwrite another.
func (h *hadoop) checkExclusive(ctx context.Context, dir string) error {
	if !s3cache.IsURL(dir) || h.exclusive.Load() {
		return nil
	}
	for range 2 {
		if err := h.storage.putBytes(ctx, dir+"/.conditional-write-check", []byte("\n"), true); errors.Is(err, fs.ErrExist) {
			h.exclusive.Store(true)
			return nil
		} else if err != nil {
			return err
		}
	}
	return errors.New("this S3 server ignores conditional writes (If-None-Match), so writers to a Hadoop catalog could overwrite each other's commits: use a REST or Hive catalog")
}
