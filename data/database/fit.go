package database

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	duck "github.com/duckdb/duckdb-go/v2/mapping"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// NeedsFit reports whether DuckDB would change or refuse some value of the
// type that is written as JSON, or as a literal with no type.
func (t *Type) NeedsFit() bool { return t.needsFit }

func (t *Type) findNeedsFit() bool {
	const exactInDouble = 15
	return t.ID == duck.TypeUnion || t.hasOddKeys() || slices.ContainsFunc(t.Children, func(child *Type) bool {
		return child.needsFit || child.ID == duck.TypeBigNum || child.ID == duck.TypeDecimal && child.Width > exactInDouble
	})
}

func (t *Type) hasOddKeys() bool {
	return t.ID == duck.TypeMap && (t.Children[0].Children != nil || t.Children[0].ID == duck.TypeBlob)
}

// Fit returns v in a form that reaches a column of the type unchanged. What is
// not of the type's shape is left for DuckDB to cast or refuse.
func (t *Type) Fit(v value.Value) value.Value {
	switch {
	case t.ID == duck.TypeUnion:
		return t.fitUnion(v)
	case (t.ID == duck.TypeDecimal || t.ID == duck.TypeBigNum) && slices.Contains([]value.Kind{value.Int, value.Decimal, value.Wide, value.Float}, v.Kind):
		return value.OfString(v.String()) // DuckDB reads a number in JSON as a double.
	case v.Nested == nil || t.Children == nil || (v.Kind == value.List) != (t.ID == duck.TypeList || t.ID == duck.TypeArray):
		return v
	}
	items := slices.Clone(v.Items)
	for i := range items {
		if t.ID != duck.TypeStruct {
			items[i] = t.Children[len(t.Children)-1].Fit(items[i])
		} else if field := sqltext.IndexName(t.Names, v.Keys[i]); field >= 0 {
			items[i] = t.Children[field].Fit(items[i])
		}
	}
	if t.hasOddKeys() {
		return t.fitMap(v.Keys, items)
	}
	v.Nested = &value.Nested{Keys: v.Keys, Items: items}
	return v
}

// fitUnion names the member that v was read from, or else the only one that holds it.
func (t *Type) fitUnion(v value.Value) value.Value {
	member := slices.IndexFunc(t.Names, func(name string) bool { return tagOf(name) == v.Tag })
	if member < 0 && v.Kind != value.Null {
		holds := func(child *Type) bool { return child.Holds(&v) }
		if member = slices.IndexFunc(t.Children, holds); slices.ContainsFunc(t.Children[member+1:], holds) {
			member = -1
		}
	}
	if member < 0 {
		return v
	}
	v.Tag = 0
	return t.expression(fmt.Sprintf("union_value(%s := %s)", sqltext.QuoteName(t.Names[member]), t.Children[member].literal(t.Children[member].Fit(v))))
}

func tagOf(member string) uint32 { return max(crc32.ChecksumIEEE([]byte(sqltext.Fold(member))), 1) }

// fitMap takes keys as text, which for a list or a struct is JSON.
func (t *Type) fitMap(keys []string, items []value.Value) value.Value {
	keyType, entries := t.Children[0], make([]string, len(keys))
	if keyType.Children != nil && len(keys) > 0 && (keyType.needsFit || sqltext.Mentions(keyType.String(), "BLOB")) {
		return t.expression("error(" + sqltext.Quote(fmt.Sprintf("a MAP key of the type %s cannot be written from a message", keyType)) + ")")
	}
	for i, text := range keys {
		key := value.OfString(text)
		if keyType.Children != nil {
			key.Kind = value.JSON
		}
		entries[i] = keyType.literal(key) + ": " + t.Children[1].literal(items[i])
	}
	return t.expression("MAP {" + strings.Join(entries, ", ") + "}")
}

func (t *Type) literal(v value.Value) string {
	if !v.NeedsSQL() {
		v = v.Flat()
	}
	return t.expression(string(sqltext.AppendLiteral(nil, v))).Text
}

func (t *Type) expression(sql string) value.Value {
	return value.Value{Kind: value.SQL, Text: fmt.Sprintf("CAST(%s AS %s)", sql, t)}
}
