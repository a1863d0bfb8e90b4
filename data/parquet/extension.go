package parquet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// Extension lets DuckDB's file readers take {a,b}, makes a COPY to a file atomic, and one from Parquet to Parquet safe to repeat.
type Extension struct{}

// Claim implements [database.Extension].
func (Extension) Claim(sql string) database.Claim {
	l := sqltext.Lex(sql)
	if l.Is("COPY") {
		return database.Standard
	}
	if !strings.ContainsAny(sql, "{?$") {
		return database.Declined
	}
	for from := false; l.Kind != sqltext.End; l.Next() {
		if isReader(l.Token) || from && l.Kind == sqltext.String {
			return database.Standard
		}
		from = l.IsAny("FROM", "JOIN")
	}
	return database.Declined
}

// Run implements [database.Extension].
func (Extension) Run(ctx context.Context, st *database.Statement) error {
	s := newStatement(st)
	reads := findReads(s.tokens)
	c, copies := parseCopy(s.tokens)
	target := ""
	if copies {
		target = s.target(ctx, c)
	}
	local := target != "" && !files.IsRemote(target) && !strings.HasPrefix(target, "/dev/")
	oneFile := local && c.writesOneFile()
	guarded := oneFile && c.writesParquet(target)
	var splices []sqltext.Splice
	var merged []mergedRead
	for _, r := range reads {
		mayHaveBraces := strings.ContainsAny(r.paths.In(s.sql), "{$")
		if !mayHaveBraces && (!guarded || !r.parquet) {
			continue
		}
		switch patterns := s.strings(ctx, r.paths); {
		case guarded && r.parquet && patterns != nil && !slices.ContainsFunc(patterns, files.IsRemote):
			merged = append(merged, mergedRead{r, patterns})
		case slices.ContainsFunc(patterns, hasBraces):
			list, err := s.withoutBraces(ctx, patterns)
			if err != nil {
				return err
			}
			splices = append(splices, r.become(list, true))
		}
	}
	switch folder, divides := c.folderCopy(target); {
	case merged != nil:
		return s.guardedCopy(ctx, c, target, merged, splices)
	case !local || c.option("RETURN_FILES", "RETURN_STATS", "USE_TMP_FILE") != nil || files.IsStream(target):
	case oneFile:
		return s.wholeCopy(ctx, c, target, splices)
	case divides:
		return s.wholeFolder(ctx, c, folder, splices)
	}
	return s.run(ctx, splices)
}

func hasBraces(pattern string) bool {
	expanded, err := files.ExpandBraces(pattern)
	return isGlob(pattern) && (err != nil || len(expanded) > 1)
}

// withoutBraces returns a list that DuckDB can read.
func (s statement) withoutBraces(ctx context.Context, patterns []string) (string, error) {
	if !IsStored(s.sql) {
		paths, err := files.Glob(ctx, s.Session, patterns...)
		if err == nil && paths == nil {
			err = noFiles(patterns)
		}
		return List(paths), err
	}
	var all []string
	for _, pattern := range patterns {
		expanded, err := files.ExpandBraces(pattern)
		if err != nil {
			return "", err
		}
		all = append(all, expanded...)
	}
	return sqltext.QuoteList(all), nil
}

// mergedRead is a read of local Parquet files by a COPY to one.
type mergedRead struct {
	read
	patterns []string
}

func (s statement) guardedCopy(ctx context.Context, c copyTo, target string, reads []mergedRead, splices []sqltext.Splice) error {
	out, err := openOutput(ctx, s.Session, target)
	if err != nil {
		return err
	}
	defer out.close()
	var all selection
	var unmatched error
	seen := map[string]bool{}
	for _, r := range reads {
		chosen, err := out.choose(ctx, r.patterns)
		if err != nil {
			return err
		}
		paths := spellings(chosen.inputs)
		if chosen.named {
			paths = append([]string{target}, spellings(out.unrecorded(chosen.inputs))...)
		}
		if len(paths) == 0 {
			unmatched = noFiles(r.patterns)
		}
		// A bare name stays, since it also gives the table its alias.
		if !r.bare || isGlob(r.patterns[0]) {
			splices = append(splices, r.become(List(paths), len(paths) > 1))
		}
		all.named, all.matched = all.named || chosen.named, all.matched || chosen.matched
		for _, input := range chosen.inputs {
			if !seen[input.Path] {
				seen[input.Path], all.inputs = true, append(all.inputs, input)
			}
		}
	}
	record, doubt := all.inputs, ""
	switch vanished, changed := out.audit(all.inputs); {
	case all.named:
		record = out.carried(out.unrecorded(all.inputs))
	case vanished != nil:
		return out.refusal("it was made from " + describe(vanished) + ", which vanished")
	case all.matched:
		doubt = out.doubt(changed)
	}
	if unmatched != nil {
		return unmatched
	}
	write := func(path, options string) error {
		tail := fmt.Sprintf("%s (%s%s)", sqltext.Quote(path), c.optionsWith(s.sql, out.record(record)), options)
		return s.run(ctx, append(splices, c.tail.Become(" "+tail)))
	}
	if c.option("RETURN_FILES", "RETURN_STATS") == nil {
		return out.replace(ctx, all.inputs, doubt, func(temporary string) error {
			return withinMemory(ctx, s.Session, func(more string) error {
				if c.option("ROW_GROUP_SIZE", "CHUNK_SIZE") != nil {
					more = ""
				}
				return write(temporary, ", USE_TMP_FILE false"+more)
			})
		})
	}
	// The result names the file that DuckDB wrote, so the temporary one must be its own.
	if doubt != "" {
		return out.refusal(doubt)
	}
	return write(target, ", USE_TMP_FILE true")
}

// optionsWith returns the user's options, with the record added to their metadata.
func (c copyTo) optionsWith(sql, record string) string {
	options, metadata := []string{"FORMAT parquet"}, "struct_pack("
	for _, option := range c.options {
		switch {
		case option[0].Is("KV_METADATA") && len(option) > 1:
			metadata = "struct_insert(" + option[1:].In(sql) + ", "
		case !option[0].IsAny("FORMAT", "USE_TMP_FILE"):
			options = append(options, option.In(sql))
		}
	}
	return fmt.Sprintf("%s, KV_METADATA %s%s := %s)", strings.Join(options, ", "), metadata, sqltext.QuoteName(sourcesKey), record)
}
