package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// jsonOptions keep DuckDB from guessing at dates: it takes 03-04-2026 for the third of April.
const jsonOptions = "hive_partitioning = false, dateformat = '\x01%Y', timestampformat = '\x01%Y'"

// json returns SQL for JSON files. Keys and their types come from
// all rows; the strings and fractions at the top level are then judged as text.
func (r *reading) json(ctx context.Context, files []textFile) (string, error) {
	paths := make([]string, len(files))
	for i := range files {
		f := &files[i]
		err := f.read(func(io.Reader) error { return nil })
		if err == nil && (f.recoded || f.marked) {
			err = f.rewrite(r.Relation, copyText)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.name, err)
		}
		paths[i] = Literal(f.path)
	}
	sql, err := r.jsonRows(ctx, files, "read_json("+sqltext.QuoteList(paths)+", "+jsonOptions)
	if failure, ok := errors.AsType[*database.Error](database.WithoutSQL(err)); ok {
		for _, f := range files {
			failure.Message = strings.ReplaceAll(failure.Message, f.path, f.name)
		}
		if strings.Contains(failure.Message, "UTF-8") {
			failure.Message += " Set encoding to the file's own, such as windows-1252."
		}
	}
	return sql, err
}

// detectJSON returns the keys and types that a call of read_json finds, and the options that it needs for that.
func (r *reading) detectJSON(ctx context.Context, call, options string) (_ []column, used string, _ error) {
	columns, err := describe(ctx, r.session, "FROM "+call+options+")")
	if err == nil && isWhole(columns) && strings.HasPrefix(columns[0].typeName, "MAP(") {
		// Rows with many keys, or with few in common, are rows all the same.
		options = ", map_inference_threshold = -1" + anyShare
		columns, err = describe(ctx, r.session, "FROM "+call+options+")")
	}
	return columns, options, err
}

// anyShare keeps objects whose keys are seldom the same from being taken for maps.
const anyShare = ", field_appearance_threshold = 0"

// jsonColumns returns the files' keys and types, and a call that finds the same by itself.
// The shape is nil unless they come from [reading.findShape].
func (r *reading) jsonColumns(ctx context.Context, files []textFile, call string) (_ []column, detect string, _ *shape, _ error) {
	sample := ", sample_size = -1, maximum_sample_files = -1"
	if r.preview > 0 {
		sample = fmt.Sprintf(", sample_size = %d", r.limit(sampleRows))
	}
	// Text that is not valid JSON needs the second attempt, to say why.
	if r.mayGuess {
		if found, witnesses := r.findShape(ctx, files); found != nil {
			columns, options, err := r.detectJSON(ctx, "read_json("+sqltext.Quote(Literal(witnesses))+", "+jsonOptions+sample, anyShare)
			if err == nil && !isWhole(columns) {
				r.Guessed = true
				return columns, call + sample + options, found, nil
			}
		}
	}
	columns, options, err := r.detectJSON(ctx, call+sample, "")
	return columns, call + sample + options, nil, err
}

// jsonRows takes a call of read_json that lacks its closing bracket.
func (r *reading) jsonRows(ctx context.Context, files []textFile, call string) (string, error) {
	name := files[0].name
	columns, detect, shape, err := r.jsonColumns(ctx, files, call)
	if err != nil {
		return "", err
	}
	if isWhole(columns) {
		if found, err := r.session.Direct(ctx, "SELECT 1 FROM "+detect+") LIMIT 1"); err != nil || found.Rows == 0 {
			return "", errors.Join(err, fmt.Errorf("%s: %w", name, errEmpty))
		}
	}
	if isWhole(columns) || hasRenamedKey(columns) {
		return "SELECT * FROM " + detect + ")", nil
	}
	s := &sheet{name: name, typed: true}
	var types, cells, order []string
	for i, c := range columns {
		// A string stays one: as a UUID, a hash would gain hyphens.
		key, typeName := sqltext.QuoteName(c.name), replaceTypes(c.typeName, "VARCHAR", "UUID", "TIME", "DATE", "TIMESTAMP")
		exact := typeName == "DOUBLE" && shape.hasShortNumbers(c.name) && r.wanted(c.name).typeName == ""
		if typeName == "VARCHAR" || typeName == "DOUBLE" && !exact || typeName == "HUGEINT" {
			p := &profile{name: c.name, ruledOut: truths | numbers}
			if typeName != "VARCHAR" {
				p.ruledOut = allKinds &^ numbers
			}
			s.columns, cells, typeName = append(s.columns, p), append(cells, key), "VARCHAR"
		} else {
			order = append(order, key)
		}
		types = append(types, sqltext.Quote(c.name)+": "+sqltext.Quote(typeName))
		columns[i].name = key
	}
	from := fmt.Sprintf("%s, records = true, columns = {%s})", call, strings.Join(types, ", "))
	if err := r.surveyJSON(ctx, s, cells, from); err != nil {
		return "", err
	}
	projections, err := r.convert([]*sheet{s}, func(column int) string { return cells[column] })
	if err != nil {
		return "", err
	}
	p := projections[0]
	for i, c := range columns {
		if slices.Contains(order, c.name) {
			p.columns = slices.Insert(p.columns, i, c.name)
		}
	}
	if r.preview > 0 {
		from += fmt.Sprintf(" LIMIT %d", r.limit(sampleRows))
	}
	return p.over(from), nil
}

func (r *reading) surveyJSON(ctx context.Context, s *sheet, cells []string, from string) error {
	if len(cells) == 0 {
		return nil
	}
	query, limit, rows := "SELECT "+strings.Join(cells, ", ")+" FROM "+from, r.limit(sampleRows), 0
	if limit >= 0 {
		query += fmt.Sprintf(" LIMIT %d", limit)
	}
	_, err := r.session.Stream(ctx, query, nil, func(page *database.Page) error {
		rows += page.Rows
		for column, p := range s.columns {
			for row := 0; row < page.Rows && (!p.seen || p.ruledOut != allKinds); row++ {
				p.add(page.Value(row, column).Text, 0)
			}
		}
		return nil
	})
	s.partial = rows == limit && r.preview == 0
	return err
}

// isWhole reports whether DuckDB took each value for one cell, as it does with anything but objects.
func isWhole(columns []column) bool { return len(columns) == 1 && columns[0].name == "json" }

var renamedKey = regexp.MustCompile(`^(?:(.+)_\d+|C\d+)$`)

// hasRenamedKey reports whether a name may be one that DuckDB made up, for an
// empty key or one that differs from another only in case. Asking for it would give NULLs.
func hasRenamedKey(columns []column) bool {
	for i, c := range columns {
		match := renamedKey.FindStringSubmatch(c.name)
		if match != nil && (c.name == fmt.Sprint("C", i) || slices.ContainsFunc(columns, func(other column) bool {
			return other.name != match[1] && strings.EqualFold(other.name, match[1])
		})) {
			return true
		}
	}
	return false
}
