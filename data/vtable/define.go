package vtable

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"duckflow/data/database"
	"duckflow/data/files"
	"duckflow/data/parquet"
	"duckflow/data/sqltext"
)

// marker begins the alias by which a view says that it is a virtual table.
// Unlike a comment, an alias is made with the view and copied with it.
const marker = "virtual table using parquet "

// table is a virtual table as the catalog has it.
type table struct {
	name sqltext.Name // with all three parts
	// source is an absolute path or pattern.
	source string
	// shape is that of the layout which the view was written for.
	shape string
}

// tableOf returns nil for any other view.
func tableOf(name sqltext.Name, definition string) *table {
	last := sqltext.ListTokens(strings.TrimRight(definition, "; \n"))
	if label, marked := strings.CutPrefix(last.At(len(last)-1).Unquoted(), marker); marked {
		shape, source, _ := strings.Cut(label, " ")
		return &table{name, source, shape}
	}
	return nil
}

// definition is the query of a table's view.
func (l *layout) definition() string {
	return fmt.Sprintf("SELECT %s FROM read_parquet(%s, union_by_name = true) AS %s",
		l.projection, sqltext.QuoteList(l.patterns), sqltext.QuoteName(marker+l.shape+" "+l.source))
}

type creation struct {
	// prefix and guard are OR REPLACE, TEMP and IF NOT EXISTS, as CREATE VIEW takes them.
	prefix, guard string
	name          sqltext.Name
	rest          sqltext.Lexer
}

func parseCreate(sql string) (c creation, ok bool) {
	l := sqltext.Lex(sql)
	if !l.Take("CREATE") {
		return c, false
	}
	for ; l.IsAny("OR", "REPLACE", "TEMP", "TEMPORARY"); l.Next() {
		c.prefix += l.Text + " "
	}
	if !l.Take("VIRTUAL", "TABLE") {
		return c, false
	}
	if l.Take("IF", "NOT", "EXISTS") {
		c.guard = "IF NOT EXISTS "
	}
	c.name = l.Name()
	c.rest = l
	return c, true
}

var errSyntax = errors.New("write CREATE VIRTUAL TABLE name USING parquet('file or glob')")

func (c creation) path(params *sqltext.Params) (string, error) {
	l := c.rest
	if c.name == nil || !l.Take("USING", "parquet", "(") {
		return "", errSyntax
	}
	argument := l.Token
	if l.Next(); !l.Take(")") || l.Kind != sqltext.End {
		return "", errSyntax
	}
	switch {
	case argument.Kind == sqltext.String || argument.Kind == sqltext.QuotedName:
		return argument.Unquoted(), nil
	case argument.Kind == sqltext.Placeholder && params != nil:
		if v, found := params.Named().Find(strings.Trim(sqltext.NamePlaceholders(argument.Text), "$ ")); found {
			return v.String(), nil
		}
	}
	return "", errSyntax
}

// absolute makes a source mean the same from any working directory.
func absolute(path string) (string, error) {
	if path == "" || files.IsRemote(path) {
		return "", fmt.Errorf("a virtual table needs a local file or glob, not %q", path)
	}
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		if _, err := os.Stat(path); err != nil {
			dir = files.Literal(dir)
		}
		path = filepath.Join(dir, path)
	}
	return parquet.UnderFolder(path), nil
}

func (e *Extension) create(ctx context.Context, st *database.Statement, c creation) error {
	path, err := c.path(st.Params)
	if err != nil {
		return err
	}
	if c.guard != "" {
		// It may be in start-up SQL, and its files gone for now.
		if view, _, err := st.Session.View(ctx, c.name); err != nil || view != nil && !strings.Contains(sqltext.Fold(c.prefix), "temp") {
			return err
		}
	}
	source, err := absolute(path)
	if err != nil {
		return err
	}
	l, err := e.layoutOf(ctx, st.Session, source)
	if err != nil {
		return err
	}
	_, err = st.Query(ctx, fmt.Sprintf("CREATE %sVIEW %s%s AS %s", c.prefix, c.guard, c.name, l.definition()), nil)
	return err
}

// refresh rewrites a view for files whose columns have changed, if the database can be written now.
func refresh(ctx context.Context, st *database.Statement, t *table, l *layout) {
	if !st.Session.InTransaction() {
		kind := "VIEW " + t.name.String()
		if t.name[0] == "temp" {
			kind = "TEMP VIEW " + t.name[2:].String()
		}
		_, _ = st.Query(ctx, "CREATE OR REPLACE "+kind+" AS "+l.definition(), nil)
	}
}

// alter lets DROP TABLE and ALTER TABLE name a virtual table.
func (e *Extension) alter(ctx context.Context, st *database.Statement) error {
	l := sqltext.Lex(st.SQL)
	drops := l.Is("DROP")
	l.Next()
	kind := l.Token
	l.Next()
	l.Take("IF", "EXISTS")
	name := l.Name()
	if name == nil || len(name) > 3 || !kind.IsAny("TABLE", "VIEW") {
		return st.Continue(ctx, st.SQL, st.Params)
	}
	t, err := e.scopeOf(st.Session).resolve(ctx, name)
	switch {
	case err != nil:
		return err
	case t == nil:
		return st.Continue(ctx, st.SQL, st.Params)
	case l.Take("RENAME", "TO"):
		e.remember(l.Unquoted())
	case !drops:
		return fmt.Errorf("%s is a virtual table, which can be renamed but not otherwise altered", name)
	}
	if err := st.Continue(ctx, st.SQL[:kind.Start]+"VIEW"+st.SQL[kind.End():], st.Params); err != nil {
		return err
	}
	if drops && !st.Session.InTransaction() {
		forget(ctx, st.Session, t)
	}
	return nil
}
