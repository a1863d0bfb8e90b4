package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
)

// Frequent appends would leave ever more manifests to plan from, so this many below this size become one.
const (
	mergeCount = 100
	mergeBytes = 1 << 20
)

// draft is an append's snapshot, which can be laid on any state of its table. iceberg-go's transactions would do
// this, but they percent-encode the paths that they write, lose an empty string as a partition's bound, and retry
// without looking for the batch.
type draft struct {
	storage *storage
	schema  *ice.Schema
	spec    ice.PartitionSpec
	dir     string
	id      int64
	batch   Batch
	files   []ice.DataFile
	// manifest lists files.
	manifest ice.ManifestFile
	// scratch are the files written for the latest state.
	scratch []string
}

// directory returns where a table keeps one kind of file.
func directory(t *table.Table, property, name string) string {
	return strings.TrimRight(cmp.Or(t.Properties()[property], strings.TrimRight(t.Location(), "/")+"/"+name), "/")
}

func (c *Catalog) newDraft(ctx context.Context, w *writer, files []ice.DataFile) (d *draft, err error) {
	d = &draft{
		storage: c.storage, schema: w.table.Schema(), spec: w.spec, dir: directory(w.table, table.WriteMetadataPathKey, "metadata"),
		id: 1 + rand.Int64N(math.MaxInt64-1), batch: w.batch, files: files,
	}
	d.manifest, err = d.writeManifest(ctx, w.table.Metadata().Version(), func(m *ice.ManifestWriter) (err error) {
		for _, file := range files {
			err = cmp.Or(err, m.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &d.id, nil, nil, file)))
		}
		return err
	})
	return d, err
}

func (d *draft) writeManifest(ctx context.Context, version int, fill func(*ice.ManifestWriter) error) (ice.ManifestFile, error) {
	var body bytes.Buffer
	m, err := ice.NewManifestWriter(version, &body, d.spec, d.schema, d.id)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(fill(m), m.Close()); err != nil {
		return nil, err
	}
	location := d.dir + "/" + uuid.NewString() + "-m0.avro"
	if err := d.storage.putBytes(ctx, location, body.Bytes(), false); err != nil {
		return nil, err
	}
	return m.ToManifestFile(location, int64(body.Len()))
}

// layOn writes the snapshot's manifest list, and returns the updates that make it the table's current one.
func (d *draft) layOn(ctx context.Context, t *table.Table) ([]table.Update, error) {
	metadata, parent := t.Metadata(), t.CurrentSnapshot()
	snapshot := &table.Snapshot{
		SnapshotID: d.id, SchemaID: &t.Schema().ID, Summary: d.summary(parent),
		ManifestList: fmt.Sprintf("%s/snap-%d-1-%s.avro", d.dir, d.id, uuid.NewString()),
		// Another device's clock may be ahead, and history must not run backwards.
		TimestampMs: max(time.Now().UnixMilli(), metadata.LastUpdatedMillis()+1),
	}
	if metadata.Version() > 1 {
		snapshot.SequenceNumber = metadata.LastSequenceNumber() + 1
	}
	d.scratch = []string{snapshot.ManifestList}
	manifests := []ice.ManifestFile{d.manifest}
	if parent != nil {
		snapshot.ParentSnapshotID = &parent.SnapshotID
		earlier, err := d.inherit(ctx, parent, metadata.Version())
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, earlier...)
	}
	var list bytes.Buffer
	if err := ice.WriteManifestList(metadata.Version(), &list, d.id, snapshot.ParentSnapshotID, &snapshot.SequenceNumber, 0, mapped(manifests, withEmptyBounds)); err != nil {
		return nil, err
	}
	main := metadata.Ref()
	updates := []table.Update{
		table.NewAddSnapshotUpdate(snapshot),
		table.NewSetSnapshotRefUpdate(table.MainBranch, d.id, table.BranchRef, orZero(main.MaxRefAgeMs), orZero(main.MaxSnapshotAgeMs), orZero(main.MinSnapshotsToKeep)),
	}
	if d.batch.writer != "" {
		updates = append(updates, table.NewSetPropertiesUpdate(ice.Properties{writerPrefix + d.batch.writer: d.batch.ID}))
	}
	return updates, d.storage.putBytes(ctx, snapshot.ManifestList, list.Bytes(), false)
}

// written returns the files that every attempt shares.
func (d *draft) written() []string {
	return append(mapped(d.files, ice.DataFile.FilePath), d.manifest.FilePath())
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// inherit returns the parent's manifests, with the small ones merged if there are many.
func (d *draft) inherit(ctx context.Context, parent *table.Snapshot, version int) ([]ice.ManifestFile, error) {
	source := fileIO{d.storage, ctx}
	manifests, err := parent.Manifests(source)
	isSmall := func(m ice.ManifestFile) bool {
		return m.ManifestContent() == ice.ManifestContentData && int(m.PartitionSpecID()) == d.spec.ID() && m.Length() < mergeBytes && (m.HasAddedFiles() || m.HasExistingFiles())
	}
	kept := slices.DeleteFunc(slices.Clone(manifests), isSmall)
	if err != nil || len(manifests)-len(kept) < mergeCount {
		return manifests, err
	}
	merged, err := d.writeManifest(ctx, version, func(m *ice.ManifestWriter) error {
		for _, small := range slices.Backward(manifests) {
			if !isSmall(small) {
				continue
			}
			for entry, err := range small.Entries(source, true) {
				if err == nil {
					err = m.Existing(entry)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.scratch = append(d.scratch, merged.FilePath())
	return append(kept, merged), nil
}

// withEmptyBounds keeps an empty bound from being written as none, which means that every value is NULL.
func withEmptyBounds(m ice.ManifestFile) ice.ManifestFile {
	summaries, mended := m.Partitions(), false
	for _, summary := range summaries {
		for _, bound := range [...]*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound, mended = []byte{}, true
			}
		}
	}
	if !mended {
		return m
	}
	return ice.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Partitions(summaries).KeyMetadata(m.KeyMetadata()).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}

func (d *draft) summary(parent *table.Snapshot) *table.Summary {
	added := map[string]int64{"data-files": int64(len(d.files)), "delete-files": 0, "position-deletes": 0, "equality-deletes": 0}
	for _, file := range d.files {
		added["records"] += file.Count()
		added["files-size"] += file.FileSizeBytes()
	}
	properties := ice.Properties{batchKey: d.batch.ID, "engine-name": "duckflow"}
	for name, n := range added {
		if n > 0 {
			properties["added-"+name] = strconv.FormatInt(n, 10)
		}
		before := int64(0)
		if parent != nil {
			before = orZero(parent.Summary).Properties.GetInt64("total-"+name, -1)
		}
		if before >= 0 {
			properties["total-"+name] = strconv.FormatInt(before+n, 10)
		}
	}
	return &table.Summary{Operation: table.OpAppend, Properties: properties}
}
