package druid

import (
	"errors"
	"fmt"
	"strings"

	"duckflow/data/sqltext"
)

// extern reads the rest of TABLE(EXTERN(source, format[, signature])) [EXTEND] [(columns)].
func (t *translator) extern(l *sqltext.Lexer, sql string) (string, error) {
	args, err := arguments(l, sql)
	if err != nil || !l.Take(")") || len(args) < 2 || len(args) > 3 {
		return "", errors.New("write TABLE(EXTERN('input source', 'input format', 'signature')), or leave out the signature and add EXTEND (columns)")
	}
	names := []string{"inputSource", "inputFormat", "signature"}
	given := make([]string, len(names))
	for i, arg := range args {
		if label := sqltext.Lex(arg); label.IsName() {
			i = sqltext.IndexName(names, label.Unquoted())
			if label.Next(); i < 0 || !label.Take("=", ">") {
				return "", fmt.Errorf("the arguments of EXTERN are %s", strings.Join(names, ", "))
			}
			arg = arg[label.Start:]
		}
		text := t.constant(arg)
		if text == nil {
			return "", fmt.Errorf("the %s of EXTERN must be a string or a parameter", names[i])
		}
		given[i] = *text
	}
	r := &reader{}
	in := readInput(r.parse(names[0], []byte(given[0])), r.parse(names[1], []byte(given[1])))
	var columns []dimension
	if given[2] != "" {
		for _, o := range r.parse("", []byte(`{"signature":`+given[2]+"}")).children(names[2]) {
			columns = append(columns, dimension{name: o.required("name"), kind: o.text("type", "string")})
		}
	} else if columns, err = extension(l, sql); err != nil {
		return "", err
	}
	if err := r.err(); err != nil {
		return "", fmt.Errorf("EXTERN: %w", err)
	}
	opened, err := in.open(t.ctx, t.session, false, false)
	if err != nil {
		return "", err
	}
	t.opened = append(t.opened, opened)
	return opened.signed(columns)
}

// extension reads the columns after EXTERN.
func extension(l *sqltext.Lexer, sql string) (columns []dimension, err error) {
	_ = l.Take("EXTEND")
	items, err := arguments(l, sql)
	if err != nil {
		return nil, errors.New("EXTERN needs a signature, or EXTEND and a list of columns")
	}
	for _, item := range items {
		column := sqltext.Lex(item)
		d := dimension{name: column.Unquoted()}
		for column.Next(); column.Kind != sqltext.End; column.Next() {
			if !column.IsAny("TYPE", "(", ")") {
				d.kind = strings.TrimSpace(d.kind + " " + column.Unquoted())
			}
		}
		columns = append(columns, d)
	}
	return columns, nil
}

var signatureTypes = map[string]string{
	"string": "string", "varchar": "string", "long": "long", "bigint": "long", "integer": "long", "float": "float", "real": "float", "double": "double",
	"complex<json>": "json", "json": "json",
}

// signed is the input with only the given columns. A value that does not fit its column is an error.
func (r *rows) signed(columns []dimension) (string, error) {
	var names, items []string
	found := false
	for _, d := range columns {
		written := strings.ToLower(d.kind)
		element := strings.TrimSuffix(written, " array")
		if inner, ok := strings.CutPrefix(written, "array<"); ok {
			element = strings.TrimSuffix(inner, ">")
		}
		druidType := signatureTypes[element]
		if druidType == "" {
			return "", fmt.Errorf("EXTERN: the type %s of column %q is not supported", d.kind, d.name)
		}
		f := r.field(d.name)
		sql := r.single(d.name, f, druidType)
		if element != written {
			sql = f.list(druidType)
		}
		names, items, found = append(names, d.name), append(items, sql+" AS "+sqltext.QuoteName(d.name)), found || f != absent
	}
	if !found {
		return "", fmt.Errorf("EXTERN: the input has none of the columns, only %s", sqltext.QuoteNames(r.columns))
	}
	return "(SELECT " + strings.Join(items, ", ") + " FROM " + r.relation() + ")", distinct(names)
}

func (r *rows) single(name string, f field, druidType string) string {
	switch converted := f.as(druidType); {
	case druidType == "string" && f.multi:
		return f.single(name, "so declare it as VARCHAR ARRAY")
	case druidType == "string" || druidType == "json" || f.kind == long || f.kind == null:
		return converted
	default:
		converted = r.let(converting, converted)
		return fmt.Sprintf("coalesce(%s, error(CASE %s END))", converted, f.flaw(name, converted, "a "+druidType))
	}
}

func (f field) list(druidType string) string {
	list := cast("string_split("+f.text()+", "+separator+")", sqlTypes[druidType]+"[]")
	if f.json == "" {
		return list
	}
	return fmt.Sprintf("CASE WHEN starts_with(%s, '[') THEN %s ELSE %s END", f.json, cast(f.json+"->>'$[*]'", sqlTypes[druidType]+"[]"), list)
}
