package sqltext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"duckflow/data/value"
)

// Params are the values for a statement's placeholders.
type Params struct {
	Values []value.Value
	// Names has a name for each value, or is nil if they go by position.
	Names []string
}

// Find returns the value for the placeholder with the given name or number.
func (p Params) Find(name string) (value.Value, bool) {
	at := -1
	if p.Names != nil {
		if at = slices.Index(p.Names, name); at < 0 {
			at = IndexName(p.Names, name)
		}
	} else if n, err := strconv.Atoi(name); err == nil {
		at = n - 1
	}
	if at < 0 || at >= len(p.Values) {
		return value.Value{}, false
	}
	return p.Values[at], true
}

// Check reports why p cannot fill the placeholders with the given distinct names.
// Named values that no placeholder asks for are fine: they may be a whole payload.
func (p Params) Check(wanted []string) error {
	for _, name := range wanted {
		_, found := p.Find(name)
		switch numbered := isDigit(name[0]); {
		case !found && p.Names != nil && numbered:
			return errors.New("the statement's parameters go by position, so give an array, not an object")
		case !found && p.Names != nil:
			return fmt.Errorf("no value is given for the parameter $%s", name)
		case !found && !numbered:
			return fmt.Errorf("the statement has the named parameter $%s, so give an object, not an array", name)
		case !found && len(wanted) == len(p.Values):
			return fmt.Errorf("no value is given for the parameter $%s", name)
		}
	}
	if p.Names == nil && len(wanted) != len(p.Values) {
		return fmt.Errorf("the statement has %d parameters, but %d values are given", len(wanted), len(p.Values))
	}
	return nil
}

// InOrder replaces each placeholder of one statement with the next marker, and returns a value for each.
func (p Params) InOrder(sql string, marker func() string) (string, []value.Value, error) {
	var out strings.Builder
	var values []value.Value
	var wanted []string
	seen, done, highest := map[string]bool{}, 0, 0
	for l := Lex(sql); l.Kind != End; l.Next() {
		if l.Kind != Placeholder {
			continue
		}
		name := cmp.Or(l.Text[1:], strconv.Itoa(highest+1))
		if n, err := strconv.Atoi(name); err == nil {
			highest = max(highest, n)
		}
		if !seen[name] {
			seen[name], wanted = true, append(wanted, name)
		}
		v, _ := p.Find(name)
		out.WriteString(sql[done:l.Start] + marker())
		values, done = append(values, v), l.End()
	}
	return out.String() + sql[done:], values, p.Check(wanted)
}

// Inline replaces each ? in sql with the next value, as a literal.
func Inline(sql string, values []value.Value) (string, error) {
	var out []byte
	done, used := 0, 0
	for l := Lex(sql); l.Kind != End; l.Next() {
		if l.Kind != Placeholder {
			continue
		}
		if l.Text != "?" || used == len(values) {
			return "", fmt.Errorf("%s has no value here: write each value as ${…} with a space or comma after it", l.Text)
		}
		literal := string(AppendLiteral(nil, values[used]))
		if strings.HasPrefix(literal, "-") {
			literal = "(" + literal + ")" // After another minus it would start a comment.
		}
		// The spaces keep a literal from fusing with its neighbours, as E'…' would.
		out = append(append(append(append(out, sql[done:l.Start]...), ' '), literal...), ' ')
		done, used = l.End(), used+1
	}
	if used < len(values) {
		return "", errors.New("a ${…} stands inside quotes or a comment; remove them, since sql`…` quotes each value itself")
	}
	return string(append(out, sql[done:]...)), nil
}

// Placeholders returns the name or number of each placeholder in sql; "" for a bare ?.
func Placeholders(sql string) (names []string) {
	for l := Lex(sql); l.Kind != End; l.Next() {
		if l.Kind == Placeholder {
			names = append(names, l.Text[1:])
		}
	}
	return names
}

// HasPlaceholder reports whether a statement takes parameters.
func HasPlaceholder(statement string) bool {
	return strings.ContainsAny(statement, "?$") && Placeholders(statement) != nil
}
