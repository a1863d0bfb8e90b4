package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// Merge writes the rows of many Parquet files to one.
type Merge struct {
	// Inputs are files, folders and globs.
	Inputs []string
	Output string
	Transform
	// Compression is one of DuckDB's names, or "" for its default.
	Compression string
	// DeleteInputs makes the output the only home of the rows, to which each run adds.
	DeleteInputs bool
}

// Merged reports a merge.
type Merged struct {
	// Rows and Bytes are the output's, and Carried is how many of those rows came from its former self.
	Rows, Bytes, Carried int64
	// Files is how many inputs were read, and Deleted how many were removed.
	Files, Deleted int
}

// Run replaces the output, whole or not at all, and only then deletes anything.
func (m Merge) Run(ctx context.Context, session *database.Session) (merged Merged, err error) {
	switch {
	case m.Output == "":
		return merged, errors.New("no output file is given")
	case files.IsRemote(m.Output) || slices.ContainsFunc(m.Inputs, files.IsRemote):
		return merged, errors.New("only local files can be merged")
	}
	if err := os.MkdirAll(filepath.Dir(files.Canonical(m.Output)), 0o777); err != nil {
		return merged, err
	}
	out, err := openOutput(ctx, session, m.Output)
	if err != nil {
		return merged, err
	}
	defer out.close()
	chosen, err := out.choose(ctx, out.withoutSpent(m.Inputs))
	if err != nil {
		return merged, err
	}
	p, err := m.plan(out, chosen)
	if err != nil {
		return merged, err
	}
	if p.carry {
		count, err := session.Direct(ctx, "SELECT count(*) FROM ("+out.scan()+")")
		if err != nil {
			return merged, err
		}
		merged.Carried = count.First().Int
	}
	merged.Rows, merged.Files = merged.Carried, len(p.read)
	if len(p.read) > 0 || !slices.Equal(p.record, out.sources) {
		if merged.Rows, err = m.write(ctx, out, p); err != nil {
			return merged, blame(ctx, session, p.read, err)
		}
	}
	written, err := statSource(out.path)
	if merged.Bytes = written.Size; err == nil && m.DeleteInputs {
		merged.Deleted, err = remove(chosen.inputs)
	}
	return merged, err
}

// withoutSpent drops the paths that name nothing because they have been merged
// and deleted, or are the output before its first run, so that a message can be tried again.
func (out *output) withoutSpent(patterns []string) []string {
	known := map[string]bool{out.path: true}
	for _, s := range out.sources {
		known[s.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(patterns), func(path string) bool {
		_, err := os.Stat(path)
		return isMissing(err) && known[files.Canonical(path)]
	})
}

// plan is what one run reads and records.
type plan struct {
	// carry keeps the output's rows.
	carry        bool
	read, record []source
	doubt        string
}

// groupSize halves the row groups of a small output. With only a few, DuckDB's threads
// would mostly wait for the last to be encoded, as would those of its readers.
func (p plan) groupSize() (option string) {
	const small = 64 << 20
	if sizeOf(p.record) > small {
		return ""
	}
	return fmt.Sprint(", ROW_GROUP_SIZE ", database.RowGroupRows/2)
}

func (m Merge) plan(out *output, chosen selection) (p plan, err error) {
	vanished, changed := out.audit(chosen.inputs)
	inputs, stale := versionsOf(chosen.inputs), versionsOf(changed)
	// While the inputs still hold everything, starting afresh is safe whoever wrote the output.
	elsewhere := slices.ContainsFunc(out.sources, func(s source) bool { return !inputs[s.version()] && !stale[s.version()] })
	p.carry = out.exists && (chosen.named || vanished != nil || m.DeleteInputs && elsewhere)
	switch {
	case p.carry && changed != nil && !chosen.named:
		return p, out.refusal(out.doubt(changed) + ", and from files that are no longer inputs")
	case p.carry:
		p.read = out.unrecorded(chosen.inputs)
		p.record = out.carried(p.read)
	case len(chosen.inputs) == 0:
		return p, noFiles(m.Inputs)
	default:
		p.read, p.record = chosen.inputs, slices.Clone(chosen.inputs)
		if out.recorded || chosen.matched || m.DeleteInputs {
			p.doubt = out.doubt(changed)
		}
	}
	for i, s := range p.record {
		p.record[i].Absorbed = s.Absorbed || m.DeleteInputs && inputs[s.version()]
	}
	return p, nil
}

func (m Merge) write(ctx context.Context, out *output, p plan) (rows int64, err error) {
	if c := m.concatenation(ctx, out, p); c != nil {
		return c.rows, out.replace(ctx, p.read, p.doubt, func(temporary string) error {
			if err := c.write(ctx, temporary, out.recordText(p.record)); err != nil || len(p.read) == 0 {
				return err
			}
			// Copying would not notice a damaged page, which would make the whole output unreadable.
			return decodeAll(ctx, out.session, p.read)
		})
	}
	query := out.scan()
	if len(p.read) > 0 {
		scan := fmt.Sprintf("SELECT * FROM read_parquet(%s, union_by_name = true)", List(spellings(p.read)))
		added, err := m.apply(ctx, out.session, scan, p.carry)
		if err != nil {
			return 0, err
		}
		if !p.carry {
			query = added
		} else {
			query += " UNION ALL BY NAME " + added
		}
	}
	options := fmt.Sprintf("FORMAT parquet, USE_TMP_FILE false, KV_METADATA {'%s': %s}", sourcesKey, out.record(p.record))
	if m.Compression != "" {
		options += ", COMPRESSION " + sqltext.Quote(m.Compression)
	}
	err = out.replace(ctx, p.read, p.doubt, func(temporary string) error {
		return withinMemory(ctx, out.session, func(more string) error {
			count, err := out.session.Direct(ctx, fmt.Sprintf("COPY (%s) TO %s (%s%s)", m.sorted(query), sqltext.Quote(temporary), options, cmp.Or(more, p.groupSize())))
			if err == nil {
				rows = count.First().Int
			}
			return err
		})
	})
	return rows, err
}

func (m Merge) concatenation(ctx context.Context, out *output, p plan) *concatenation {
	if !m.changesNothing() || slices.ContainsFunc(p.read, mayBePartitioned) {
		return nil
	}
	if !p.carry {
		return concatenate(ctx, p.read, m.Compression)
	}
	self, _ := statSource(out.path)
	return concatenate(ctx, append([]source{self}, p.read...), m.Compression)
}

func decodeAll(ctx context.Context, session *database.Session, inputs []source) error {
	_, err := session.Direct(ctx, fmt.Sprintf("SELECT bit_xor(hash(COLUMNS(*))) FROM read_parquet(%s)", List(spellings(inputs))))
	return err
}

// blame finds the damaged file, which DuckDB does not name when a page cannot be decoded.
func blame(ctx context.Context, session *database.Session, inputs []source, err error) error {
	if failure, ok := errors.AsType[*database.Error](err); ok && failure.Type == duck.ErrorTypeInvalid {
		for i, input := range inputs {
			if again := decodeAll(ctx, session, inputs[i:i+1]); again != nil && again.Error() == err.Error() {
				return fmt.Errorf("%s is damaged: %w", input.spelled, err)
			}
		}
	}
	return err
}

// remove deletes the inputs that are still as they were when merged.
func remove(inputs []source) (deleted int, err error) {
	for _, input := range inputs {
		if _, same := input.check(); !same {
			continue
		}
		if failure := os.Remove(input.spelled); failure == nil {
			deleted++
		} else if err == nil {
			err = fmt.Errorf("the merge is written, but an input cannot be deleted: %w", failure)
		}
	}
	return deleted, err
}
