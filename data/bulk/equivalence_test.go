package bulk_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"duckflow/data/bulk"
	"duckflow/data/database"
	_ "duckflow/test/seeded"
)

var columnTypes = map[string][]string{
	"INTEGER":        {"1", "-7", "2.5", "3.5e0", "'12'", "TRUE", "2147483647", "'5'::INT"},
	"TINYINT":        {"1", "127", "-128", "0.5"},
	"BIGINT":         {"9007199254740993", "-9223372036854775808", "0", "1e3"},
	"HUGEINT":        {"170141183460469231731687303715884105", "-3", "18446744073709551616"},
	"DOUBLE":         {"0.1", "0.30000000000000004", "1e300", "-0e0", "'NaN'::DOUBLE", "7", "9007199254740993", "0.012345678901234567", "12345678.1234567891", "'1.5'"},
	"FLOAT":          {"0.1", "16777217", "1.5e0", "123456.789"},
	"DECIMAL(10,2)":  {"1.005", "2.675e0", "3", "'4.567'", "-0.001", "99999999.99"},
	"VARCHAR":        {"'O''Brien'", `'back\slash'`, "'line\nbreak'", "''", "'é😀 a long string beyond twelve bytes'", "1.50", "-3", "1e21", "TRUE", "'x''); DROP TABLE t; --'", "'[1]'::JSON"},
	"BOOLEAN":        {"TRUE", "false", "0", "2", "'t'"},
	"DATE":           {"'2024-02-29'", "'2024-01-02T23:59:59.000Z'", "DATE '1999-12-31'"},
	"TIMESTAMP":      {"'2024-01-02T03:04:05.678901Z'", "'2024-01-02 03:04:05+02'", "'infinity'"},
	"TIMESTAMPTZ":    {"'2024-01-02T03:04:05.678Z'", "'2024-01-02 03:04:05'"},
	"BLOB":           {`'\x00\xFFab'::BLOB`, "'plain'", "''::BLOB"},
	"INTEGER[]":      {"'[1,2,null]'::JSON", "'[3]'", "[4, 5]"},
	"INTEGER[2]":     {"'[1,2]'::JSON", "'[3, 4]'"},
	"STRUCT(a INT)":  {`'{"a":1}'::JSON`, "'{a: 2}'"},
	"JSON":           {`'{"a": 1}'`, `'"s"'::JSON`, "5"},
	"ENUM('a', 'b')": {"'a'", "'b'"},
	"UUID":           {"'00000000-0000-0000-0000-000000000001'"},
}

var oddLiterals = []string{"NULL", "NULL", "DEFAULT", "DEFAULT", "'nonsense'", "99999999999", "-1", "1.5", "1 + 1", "TRUE", "'[1'::JSON"}

type scenario struct {
	schema     string
	statements []string
}

func drawScenario(t *rapid.T) scenario {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	rarely := func(percent int) bool { return rapid.SampledFrom(hundred).Draw(t, "") >= 100-percent }
	names := slices.Sorted(func(yield func(string) bool) {
		for name := range columnTypes {
			yield(name)
		}
	})
	typeA, typeB := pick(names...), pick(names...)
	definition := func(typeName string) string {
		return typeName + pick("", "", " NOT NULL", " DEFAULT "+columnTypes[typeName][0])
	}
	keyType, keyed := pick("INTEGER", "VARCHAR"), pick("", " PRIMARY KEY", " PRIMARY KEY", " UNIQUE")
	s := scenario{schema: fmt.Sprintf(`CREATE SEQUENCE q; CREATE TABLE u (x INTEGER NOT NULL);
		CREATE TABLE t (k %s%s, a %s, b %s, c INTEGER DEFAULT 1%s, id INTEGER%s);%s INSERT INTO t (k, a, b) VALUES (1, %s, %s)`,
		keyType, keyed, definition(typeA), definition(typeB), pick("", " CHECK (c < 50)"), pick("", "", " DEFAULT nextval('q')"),
		pick("", "", "CREATE INDEX by_c ON t (c);"), columnTypes[typeA][0], columnTypes[typeB][0])}

	oddness, keys := rapid.SampledFrom([]int{0, 0, 3, 15}).Draw(t, "oddness"), rapid.SampledFrom([]int{4, 1000}).Draw(t, "keys")
	literal := func(usual ...string) string {
		if rarely(oddness) {
			return pick(oddLiterals...)
		}
		return pick(usual...)
	}
	key := func() string {
		n := rapid.IntRange(1, keys).Draw(t, "key")
		return literal(fmt.Sprint(n), fmt.Sprint(n), fmt.Sprintf("'%d'", n))
	}
	row := func() string {
		return fmt.Sprintf("(%s, %s, %s, %s)", key(), literal(columnTypes[typeA]...), literal(columnTypes[typeB]...), literal("2", "7", "20"))
	}
	returning := pick("", "", " RETURNING *", " RETURNING k, c * 2 AS twice")
	insert := func(verb, conflict string) func() string {
		return func() string { return verb + " INTO t (k, a, b, c) VALUES " + row() + conflict + returning }
	}
	forms := []func() string{
		insert("INSERT", ""), insert("insert", ""), insert("INSERT OR REPLACE", ""), insert("INSERT OR IGNORE", ""),
		insert("INSERT", " ON CONFLICT DO NOTHING"),
		insert("INSERT", " ON CONFLICT (k) DO UPDATE SET a = excluded.a"),
		insert("INSERT", " ON CONFLICT (k) DO UPDATE SET c = c + excluded.c"),
		insert("INSERT", " ON CONFLICT (k) DO UPDATE SET c = excluded.c, b = excluded.b WHERE excluded.c > c"),
		func() string { return "INSERT INTO t (k, a, b, c) VALUES " + row() + ", " + row() + returning + ";" },
		func() string {
			return "UPDATE t SET a = " + literal(columnTypes[typeA]...) + ", c = " + literal("3", "4") + " WHERE k = " + key()
		},
		func() string { return "DELETE FROM t WHERE k = " + key() },
		func() string { return "INSERT INTO u VALUES (" + literal("1", "2") + ")" },
	}
	for range rapid.IntRange(1, 3).Draw(t, "runs") {
		form, mixed := rapid.SampledFrom(forms).Draw(t, "form"), rarely(25)
		for range rapid.IntRange(3, 12).Draw(t, "statements") {
			if s.statements = append(s.statements, form()); mixed {
				s.statements = append(s.statements, forms[len(forms)-1]())
			}
		}
	}
	return s
}

var hundred = func() (numbers []int) {
	for n := range 100 {
		numbers = append(numbers, n)
	}
	return numbers
}()

// fresh gives a session an empty schema, which is quicker than a new database.
func fresh(t require.TestingT, session *database.Session, schema string) {
	_ = session.Abandon()
	require.NoError(t, session.Exec(context.Background(), "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u; DROP SEQUENCE IF EXISTS q;"+schema))
}

func contents(t require.TestingT, session *database.Session) []string {
	result, err := session.Query(context.Background(), "SELECT t::VARCHAR FROM t UNION ALL SELECT u::VARCHAR FROM u ORDER BY 1", nil)
	require.NoError(t, err)
	return show(result.Header, slices.Collect(result.All()))
}

func show(header *database.Header, rows []database.Row) (lines []string) {
	for _, row := range rows {
		var cells []string
		for i, name := range header.Names {
			cells = append(cells, name+"="+string(row.Cell(i).AppendJSON(nil)))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

func open(t *testing.T) *database.Session {
	session := new(database.Pool).Session(database.Options{})
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestWriterMatchesOneStatementAtATime(t *testing.T) {
	ctx, slow, fast := context.Background(), open(t), open(t)
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		t.Log(s.schema, "\n", strings.Join(s.statements, "\n"))
		fresh(t, slow, s.schema+"; BEGIN")
		fresh(t, fast, s.schema+"; BEGIN")
		var wanted, got error
		failedAt := 0
		for ; failedAt < len(s.statements) && wanted == nil; failedAt++ {
			wanted = slow.Exec(ctx, s.statements[failedAt])
		}
		w := bulk.New(fast)
		for ref := 0; ref < len(s.statements) && got == nil; ref++ {
			got = w.Exec(ctx, ref+1, s.statements[ref])
		}
		if got == nil {
			got = w.Flush(ctx)
		}
		if wanted == nil {
			require.NoError(t, got)
			require.Equal(t, contents(t, slow), contents(t, fast))
			return
		}
		failure, ok := errors.AsType[*bulk.Failure](got)
		require.True(t, ok, "wanted %v, got %v", wanted, got)
		require.Equal(t, []any{failedAt, failedAt, wanted.Error()}, []any{failure.First, failure.Last, failure.Error()})
	})
}

func TestTogetherMatchesOneStatementAtATime(t *testing.T) {
	ctx, slow, fast := context.Background(), open(t), open(t)
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		s.statements = slices.DeleteFunc(s.statements, func(sql string) bool { return !strings.EqualFold(sql[:6], "INSERT") })
		t.Log(s.schema, "\n", strings.Join(s.statements, "\n"))
		fresh(t, slow, s.schema)
		fresh(t, fast, s.schema)
		var jobs []bulk.Job
		for _, sql := range s.statements {
			jobs = append(jobs, bulk.Job{Write: func(ctx context.Context, w *bulk.Writer, ref int) error { return w.Exec(ctx, ref, sql) }})
		}
		for i, outcome := range bulk.Together(ctx, fast, jobs) {
			result, err := slow.Query(ctx, s.statements[i], nil)
			switch {
			case err != nil:
				require.EqualError(t, outcome.Err, err.Error(), s.statements[i])
			case outcome.Err == nil && strings.Contains(s.statements[i], "RETURNING"):
				require.Equal(t, result.Names, outcome.Header.Names)
				require.Equal(t, show(result.Header, slices.Collect(result.All())), show(outcome.Header, outcome.Rows), s.statements[i])
			default:
				require.Equal(t, bulk.Outcome{Count: result.First().Int}, outcome, s.statements[i])
			}
		}
		require.Equal(t, contents(t, slow), contents(t, fast))
	})
}
