package parquet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/data/database"
	"duckflow/data/sqltext"
)

// Transform is what a merge does to rows, in the order of its fields. Each step sees the columns that the last left.
type Transform struct {
	Rename  []Rename
	Compute []Computed
	// Filter is a SQL condition.
	Filter string
	Drop   []string
	// Sort is what follows ORDER BY.
	Sort string
}

// Rename gives a column another name.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Computed adds a column, or replaces one of the same name.
type Computed struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// apply returns the query of scan's rows after all but the sort. A column to
// rename or drop may be missing from a batch that adds to earlier ones.
func (t Transform) apply(ctx context.Context, session *database.Session, scan string, adding bool) (query string, err error) {
	var columns []string
	if len(t.Rename)+len(t.Compute)+len(t.Drop) > 0 {
		if columns, err = columnsOf(ctx, session, scan); err != nil {
			return "", err
		}
	}
	if query, columns, err = t.renamed(scan, columns, adding); err != nil {
		return "", err
	}
	for _, c := range t.Compute {
		// The newline ends any comment in the user's SQL.
		column := fmt.Sprintf("(%s\n) AS %s", c.Expression, sqltext.QuoteName(c.Name))
		if sqltext.IndexName(columns, c.Name) >= 0 {
			query = fmt.Sprintf("SELECT * REPLACE (%s) FROM (%s)", column, query)
		} else {
			query, columns = fmt.Sprintf("SELECT *, %s FROM (%s)", column, query), append(columns, c.Name)
		}
	}
	if strings.TrimSpace(t.Filter) != "" {
		query = fmt.Sprintf("SELECT * FROM (%s) WHERE (%s\n)", database.Fenced(query), t.Filter)
	}
	for _, name := range t.Drop {
		if sqltext.IndexName(columns, name) < 0 && !adding {
			return "", noColumn("drop", name, columns)
		}
	}
	if len(t.Drop) > 0 {
		kept := slices.DeleteFunc(columns, func(name string) bool { return sqltext.IndexName(t.Drop, name) >= 0 })
		if len(kept) == 0 {
			return "", fmt.Errorf("dropping %s leaves no column", strings.Join(t.Drop, ", "))
		}
		query = fmt.Sprintf("SELECT %s FROM (%s)", sqltext.QuoteNames(kept), query)
	}
	return query, nil
}

func (t Transform) changesNothing() bool {
	return len(t.Rename)+len(t.Compute)+len(t.Drop) == 0 && strings.TrimSpace(t.Filter+t.Sort) == ""
}

func (t Transform) renamed(scan string, columns []string, adding bool) (query string, names []string, err error) {
	if len(t.Rename) == 0 {
		return scan, columns, nil
	}
	names = slices.Clone(columns)
	for _, r := range t.Rename {
		if at := sqltext.IndexName(columns, r.From); at >= 0 {
			names[at] = r.To
		} else if !adding {
			return "", nil, noColumn("rename", r.From, columns)
		}
	}
	for i, name := range names {
		if first := sqltext.IndexName(names, name); first < i {
			return "", nil, fmt.Errorf("renaming would leave %q and %q both named %q", columns[first], columns[i], name)
		}
	}
	return fmt.Sprintf("SELECT * FROM (%s) AS renamed(%s)", scan, sqltext.QuoteNames(names)), names, nil
}

func noColumn(verb, name string, columns []string) error {
	return fmt.Errorf("there is no column %q to %s; the columns are %s", name, verb, strings.Join(columns, ", "))
}

func (t Transform) sorted(query string) string {
	if strings.TrimSpace(t.Sort) == "" {
		return query
	}
	return fmt.Sprintf("SELECT * FROM (%s) ORDER BY %s\n", query, t.Sort)
}
