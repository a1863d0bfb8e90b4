package druid

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/sqltext"
)

// format is an inputFormat.
type format struct {
	kind string

	delimiter, listDelimiter string
	columns                  []string
	header                   bool
	skip                     int64

	flattened []flattened
	// onlyFlattened keeps the other fields from being discovered as dimensions.
	onlyFlattened bool
}

// flattened is a field that is a part of the column root; path is DuckDB's JSONPath within it.
type flattened struct{ name, root, path string }

func readFormat(o *object, fallback string) format {
	f := format{kind: o.kind(fallback, "json", "csv", "tsv", "parquet")}
	switch f.kind {
	case "csv", "tsv":
		if f.delimiter = ","; f.kind == "tsv" {
			f.delimiter = o.text("delimiter", "\t")
		}
		f.listDelimiter, f.columns, f.skip = o.text("listDelimiter", "\x01"), o.texts("columns"), o.whole("skipHeaderRows")
		if f.header = o.flag("findColumnsFromHeader", o.flag("hasHeaderRow", false)); !f.header && f.columns == nil {
			o.fail("", "needs columns or findColumnsFromHeader")
		}
		o.check("columns", distinct(f.columns))
		if o.flag("tryParseNumbers", false) {
			o.fail("tryParseNumbers", "is not supported")
		}
	case "json", "parquet":
		o.ignore("keepNullColumns", "assumeNewlineDelimited", "useJsonNodeReader", "binaryAsString")
		o.child("featureSpec")
		f.readFlatten(o.child("flattenSpec"))
	}
	return f
}

func (f *format) readFlatten(o *object) {
	f.onlyFlattened = !o.flag("useFieldDiscovery", true)
	for _, item := range o.children("fields") {
		kind := item.kind("root", "root", "path", "jq")
		if kind == "" {
			continue
		}
		part := flattened{name: item.required("name")}
		if kind == "root" {
			part.root = item.text("expr", part.name)
		} else {
			var err error
			part.root, part.path, err = parsePath(item.text("expr", ""))
			item.check("expr", err)
		}
		f.flattened = append(f.flattened, part)
	}
}

var pathStep = regexp.MustCompile(`^(?:\.([\pL\pN_@-]+)|\.?\['([^'"]+)'\]|\.?\["([^"]+)"\]|\."([^"]+)"|\[(\d+|\*|)\])`)

// parsePath reads what JSONPath and jq have in common: keys, indexes and every item.
func parsePath(expr string) (root, path string, err error) {
	for rest := strings.TrimPrefix(strings.TrimSpace(expr), "$"); rest != "" || root == ""; {
		step := pathStep.FindStringSubmatch(rest)
		key := ""
		if step != nil {
			key = strings.Join(step[1:5], "")
		}
		switch {
		case step == nil || root == "" && key == "":
			return "", "", fmt.Errorf("%q is not supported, only keys and indexes, as in $.a.b[0] or $.a[*].b", expr)
		case root == "":
			root = key
		case key != "":
			path += `."` + key + `"`
		case step[5] == "":
			path += "[*]"
		default:
			path += step[0]
		}
		rest = rest[len(step[0]):]
	}
	return root, path, nil
}

func pathList(paths []string) string {
	literal := make([]string, len(paths))
	for i, path := range paths {
		literal[i] = files.Literal(path)
	}
	return sqltext.QuoteList(literal)
}

// columnTypes makes each column JSON or VARCHAR.
func columnTypes(names []string, isJSON func(name string) bool) string {
	items := make([]string, len(names))
	for i, name := range names {
		if items[i] = sqltext.Quote(name) + ": 'VARCHAR'"; isJSON(name) {
			items[i] = sqltext.Quote(name) + ": 'JSON'"
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// imported reads CSV or TSV with a header as text, and takes what an import takes: titles, other separators, any line end.
func (f format) imported(ctx context.Context, session *database.Session, paths []string, mayGuess bool) (*files.Relation, error) {
	options := files.ReadOptions{HeaderRows: "1", FooterRows: "0", ColumnTypes: "* VARCHAR", RawText: true}
	if f.kind == "tsv" {
		options.Delimiter, options.Quote = f.delimiter, "none"
	}
	if f.skip > 0 {
		options.SkipRows = files.Count(strconv.FormatInt(f.skip, 10))
	}
	relation, err := files.Source{Paths: paths, Format: files.CSV, Options: options, MayGuess: mayGuess}.Relation(ctx, session)
	if err != nil && ctx.Err() == nil {
		err = errors.New(importAdvice.ReplaceAllString(strings.Replace(err.Error(), "; set skipRows", "; set skipHeaderRows", 1), ""))
	}
	return relation, err
}

// importAdvice names settings that a spec does not have.
var importAdvice = regexp.MustCompile(`(?:[;,] (?:or )?(?:set )?(?:padRows|delimiter|encoding|escape)\b|; if quotes ).*`)

// delimited reads CSV or TSV as text, just as the format describes it.
func (f format) delimited(paths []string) string {
	options := "header = true, all_varchar = true, union_by_name = true"
	if !f.header {
		options = "header = false, auto_detect = false, columns = " + columnTypes(f.columns, func(string) bool { return false })
	}
	quote := `"`
	if f.kind == "tsv" {
		quote = "" // Druid's TSV has no quoting.
	}
	return fmt.Sprintf(`read_csv(%s, delim = %s, quote = '%s', escape = '%[3]s', comment = '', skip = %d, allow_quoted_nulls = false, hive_partitioning = false, %s)`,
		pathList(paths), sqltext.Quote(f.delimiter), quote, f.skip, options)
}
