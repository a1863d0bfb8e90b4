package druid

import (
	"context"
	"fmt"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// stage is one of the projections that rows pass through. Each can use what those before it named.
type stage uint8

const (
	extracting stage = iota
	reading
	timing
	checking
	transforming
	converting
	stages
)

// rows is an open input, and the query that is being built on it.
type rows struct {
	session *database.Session
	format  format
	lenient bool
	paths   []string
	release func()
	// mayGuess allows SQL that fails on a row which is not plain, and guessed says that it is such.
	mayGuess, guessed bool
	// jsonKeys are the keys that are needed as JSON, unless all are.
	jsonKeys []string
	allJSON  bool

	// JSON has no from and no types, and its columns are the keys asked for so far.
	from    string
	columns []string
	types   []*database.Type

	// probed has the type of the JSON fields that were looked through.
	probed map[string]probed
	named  [stages][]string
	names  map[string]string
}

type probed struct {
	kind    kind
	objects bool
}

func (r *rows) isJSON() bool { return r.format.kind == "json" }

// hold keeps something until the input is released.
func (r *rows) hold(release func()) {
	earlier := r.release
	r.release = func() { release(); earlier() }
}

func (r *rows) describe(ctx context.Context) error {
	r.names, r.probed = map[string]string{}, map[string]probed{}
	switch {
	case r.isJSON():
		return nil
	case r.from != "":
	case r.format.kind == "parquet":
		r.from = "read_parquet(" + pathList(r.paths) + ", union_by_name = true, hive_partitioning = false, binary_as_string = true)"
	case r.format.header && len(r.format.delimiter) == 1:
		relation, err := r.format.imported(ctx, r.session, r.paths, r.mayGuess)
		if err != nil {
			return err
		}
		r.from, r.guessed = "("+relation.SQL+")", relation.Guessed
		r.hold(relation.Close)
	default:
		r.from = r.format.delimited(r.paths)
	}
	empty, err := r.session.Direct(ctx, "FROM "+r.from+" LIMIT 0")
	if err != nil {
		return database.WithoutSQL(err)
	}
	if r.columns, r.types = empty.Names, empty.Types; r.format.delimiter != "" {
		// Spreadsheets save an empty row as its separators.
		r.from = fmt.Sprintf("(FROM %s WHERE coalesce(%s) IS NOT NULL)", r.from, sqltext.QuoteNames(r.columns))
	}
	return nil
}

func (r *rows) jsonOptions() string {
	if r.lenient {
		return pathList(r.paths) + ", format = 'newline_delimited', ignore_errors = true, hive_partitioning = false"
	}
	return pathList(r.paths) + ", format = 'auto', hive_partitioning = false"
}

// let computes sql once for each row, and returns its name.
func (r *rows) let(at stage, sql string) string {
	if r.names[sql] == "" {
		r.names[sql] = fmt.Sprintf(`"duckflow %d"`, len(r.names))
		r.named[at] = append(r.named[at], sql+" AS "+r.names[sql])
	}
	return r.names[sql]
}

// relation is a FROM item with every name that let has given.
func (r *rows) relation() string {
	from := r.from
	if r.isJSON() {
		from = fmt.Sprintf("read_json(%s, records = true, columns = %s)", r.jsonOptions(), columnTypes(append(slices.Clone(r.columns), "duckflow"), func(key string) bool { return !r.isScalar(key) }))
	}
	for _, named := range r.named {
		if named != nil {
			from = fmt.Sprintf("(SELECT *, %s FROM %s)", strings.Join(named, ", "), from)
		}
	}
	return from
}

// column finds a column whatever its letter case, since DuckDB cannot tell such names apart.
func (r *rows) column(name string) int {
	at := sqltext.IndexName(r.columns, name)
	if at < 0 && r.isJSON() {
		at, r.columns = len(r.columns), append(r.columns, name)
	}
	return at
}

// field returns one of the input's fields, which is NULL if there is no such.
func (r *rows) field(name string) field {
	part := flattened{root: name}
	if at := slices.IndexFunc(r.format.flattened, func(f flattened) bool { return f.name == name }); at >= 0 {
		part = r.format.flattened[at]
	}
	at := r.column(part.root)
	if at < 0 {
		return absent
	}
	column := sqltext.QuoteName(r.columns[at])
	switch {
	case part.path != "":
		if !r.isJSON() {
			column = "to_json(" + column + ")"
		}
		return r.ofJSON(r.let(extracting, fmt.Sprintf("nullif(to_json(json_extract(%s, %s)), 'null')", column, sqltext.Quote("$"+part.path))))
	case r.isJSON() && r.isScalar(r.columns[at]):
		return r.scalar(column)
	case r.isJSON():
		return r.ofJSON(column)
	case r.format.listDelimiter != "":
		return field{sql: r.let(reading, fmt.Sprintf("replace(%s, %s, %s)", column, sqltext.Quote(r.format.listDelimiter), separator)), kind: text, multi: true}
	}
	return r.ofColumn(column, r.types[at])
}

func (r *rows) ofJSON(json string) field {
	values := fmt.Sprintf(`CASE WHEN starts_with(%[1]s, '[') THEN nullif(array_to_string(%[1]s->>'$[*]', %[2]s), '')
		WHEN starts_with(%[1]s, '"') THEN %[1]s->>'$' ELSE %[1]s::VARCHAR END`, json, separator)
	return field{sql: r.let(reading, values), kind: text, json: json, multi: true}
}

func (r *rows) ofColumn(column string, t *database.Type) field {
	switch t.ID {
	case duck.TypeTinyInt, duck.TypeSmallInt, duck.TypeInteger, duck.TypeBigInt, duck.TypeUTinyInt, duck.TypeUSmallInt, duck.TypeUInteger:
		return field{sql: cast(column, "BIGINT"), kind: long}
	case duck.TypeFloat, duck.TypeDouble:
		return field{sql: column, kind: double}
	case duck.TypeDate, duck.TypeTimestamp, duck.TypeTimestampTZ, duck.TypeTimestampS, duck.TypeTimestampMS, duck.TypeTimestampNS:
		return field{sql: "epoch_ms(" + column + ")", kind: long, instant: true}
	case duck.TypeList, duck.TypeArray, duck.TypeStruct, duck.TypeMap, duck.TypeBoolean, duck.TypeDecimal, duck.TypeUBigInt:
		return r.ofJSON(r.let(extracting, "to_json("+column+")"))
	case duck.TypeBlob:
		return field{sql: "base64(" + column + ")", kind: text}
	}
	if t.JSON {
		return r.ofJSON(column)
	}
	return field{sql: cast(column, "VARCHAR"), kind: text}
}

// typed is field with the type that probe found.
func (r *rows) typed(name string) field {
	f := r.field(name)
	switch found := r.probed[name].kind; {
	case f.json == "" || found == text:
		return f
	case found == long:
		return fieldOf(long, "CAST(%s AS BIGINT)", f.json)
	case found == double:
		return fieldOf(double, "CAST(%s AS DOUBLE)", f.json)
	case found == null:
		return absent
	}
	f.kind = nested
	return f
}

// probe reads the input once to learn the types of those fields that come as JSON.
func (r *rows) probe(ctx context.Context, names []string) error {
	var asked, lists []string
	for _, name := range names {
		if f := r.field(name); f.json != "" {
			asked, lists = append(asked, name), append(lists, fmt.Sprintf("string_agg(DISTINCT json_type(%s))", f.json))
		}
	}
	if asked == nil {
		return nil
	}
	result, err := r.session.Direct(ctx, "SELECT "+strings.Join(lists, ", ")+" FROM "+r.relation())
	if err != nil {
		return err
	}
	for row := range result.All() {
		for i, name := range asked {
			r.probed[name] = probed{kindOfJSON(row.Cell(i).Text), strings.Contains(row.Cell(i).Text, "OBJECT")}
		}
	}
	return nil
}

func kindOfJSON(types string) kind {
	found := null
	for jsonType := range strings.SplitSeq(types, ",") {
		k := map[string]kind{"BIGINT": long, "UBIGINT": long, "BOOLEAN": long, "DOUBLE": double, "VARCHAR": text, "ARRAY": nested, "OBJECT": nested}[jsonType]
		if found == text && k != text || found != null && found != text && k == text {
			return nested
		}
		found = max(found, k)
	}
	return found
}

// discover lists the input's fields.
func (r *rows) discover(ctx context.Context) (names []string, err error) {
	for _, part := range r.format.flattened {
		names = append(names, part.name)
	}
	if r.format.onlyFlattened {
		return names, nil
	}
	if !r.isJSON() {
		return append(names, r.columns...), nil
	}
	const most = 2000
	keys, err := r.session.Direct(ctx, fmt.Sprintf(`SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place
		FROM (SELECT DISTINCT json_keys(json) AS keys FROM read_json_objects(%s))) GROUP BY key ORDER BY max(place), key LIMIT %d`, r.jsonOptions(), most+1))
	if err != nil {
		return nil, err
	}
	if keys.Rows > most {
		return nil, fmt.Errorf("the input has more than %d different keys; list the dimensions", most)
	}
	var found []string
	for row := range keys.All() {
		found = append(found, row.Cell(0).Text)
	}
	return append(names, found...), distinct(found)
}
