package scope

import (
	"slices"
	"strings"

	"duckflow/data/sqltext"
)

// Op is what a [Condition] tests.
type Op uint8

// The operators. All but And and Or compare a column with an operand.
const (
	And Op = iota
	Or
	Equal
	NotEqual
	Less
	AtLeast
	Greater
	AtMost
)

var (
	comparisons = map[string]Op{
		"COMPARE_EQUAL": Equal, "COMPARE_NOTEQUAL": NotEqual, "COMPARE_LESSTHAN": Less,
		"COMPARE_GREATERTHANOREQUALTO": AtLeast, "COMPARE_GREATERTHAN": Greater, "COMPARE_LESSTHANOREQUALTO": AtMost,
	}
	mirrored = [...]Op{Equal: Equal, NotEqual: NotEqual, Less: Greater, Greater: Less, AtLeast: AtMost, AtMost: AtLeast}
)

// negatedIf relies on each operator being declared beside its opposite.
func (op Op) negatedIf(negate bool) Op {
	if negate {
		return op ^ 1
	}
	return op
}

// Condition holds for every row that a query needs; nil holds for any row.
// No comparison holds for NULL, which is what lets it pass through outer joins.
type Condition struct {
	Op    Op
	Parts []*Condition
	// Written is where the query names the column that is compared.
	Written Span
	// Operand is a position in [Plan.Operands].
	Operand int

	column []string // its name in the scope that the condition has reached
	size   int
}

// maxComparisons bounds a condition, which can double at each CTE of a chain.
const maxComparisons = 2000

func combine(op Op, parts ...*Condition) *Condition {
	c := &Condition{Op: op, Parts: parts}
	for _, part := range parts {
		if part != nil {
			c.size += part.size
		}
	}
	if c.size == 0 || c.size > maxComparisons {
		return nil
	}
	return c
}

// Comparisons calls visit for each comparison in c.
func (c *Condition) Comparisons(visit func(*Condition)) {
	switch {
	case c == nil:
	case c.Parts == nil:
		visit(c)
	default:
		for _, part := range c.Parts {
			part.Comparisons(visit)
		}
	}
}

// renamed takes c into another scope. A column that rename gives no name there says nothing.
func (c *Condition) renamed(rename func(column []string) []string) *Condition {
	if c == nil {
		return nil
	}
	if c.Parts == nil {
		moved := *c
		if moved.column = rename(c.column); moved.column == nil {
			return nil
		}
		return &moved
	}
	parts := make([]*Condition, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = part.renamed(rename)
	}
	return combine(c.Op, parts...)
}

// condition reads a filter or, with negate, its opposite.
func (w *walker) condition(e node, negate bool) *Condition {
	var parts []*Condition
	switch kind := e.Text("type"); kind {
	case "OPERATOR_NOT":
		return w.condition(e.List("children")[0], !negate)
	case "CONJUNCTION_AND", "CONJUNCTION_OR":
		for _, child := range e.List("children") {
			parts = append(parts, w.condition(child, negate))
		}
		return combine(And.negatedIf(negate != (kind == "CONJUNCTION_OR")), parts...)
	case "COMPARE_BETWEEN":
		return combine(And.negatedIf(negate),
			w.comparison(e.Child("input"), AtLeast.negatedIf(negate), e.Child("lower")),
			w.comparison(e.Child("input"), AtMost.negatedIf(negate), e.Child("upper")))
	case "COMPARE_IN", "COMPARE_NOT_IN":
		children := e.List("children")
		negate = negate != (kind == "COMPARE_NOT_IN")
		for _, item := range children[1:] {
			parts = append(parts, w.comparison(children[0], Equal.negatedIf(negate), item))
		}
		return combine(Or.negatedIf(negate), parts...)
	}
	if op, compares := comparisons[e.Text("type")]; compares {
		return w.comparison(e.Child("left"), op.negatedIf(negate), e.Child("right"))
	}
	return nil
}

func (w *walker) comparison(column node, op Op, operand node) *Condition {
	if !isColumn(column) {
		column, op, operand = operand, mirrored[op], column
	}
	if !isColumn(column) || operand.Contains(func(e node) bool { return isColumn(e) || e.Text("class") == "SUBQUERY" }) {
		return nil
	}
	name := column.Texts("column_names")
	written, found := w.span(column, name[len(name)-1])
	if !found {
		return nil
	}
	w.operands = append(w.operands, operand)
	return &Condition{Op: op, Written: written, Operand: len(w.operands) - 1, column: name, size: 1}
}

// isColumn leaves out the functions that are called without brackets, which the parser takes for columns.
func isColumn(e node) bool {
	name := strings.Join(e.Texts("column_names"), ".")
	return e.Text("class") == "COLUMN_REF" && !slices.Contains([]string{"current_timestamp", "current_date", "localtimestamp"}, sqltext.Fold(name))
}
