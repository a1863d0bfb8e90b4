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
	definitions := q.child("cte_map").list("map")
	for _, definition := range definitions {
		ctes = &cte{name: definition.text("key"), outer: ctes}
	}
	if q.text("type") == "RECURSIVE_CTE_NODE" {
		w.search(q, &cte{name: q.text("cte_name"), outer: ctes}, "cte_map")
	} else {
		if q.text("type") == "SELECT_NODE" {
			w.from(q.child("from_table"), ctes, w.filterOf(q, wanted))
		}
		w.search(q, ctes, "cte_map", "from_table")
	}
	// A CTE is used only by what follows it, so by now its uses are known.
	for _, definition := range slices.Backward(definitions) {
		body, wanted := definition.child("value"), combine(Or, ctes.uses...)
		if len(body.items("aliases")) > 0 {
			wanted = nil
		}
		ctes = ctes.outer
		w.visit(body.child("query").child("node"), ctes, wanted)
	}
}

// search visits the queries anywhere below n.
func (w *walker) search(n node, ctes *cte, except ...string) {
	for _, child := range n.children(except...) {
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
	return combine(And, wanted, w.condition(q.child("where_clause"), false))
}

// rowsAreIndependent reports whether leaving some rows or groups out of a SELECT leaves the others as they were.
func rowsAreIndependent(q node) bool {
	for _, modifier := range q.list("modifiers") {
		if kind := modifier.text("type"); kind != "ORDER_MODIFIER" && (kind != "DISTINCT_MODIFIER" || len(modifier.items("distinct_on_targets")) > 0) {
			return false
		}
	}
	return q["qualify"] == nil && !slices.ContainsFunc(q.list("select_list"), func(item node) bool {
		return item.contains(func(e node) bool { return e.text("class") == "WINDOW" })
	})
}

// sourceOf returns the column that a SELECT passes on unchanged under a name, or nil.
func sourceOf(q node, name string) []string {
	for _, item := range q.list("select_list") {
		column := item.texts("column_names")
		switch {
		case item.text("class") == "STAR":
			return throughStar(q, item, name)
		case item.contains(func(e node) bool { return e.text("class") == "STAR" || e.text("function_name") == "unnest" }):
			return nil // It may make a column of any name.
		case column != nil && same(cmp.Or(item.text("alias"), column[len(column)-1]), name):
			return column
		case same(item.text("alias"), name):
			return nil
		}
	}
	return nil
}

func throughStar(q, star node, name string) []string {
	changes := len(star.items("replace_list")) + len(star.items("rename_list")) + len(star.items("qualified_exclude_list"))
	switch {
	case changes > 0 || star["columns"] == true || sqltext.IndexName(star.texts("exclude_list"), name) >= 0:
		return nil
	case star.text("relation_name") != "":
		return []string{star.text("relation_name"), name}
	case q.child("from_table").text("type") == "JOIN":
		return nil // Several of its tables may have the name.
	}
	return []string{name}
}

// from walks an item of a FROM clause.
func (w *walker) from(item node, ctes *cte, filter *Condition) {
	if item["sample"] != nil || len(item.items("column_name_alias")) > 0 {
		filter = nil
	}
	own := func() *Condition {
		return filter.renamed(func(column []string) []string {
			if len(column) == 1 || len(column) == 2 && same(column[0], cmp.Or(item.text("alias"), item.text("table_name"))) {
				return column[len(column)-1:]
			}
			return nil
		})
	}
	switch item.text("type") {
	case "JOIN":
		w.join(item, ctes, filter)
	case "SUBQUERY":
		w.visit(item.child("subquery").child("node"), ctes, own())
	case "BASE_TABLE":
		w.table(item, ctes, own())
	case "PIVOT":
		w.from(item.child("source"), ctes, nil)
	default:
		w.search(item, ctes)
	}
}

func (w *walker) join(join node, ctes *cte, filter *Condition) {
	on := w.condition(join.child("condition"), false)
	both := combine(And, filter, on)
	var left, right *Condition
	switch kind := join.text("join_type"); {
	case join.text("ref_type") == "POSITIONAL":
	case join.text("ref_type") == "ASOF":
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
	w.from(join.child("left"), ctes, withoutMerged(left, join.child("right")))
	w.from(join.child("right"), ctes, withoutMerged(right, join.child("left")))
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
	return item.text("type") == "JOIN" && (item.text("ref_type") == "NATURAL" || sqltext.IndexName(item.texts("using_columns"), name) >= 0 ||
		merges(item.child("left"), name) || merges(item.child("right"), name))
}

func (w *walker) table(item node, ctes *cte, filter *Condition) {
	name := slices.DeleteFunc(sqltext.Name{item.text("catalog_name"), item.text("schema_name"), item.text("table_name")}, func(part string) bool { return part == "" })
	if len(name) == 0 {
		return
	}
	if defined := ctes.find(name[0]); defined != nil && len(name) == 1 {
		defined.uses = append(defined.uses, filter)
		return
	}
	// A quoted file name is not found, and stays as it is.
	if written, found := w.span(item, name[len(name)-1]); found {
		w.tables = append(w.tables, Table{Name: name, Written: written, Aliased: item.text("alias") != "", Time: filter.renamed(func(column []string) []string {
			if same(column[0], TimeColumn) {
				return column
			}
			return nil
		})})
	}
}
