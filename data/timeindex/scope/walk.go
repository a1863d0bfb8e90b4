package scope

import (
	"cmp"
	"slices"

	"duckflow/data/sqltext"
)

// walker carries conditions from where they are written down to the tables that they restrict.
type walker struct {
	query    string
	offset   int // of query in the statement
	tables   []Table
	operands []node
}

// cte is a link in the chain of the CTEs that are in scope.
type cte struct {
	name  string
	outer *cte
	uses  []*Condition
}

func (c *cte) find(name string) *cte {
	for c != nil && !same(c.name, name) {
		c = c.outer
	}
	return c
}

// visit walks a query, of whose rows only those that meet wanted are needed.
func (w *walker) visit(q node, ctes *cte, wanted *Condition) {
	definitions := q.Child("cte_map").List("map")
	for _, definition := range definitions {
		ctes = &cte{name: definition.Text("key"), outer: ctes}
	}
	if q.Text("type") == "RECURSIVE_CTE_NODE" {
		w.search(q, &cte{name: q.Text("cte_name"), outer: ctes}, "cte_map")
	} else {
		if q.Text("type") == "SELECT_NODE" {
			w.from(q.Child("from_table"), ctes, w.filterOf(q, wanted))
		}
		w.search(q, ctes, "cte_map", "from_table")
	}
	// A CTE is used only by what follows it, so by now its uses are known.
	for _, definition := range slices.Backward(definitions) {
		body, wanted := definition.Child("value"), combine(Or, ctes.uses...)
		if len(body.Items("aliases")) > 0 {
			wanted = nil
		}
		ctes = ctes.outer
		w.visit(body.Child("query").Child("node"), ctes, wanted)
	}
}

// search visits the queries anywhere below n.
func (w *walker) search(n node, ctes *cte, except ...string) {
	for _, child := range n.Children(except...) {
		if child["cte_map"] != nil {
			w.visit(child, ctes, nil)
		} else {
			w.search(child, ctes)
		}
	}
}

// filterOf is what a SELECT needs of its FROM.
func (w *walker) filterOf(q node, wanted *Condition) *Condition {
	if q["sample"] != nil {
		return nil
	}
	if wanted != nil && !rowsAreIndependent(q) {
		wanted = nil
	}
	wanted = wanted.renamed(func(column []string) []string { return sourceOf(q, column[0]) })
	return combine(And, wanted, w.condition(q.Child("where_clause"), false))
}

// rowsAreIndependent reports whether leaving some rows or groups out of a SELECT leaves the others as they were.
func rowsAreIndependent(q node) bool {
	for _, modifier := range q.List("modifiers") {
		if kind := modifier.Text("type"); kind != "ORDER_MODIFIER" && (kind != "DISTINCT_MODIFIER" || len(modifier.Items("distinct_on_targets")) > 0) {
			return false
		}
	}
	return q["qualify"] == nil && !slices.ContainsFunc(q.List("select_list"), func(item node) bool {
		return item.Contains(func(e node) bool { return e.Text("class") == "WINDOW" })
	})
}

// sourceOf returns the column that a SELECT passes on unchanged under a name, or nil.
func sourceOf(q node, name string) []string {
	for _, item := range q.List("select_list") {
		column := item.Texts("column_names")
		switch {
		case item.Text("class") == "STAR":
			return throughStar(q, item, name)
		case item.Contains(func(e node) bool { return e.Text("class") == "STAR" || e.Text("function_name") == "unnest" }):
			return nil // It may make a column of any name.
		case column != nil && same(cmp.Or(item.Text("alias"), column[len(column)-1]), name):
			return column
		case same(item.Text("alias"), name):
			return nil
		}
	}
	return nil
}

func throughStar(q, star node, name string) []string {
	changes := len(star.Items("replace_list")) + len(star.Items("rename_list")) + len(star.Items("qualified_exclude_list"))
	switch {
	case changes > 0 || star["columns"] == true || sqltext.IndexName(star.Texts("exclude_list"), name) >= 0:
		return nil
	case star.Text("relation_name") != "":
		return []string{star.Text("relation_name"), name}
	case q.Child("from_table").Text("type") == "JOIN":
		return nil // Several of its tables may have the name.
	}
	return []string{name}
}

// from walks an item of a FROM clause.
func (w *walker) from(item node, ctes *cte, filter *Condition) {
	if item["sample"] != nil || len(item.Items("column_name_alias")) > 0 {
		filter = nil
	}
	own := func() *Condition {
		return filter.renamed(func(column []string) []string {
			if len(column) == 1 || len(column) == 2 && same(column[0], cmp.Or(item.Text("alias"), item.Text("table_name"))) {
				return column[len(column)-1:]
			}
			return nil
		})
	}
	switch item.Text("type") {
	case "JOIN":
		w.join(item, ctes, filter)
	case "SUBQUERY":
		w.visit(item.Child("subquery").Child("node"), ctes, own())
	case "BASE_TABLE":
		w.table(item, ctes, own())
	case "PIVOT":
		w.from(item.Child("source"), ctes, nil)
	default:
		w.search(item, ctes)
	}
}

func (w *walker) join(join node, ctes *cte, filter *Condition) {
	on := w.condition(join.Child("condition"), false)
	both := combine(And, filter, on)
	var left, right *Condition
	switch kind := join.Text("join_type"); {
	case join.Text("ref_type") == "POSITIONAL":
	case join.Text("ref_type") == "ASOF":
		// Without its nearest row, a row would match a farther one.
		if kind == "INNER" || kind == "LEFT" {
			left = filter
		}
	case kind == "INNER":
		left, right = both, both
	case kind == "LEFT":
		left, right = filter, both
	case kind == "RIGHT":
		left, right = both, filter
	case kind == "FULL":
		left, right = filter, filter
	case kind == "SEMI":
		left, right = both, on
	case kind == "ANTI":
		left, right = filter, on
	}
	w.from(join.Child("left"), ctes, withoutMerged(left, join.Child("right")))
	w.from(join.Child("right"), ctes, withoutMerged(right, join.Child("left")))
	w.search(join, ctes, "left", "right")
}

// withoutMerged drops the bare names that may mean a column which USING made on the other side of a join.
func withoutMerged(c *Condition, other node) *Condition {
	return c.renamed(func(column []string) []string {
		if len(column) == 1 && merges(other, column[0]) {
			return nil
		}
		return column
	})
}

func merges(item node, name string) bool {
	return item.Text("type") == "JOIN" && (item.Text("ref_type") == "NATURAL" || sqltext.IndexName(item.Texts("using_columns"), name) >= 0 ||
		merges(item.Child("left"), name) || merges(item.Child("right"), name))
}

func (w *walker) table(item node, ctes *cte, filter *Condition) {
	name := slices.DeleteFunc(sqltext.Name{item.Text("catalog_name"), item.Text("schema_name"), item.Text("table_name")}, func(part string) bool { return part == "" })
	if len(name) == 0 {
		return
	}
	if defined := ctes.find(name[0]); defined != nil && len(name) == 1 {
		defined.uses = append(defined.uses, filter)
		return
	}
	// A quoted file name is not found, and stays as it is.
	if written, found := w.span(item, name[len(name)-1]); found {
		w.tables = append(w.tables, Table{Name: name, Written: written, Aliased: item.Text("alias") != "", Time: filter.renamed(func(column []string) []string {
			if same(column[0], TimeColumn) {
				return column
			}
			return nil
		})})
	}
}
