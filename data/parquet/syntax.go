package parquet

import (
	"context"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// read is a place where a statement names files.
type read struct {
	// paths is the reader's first argument or, if bare, a string in place of a table.
	paths   sqltext.TokenList
	options []sqltext.TokenList
	bare    bool
	parquet bool
}

// findReads lists calls such as read_parquet(…), and FROM 'file'. A qualified
// call, such as system.main.read_parquet(…), is left to DuckDB.
func findReads(tokens sqltext.TokenList) (reads []read) {
	for i, token := range tokens {
		before := tokens.At(i - 1)
		switch {
		case token.Kind == sqltext.String && isTablePosition(tokens, i):
			isParquet := hasSuffixFold(token.Unquoted(), ".parquet")
			if isParquet || slices.ContainsFunc([]string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".gz", ".zst"}, func(suffix string) bool {
				return hasSuffixFold(token.Unquoted(), suffix)
			}) {
				reads = append(reads, read{paths: tokens[i : i+1], bare: true, parquet: isParquet})
			}
		case isReader(token) && tokens.At(i+1).Is("(") && !before.Is("."):
			if arguments, _ := tokens.Arguments(i + 1); arguments != nil {
				reads = append(reads, read{paths: arguments[0], options: arguments[1:], parquet: token.IsAny("read_parquet", "parquet_scan")})
			}
		}
	}
	return reads
}

func isReader(token sqltext.Token) bool {
	return token.IsAny("read_parquet", "parquet_scan", "read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto",
		"parquet_metadata", "parquet_schema", "parquet_file_metadata", "parquet_kv_metadata")
}

// isTablePosition tells FROM 'file' from IS DISTINCT FROM 'x', trim(' ' FROM 'x') and COPY t FROM 'file'.
func isTablePosition(tokens sqltext.TokenList, i int) bool {
	if !tokens.At(i - 1).Is("FROM") {
		return tokens.At(i - 1).Is("JOIN")
	}
	at := i - 2
	if tokens.At(at).Is("DISTINCT") {
		return false
	}
	for depth := 0; at >= 0; at-- {
		if depth += tokens[at].Nesting(); depth > 0 {
			return !tokens.At(at-1).IsAny("trim", "substring", "extract", "overlay")
		}
	}
	return !tokens[0].Is("COPY")
}

func hasSuffixFold(text, suffix string) bool { return strings.HasSuffix(sqltext.Fold(text), suffix) }

func (r read) has(options ...string) bool {
	return slices.ContainsFunc(r.options, func(option sqltext.TokenList) bool { return option[0].IsAny(options...) })
}

// become makes the read take a list of files. With unite, their columns are matched by name.
func (r read) become(list string, unite bool) sqltext.Splice {
	if unite && !r.has("union_by_name", "schema") {
		list += ", union_by_name = true"
	}
	if !r.bare {
		return r.paths.Become(list)
	}
	name := strings.TrimSuffix(strings.TrimSuffix(sqltext.Fold(r.paths[0].Unquoted()), ".gz"), ".zst")
	reader := "read_json"
	switch {
	case r.parquet:
		reader = "read_parquet"
	case strings.HasSuffix(name, "sv"):
		reader = "read_csv"
	}
	return r.paths.Become(" " + reader + "(" + list + ")")
}

// copyTo is COPY (query) TO target (options).
type copyTo struct {
	target  sqltext.TokenList
	options []sqltext.TokenList
	// tail is everything from the target on.
	tail sqltext.TokenList
}

func parseCopy(tokens sqltext.TokenList) (c copyTo, ok bool) {
	if !tokens.At(0).Is("COPY") {
		return c, false
	}
	start := 1
	for depth := 0; start < len(tokens) && (depth > 0 || !tokens[start-1].IsAny("TO", "FROM")); start++ {
		depth += tokens[start].Nesting()
	}
	end := start + 1
	if tokens.At(start).Is("(") {
		end = tokens.Until(end, nil) + 1
	}
	if !tokens.At(start-1).Is("TO") || end > len(tokens) || tokens[start].IsAny("STDOUT", "PROGRAM") {
		return c, false
	}
	c.target, c.tail = tokens[start:end], tokens[start:]
	if tokens.At(end).Is("WITH") {
		end++
	}
	if tokens.At(end).Is("(") {
		c.options, end = tokens.Arguments(end)
		end++
	}
	return c, end == len(tokens)
}

// option returns the first of the named options that is given, or nil.
func (c copyTo) option(names ...string) sqltext.TokenList {
	for _, option := range c.options {
		if option[0].IsAny(names...) {
			return option
		}
	}
	return nil
}

func (c copyTo) writesOneFile() bool {
	return c.option("PARTITION_BY", "PER_THREAD_OUTPUT", "FILE_SIZE_BYTES", "ROW_GROUPS_PER_FILE", "FILENAME_PATTERN", "WRITE_EMPTY_FILE") == nil
}

func (c copyTo) writesParquet(target string) bool {
	if format := c.option("FORMAT"); format != nil {
		return strings.EqualFold(format.At(1).Unquoted(), "parquet")
	}
	return hasSuffixFold(target, ".parquet")
}

// CopyTarget returns the file that a statement copies a query to, or "".
func CopyTarget(ctx context.Context, st *database.Statement) string {
	if !sqltext.Lex(st.SQL).Is("COPY") {
		return ""
	}
	s := newStatement(st)
	c, _ := parseCopy(s.tokens)
	return s.target(ctx, c)
}

// statement is a user's statement in a form whose parts can be evaluated alone.
type statement struct {
	*database.Statement
	sql    string
	params *sqltext.Params
	tokens sqltext.TokenList
}

func newStatement(st *database.Statement) statement {
	sql := sqltext.NamePlaceholders(st.SQL)
	return statement{st, sql, st.Params.Named(), sqltext.ListTokens(sql)}
}

func (s statement) target(ctx context.Context, c copyTo) string {
	if paths := s.strings(ctx, c.target); len(paths) == 1 {
		return paths[0]
	}
	return ""
}

// strings evaluates a path or a list of them. It returns nil for anything else, on which DuckDB will comment.
func (s statement) strings(ctx context.Context, expression sqltext.TokenList) (texts []string) {
	switch {
	case len(expression) == 0:
		return nil
	case len(expression) == 1 && (expression[0].Kind == sqltext.String || expression[0].IsName()):
		return []string{expression[0].Unquoted()}
	}
	result, err := s.Query(ctx, "SELECT "+expression.In(s.sql), s.params)
	if err != nil {
		return nil
	}
	items := []value.Value{result.First()}
	if items[0].Kind == value.List {
		items = items[0].Items
	}
	for _, item := range items {
		if item.Kind != value.String {
			return nil
		}
		texts = append(texts, item.Text)
	}
	return texts
}

// run continues with the splices made, or with the statement as it came if there are none.
func (s statement) run(ctx context.Context, splices []sqltext.Splice) error {
	if len(splices) == 0 {
		return s.Continue(ctx, s.SQL, s.Params)
	}
	return s.Continue(ctx, sqltext.ApplySplices(s.sql, splices), s.params)
}

// IsStored reports whether a statement keeps its query for later, when the files may be others.
func IsStored(sql string) bool {
	l := sqltext.Lex(sql)
	if !l.Take("CREATE") {
		return l.Is("PREPARE")
	}
	for l.IsAny("OR", "REPLACE", "TEMP", "TEMPORARY", "LOCAL", "RECURSIVE") {
		l.Next()
	}
	return l.IsAny("VIEW", "MACRO", "FUNCTION")
}
