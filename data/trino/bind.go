package trino

import (
	"database/sql/driver"

	client "github.com/trinodb/trino-go-client/trino"

	"duckflow/data/sqltext"
	"duckflow/data/value"
)

// bind lets a statement use $1 and $name as in DuckDB, though Trino has only ?.
func bind(sql string, params sqltext.Params) (string, []driver.NamedValue, error) {
	sql, values, err := params.InOrder(sql, func() string { return "?" })
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: argument(v)}
	}
	return sql, args, err
}

func argument(v value.Value) any {
	switch v.Kind {
	case value.Null:
		return nil
	case value.Bool:
		return v.Int != 0
	case value.Int:
		return v.Int
	case value.Float:
		return v.Float()
	case value.Decimal, value.Wide:
		return client.Numeric(v.String())
	case value.Blob:
		return []byte(v.Text)
	case value.Time:
		return v.Time()
	case value.List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = argument(item)
		}
		return items
	}
	return v.String()
}
