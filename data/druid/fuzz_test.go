package druid

import (
	"strings"
	"testing"
)

// FuzzDialect checks that no statement or expression makes a parser panic or hang. It runs no SQL.
func FuzzDialect(f *testing.F) {
	for _, seed := range []string{
		`REPLACE INTO druid.t OVERWRITE WHERE __time >= TIMESTAMP '2026-01-01' SELECT TIME_PARSE(a, 'yyyy-MM-dd') AS __time, 1 / 2 FROM s PARTITIONED BY FLOOR(__time TO DAY) CLUSTERED BY a`,
		`INSERT INTO t SELECT TIME_FLOOR(MILLIS_TO_TIMESTAMP(a), 'PT1H', NULL, 'Europe/Rome'), JSON_VALUE(b, '$.c[0]'), TIME_FORMAT(a, 'HH') FROM s PARTITIONED BY 'P1D'`,
		`concat("a", 'b\n') == if(-x ^ 2 > 1.5e3 && !y, timestamp_floor(t, 'P1D'), substring(z, 1, 2))`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Dialect{}.Claim(text)
		_, _ = parseIngestion(text)
		if !strings.Contains(strings.ToUpper(text), "EXTERN") { // That opens files.
			_, _ = (&translator{ctx: t.Context()}).translate(text)
		}
		p := &expressionParser{rest: text}
		p.next()
		if parsed := p.binary(0); p.err == nil {
			parsed.write(widestScope{})
		}
	})
}
