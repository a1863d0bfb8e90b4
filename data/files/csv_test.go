package files

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	cleanCSV   = "id,name,zip,price,day\n1,Zoë,01234,1234.5,2026-01-15\n2,\"Li, Bo\",90210,-2.25,2026-03-04\n3,,00501,,\n"
	cleanTable = "id BIGINT|name VARCHAR|zip VARCHAR|price DOUBLE|day DATE; 1|Zoë|01234|1234.5|2026-01-15; 2|Li, Bo|90210|-2.25|2026-03-04; 3|NULL|00501|NULL|NULL"
)

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }

func dated(first, second string) string { return changed("2026-01-15", first, "2026-03-04", second) }

func TestUntidyFilesGiveTheCleanTable(t *testing.T) {
	german := "id;name;zip;price;day\r\n1;Zoë;01234;1.234,5;15.01.2026\r\n2;Li, Bo;90210;-2,25;04.03.2026\r\n3;;00501;;\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(changed(`"Li, Bo"`, "Li, Bo", ",", "\t"))
	b := newBench(t)
	for name, text := range map[string]string{
		"clean":                 cleanCSV,
		"byte-order mark":       byteOrderMark + cleanCSV,
		"mark before a quote":   byteOrderMark + changed("id,", `"id",`),
		"UTF-16 with tabs":      utf16,
		"CRLF":                  changed("\n", "\r\n"),
		"CR":                    changed("\n", "\r"),
		"mixed line ends":       changed("15\n", "15\r\n"),
		"no last line end":      strings.TrimSuffix(cleanCSV, "\n"),
		"German":                german,
		"German with all of it": byteOrderMark + "Umsatz, 2026;;;;\r\n;;;;\r\n" + german + ";;;;\r\n",
		"bars":                  changed(`"Li, Bo"`, "Li, Bo", ",", "|"),
		"sep line":              "sep=;\r\n" + german,
		"title":                 "Sales\n" + cleanCSV,
		"title and gap":         "\nSales by \"region\n\n" + changed(`"Li, Bo"`, "\"Li, Bo\""),
		"details":               "Exported,2026-01-01\nBy,Ann\n\n" + cleanCSV,
		"labels":                "From:,the shop,,,\n" + cleanCSV,
		"comments":              "# a, b and c\n# more\n" + cleanCSV,
		"empty rows":            changed("15\n", "15\n\n   \n,,,,\n") + "\n\n,,\n",
		"delimiter at the end":  changed("\n", ",\n"),
		"spaces":                changed(`"Li, Bo"`, `"Li, Bo"`, ",", " , "),
		"all in quotes":         "\"id\",\"name\",\"zip\",\"price\",\"day\"\n\"1\",\"Zoë\",\"01234\",\"1234.5\",\"2026-01-15\"\n\"2\",\"Li, Bo\",\"90210\",\"-2.25\",\"2026-03-04\"\n\"3\",\"\",\"00501\",\"\",\"\"\n",
		"header again":          changed("15\n", "15\nid,name,zip,price,day\n"),
		"thousands":             changed("1234.5", `"1,234.5"`),
		"thin spaces":           changed("1234.5", "\"1\u202f234,5\"", "-2.25", `"−2,25"`),
		"Swiss accounts":        changed("1234.5", "1'234.50", "-2.25", "(2.25)"),
		"minus after":           changed("1234.5", "1.2345E3", "-2.25", "2.25-"),
		"day first":             dated("15/01/2026", "04/03/2026"),
		"month first":           dated("1/15/2026", "3/4/2026"),
		"short year":            dated("1/15/26", "3/4/26"),
		"short dotted":          dated("15.01.26", "04.03.26"),
		"year first":            dated("2026/01/15", "2026/03/04"),
		"month names":           dated("15-JAN-26", `"March 4, 2026"`),
		"two spellings":         dated("15 Jan 2026", "2026-03-04"),
	} {
		assert.Equal(t, cleanTable, b.read("a.csv", text, ReadOptions{}), name)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(cleanCSV))
	require.NoError(t, w.Close())
	for name, text := range map[string]string{"A.CSV": cleanCSV, "it's [1].txt": cleanCSV, "a.csv.gz": packed.String(), "B.CSV.GZ": packed.String()} {
		assert.Equal(t, cleanTable, b.read(name, text, ReadOptions{}), name)
	}
}

func TestAmbiguityNamesTheSettingThatSettlesIt(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		text, cause, setting string
		options              ReadOptions
		table                string
	}{
		{"d\n03/04/2026\n05/06/2026\n", `"03/04/2026" (line 2)`, "dateFormat", ReadOptions{DateFormat: "MDY"}, "d DATE; 2026-03-04; 2026-05-06"},
		{"d\n03/04/2026\n", "order of day and month", "dateFormat", ReadOptions{DateFormat: "%d/%m/%Y"}, "d DATE; 2026-04-03"},
		{"d\n26-01-15\n", "26-01-15", "dateFormat", ReadOptions{DateFormat: "yy-mm-dd"}, "d DATE; 2026-01-15"},
		{"d\n13/01/2026\n01/13/2026\n", `"01/13/2026" (line 3)`, "columnTypes", ReadOptions{ColumnTypes: "D text"}, "d VARCHAR; 13/01/2026; 01/13/2026"},
		{"a,n\nx,\"1,234\"\n", `"1,234" (line 2)`, "decimal", ReadOptions{Decimal: "."}, "a VARCHAR|n BIGINT; x|1234"},
		{"a;n\nx;1,234\n", "decimals or thousands", "decimal", ReadOptions{Decimal: ","}, "a VARCHAR|n DOUBLE; x|1.234"},
		{"a;n\nx;1.234\n", "1.234", "decimal", ReadOptions{Decimal: ","}, "a VARCHAR|n BIGINT; x|1234"},
		{"a,b\n1,caf\xe9 \x80\n", "line 2: it is not UTF-8", "encoding", ReadOptions{Encoding: "windows-1252"}, "a BIGINT|b VARCHAR; 1|café €"},
		{"a\x00\n\x001\x00", "UTF-16", "encoding", ReadOptions{Encoding: "utf-16le"}, "a BIGINT; 1"},
		{"a,b\n1,2\n3\n4,5\n", "line 3 has 1 fields", "padRows", ReadOptions{PadRows: true}, "a BIGINT|b BIGINT; 1|2; 3|NULL; 4|5"},
		{"a,b\n1,2\n3,4\n2 rows, at most, today\n", "line 4 has 3 fields", "footerRows", ReadOptions{FooterRows: "1"}, "a BIGINT|b BIGINT; 1|2; 3|4"},
		{"a,b\n1,2\nTotal,2\n", "row of totals", "footerRows", ReadOptions{FooterRows: "0"}, "a VARCHAR|b BIGINT; 1|2; Total|2"},
		{"t,v\ns,m/s\n1,2\n", "lines 1 and 2", "headerRows", ReadOptions{HeaderRows: "2"}, "t BIGINT|v BIGINT; 1|2"},
		{"Who,,What\nid,name,n\n1,x,2\n", "lines 1 and 2", "skipRows", ReadOptions{SkipRows: "1"}, "id BIGINT|name VARCHAR|n BIGINT; 1|x|2"},
		{"By,Ann\n\nname,n\nx,2\n", "lines 1 and 3", "skipRows", ReadOptions{SkipRows: "2"}, "name VARCHAR|n BIGINT; x|2"},
		{"name\nLi, Bo\nNg, Al\n", "single column", "delimiter", ReadOptions{Delimiter: "none"}, "name VARCHAR; Li, Bo; Ng, Al"},
		{"a,b\n1,\"x\\\"y\"\n", "line 2", "escape", ReadOptions{Escape: `\`}, `a BIGINT|b VARCHAR; 1|x"y`},
		{"a,b\n1,\"x\n2,y\n", "never closed", "quote", ReadOptions{Quote: "none"}, `a BIGINT|b VARCHAR; 1|"x; 2|y`},
	} {
		refusal := b.read("a.csv", c.text, ReadOptions{})
		for _, part := range []string{"error: ", "a.csv", c.cause, c.setting} {
			assert.Contains(t, refusal, part, c.text)
		}
		assert.Equal(t, c.table, b.read("a.csv", c.text, c.options), c.text)
	}
}

func TestColumnsLoseNothing(t *testing.T) {
	b := newBench(t)
	for cells, want := range map[string]string{
		"1|007":                         "VARCHAR; 1; 007",
		"1.5|-01.5":                     "VARCHAR; 1.5; -01.5",
		"0|0.5|.5":                      "DOUBLE; 0.0; 0.5; 0.5",
		"9007199254740993":              "BIGINT; 9007199254740993",
		"1|12345678901234567890123":     "DECIMAL(38,0); 1; 12345678901234567890123",
		"1" + strings.Repeat("0", 40):   "VARCHAR; 1" + strings.Repeat("0", 40),
		"0.5|9007199254740993":          "DECIMAL(38,1); 0.5; 9007199254740993.0",
		"1234567890123456.78":           "DECIMAL(38,2); 1234567890123456.78",
		"0.30000000000000004|1e-7|NaN":  "DOUBLE; 0.30000000000000004; 1e-07; nan",
		"1.234|5.678":                   "DOUBLE; 1.234; 5.678",
		"+4930123456":                   "VARCHAR; +4930123456",
		"555 123 456":                   "VARCHAR; 555 123 456",
		"12E3|45":                       "VARCHAR; 12E3; 45",
		"192.168.100.200":               "VARCHAR; 192.168.100.200",
		"1.2.10|2026.1.5":               "VARCHAR; 1.2.10; 2026.1.5",
		"1|0x1F":                        "VARCHAR; 1; 0x1F",
		"1|1_000":                       "VARCHAR; 1; 1_000",
		"1|n/a":                         "VARCHAR; 1; n/a",
		"Nan":                           "VARCHAR; Nan",
		"TRUE|false":                    "BOOLEAN; true; false",
		"T|F":                           "VARCHAR; T; F",
		"08:30|9:15:00.5":               "TIME; 08:30:00; 09:15:00.5",
		"2026-02-30":                    "VARCHAR; 2026-02-30",
		"01/01/2026|02/02/2026":         "DATE; 2026-01-01; 2026-02-02",
		"2026-01-02|2026-01-02T03:04":   "TIMESTAMP; 2026-01-02 00:00:00; 2026-01-02 03:04:00",
		"1/13/2026 3:04 PM|1/2/2026":    "TIMESTAMP; 2026-01-13 15:04:00; 2026-01-02 00:00:00",
		"13.01.2026 03:04:05.5":         "TIMESTAMP; 2026-01-13 03:04:05.5",
		"2026-01-02 03:04:05.123456789": "TIMESTAMP_NS; 2026-01-02 03:04:05.123456789",
		"2026-01-02T03:04:05+0200|2026-01-02T03:04:05Z|2026-01-02 03:04:05 UTC": "TIMESTAMP WITH TIME ZONE; 2026-01-02 01:04:05+00; 2026-01-02 03:04:05+00; 2026-01-02 03:04:05+00",
		"2026-01-02T03:04:05Z|2026-01-02T03:04:05":                              "VARCHAR; 2026-01-02T03:04:05Z; 2026-01-02T03:04:05",
	} {
		require.NoError(t, b.load(Replace, ReadOptions{}, b.write("a.csv", "k,v\nx,"+strings.ReplaceAll(cells, "|", "\nx,"))), cells)
		assert.Equal(t, "v "+want, b.show("SELECT v FROM t"), cells)
	}
}

func TestLayouts(t *testing.T) {
	b := newBench(t)
	for text, want := range map[string]string{
		"1,x\n2,y\n":                          "column0 BIGINT|column1 VARCHAR; 1|x; 2|y",
		"a,b\n":                               "a VARCHAR|b VARCHAR",
		"a,b\nc,d\n":                          "a VARCHAR|b VARCHAR; c|d",
		"a,b\nc,d\na,b\n":                     "a VARCHAR|b VARCHAR; c|d; a|b",
		",a,A\n0,1,2\n":                       "column0 BIGINT|a BIGINT|A_1 BIGINT; 0|1|2",
		"land,2024,2025\nfr,1,2\n":            "land VARCHAR|2024 BIGINT|2025 BIGINT; fr|1|2",
		"land,2024\nfr,1\n":                   "land VARCHAR|2024 BIGINT; fr|1",
		"land,1/22/20\nfr,1\n":                "land VARCHAR|1/22/20 BIGINT; fr|1",
		"price\n1,5\n2\n3,25\n":               "price DOUBLE; 1.5; 2.0; 3.25",
		"price\n1,5\n2,5\n":                   "price DOUBLE; 1.5; 2.5",
		"note\na, b\nc\nd\ne\n":               "note VARCHAR; a, b; c; d; e",
		"a,b\n\"x\r\ny\",\" z \"\n5\",\"\"\n": "a VARCHAR|b VARCHAR; x\r\ny| z ; 5\"|",
		"a;b\n1,234;0,5\n":                    "a DOUBLE|b DOUBLE; 1.234|0.5",
		"a,b\n03/04/2026,13/04/2026\n":        "a DATE|b DATE; 2026-04-03|2026-04-13",
		"a,b\nx,n/a\ny,2\n":                   "a VARCHAR|b VARCHAR; x|n/a; y|2",
		"a,b\n1,x,y\n2,x,y\n":                 "error: line 2 has 3 fields, but line 1 has 2",
		"a\n1,x,y\n2,x,y\n":                   "error: line 1 has fewer fields",
		" \n\n":                               "error: it is empty",
	} {
		got := strings.Replace(b.read("a.csv", text, ReadOptions{}), b.dir+"/a.csv: ", "", 1)
		if strings.HasPrefix(want, "error") {
			assert.Contains(t, got, want, text)
		} else {
			assert.Equal(t, want, got, text)
		}
	}
	long := strings.Repeat("x", 5<<20)
	require.NoError(t, b.load(Replace, ReadOptions{}, b.write("a.csv", "a,b\n1,"+long+"\n2,y\n")))
	assert.Equal(t, "n BIGINT; 5242880; 1", b.show("SELECT length(b) AS n FROM t"))
	assert.Contains(t, b.read("a.csv", "a,b\n1,\""+strings.Repeat(long, 17), ReadOptions{}), "limit of 64 MiB")
}

func TestOptions(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		text    string
		options ReadOptions
		want    string
	}{
		{"a,b\nn/a,NULL\n1,x\n", ReadOptions{NullValues: "n/a, NULL"}, "a BIGINT|b VARCHAR; NULL|NULL; 1|x"},
		{"a,b\n x ,'=1\n  \n", ReadOptions{RawText: true}, "a VARCHAR|b VARCHAR;  x |'=1"},
		{"a,b\n", ReadOptions{HeaderRows: "0"}, "column0 VARCHAR|column1 VARCHAR; a|b"},
		{"a;b c\n007;1,10\n", ReadOptions{ColumnTypes: `a INT, "b c" DECIMAL(9, 2)`}, "a INTEGER|b c DECIMAL(9,2); 7|1.10"},
		{"a,b\n1.10,2\n", ReadOptions{ColumnTypes: "* VARCHAR, b TINYINT"}, "a VARCHAR|b TINYINT; 1.10|2"},
		{"a\n20260115\n", ReadOptions{ColumnTypes: "a DATE", DateFormat: "%Y%m%d"}, "a DATE; 2026-01-15"},
		{"a\n2.6\n", ReadOptions{ColumnTypes: "a INT"}, `column "a" has 2.6, which would change as INTEGER`},
		{"a\n1\nx\n", ReadOptions{ColumnTypes: "a INT"}, `is to be INTEGER, but has "x" (line 3)`},
		{"a\n1\n", ReadOptions{ColumnTypes: "z INT"}, `names the column "z"`},
		{"a\n1\n", ReadOptions{ColumnTypes: "a INT); SELECT (1"}, "columnTypes is"},
		{"a\n1\n", ReadOptions{ColumnTypes: "a WHAT"}, "columnTypes: "},
		{"a\n13/01/2026\n", ReadOptions{DateFormat: "MDY"}, "does not fit the dateFormat MDY"},
		{"a\n1\n", ReadOptions{SkipRows: "-1"}, "skipRows is"},
		{"a\n1\n", ReadOptions{Encoding: "klingon"}, "encoding is"},
		{"a\n1\n", ReadOptions{Delimiter: "ab"}, "delimiter is"},
	} {
		assert.Contains(t, b.read("a.csv", c.text, c.options), c.want)
	}
}

// A file too large to be looked at whole must give what it would if it were.
func TestALateRowCountsAsMuchAsTheFirst(t *testing.T) {
	b := newBench(t)
	for usual, late := range map[string][]string{
		"1":                    {"007", "2,6", "+1", " 1", "1_0", "0x1F", "1e3", "12345678901234567890123", `""`, "1;2", "1;", "\r", "\n\n;\n \n"},
		"1.5":                  {"7", "-007.5", "01", "2,6", "1 ", "1_0", "1.", "nan", "1,234.5", "9007199254740993", "1234567890123456.78"},
		"1,5":                  {"1.234", "2.6"},
		"1.000,5":              {"01", "1.5", "2", "2,25"},
		"true":                 {"t", "FALSE", "yes"},
		"x":                    {" x", "'=x", `"x" `, ` "x;"`, `"a"b`, "\xe9"},
		"":                     {"7"},
		"03:04:05":             {"24:00:00", "03:04:05+02"},
		"2026-01-02":           {"2026-02-30", "2026-01-02 03:04:05", "13/01/2026", "infinity", "26-01-02 1", "2026/01/02"},
		"2026-01-02 03:04:05":  {"2026-01-02", "2026-01-02 24:00:00", "2026-01-02 03:04:05+02", "2026-01-02 03:04:05.123456789"},
		"2026-01-02T03:04:05Z": {"2026-01-02 03:04:05"},
		"14/01/2026":           {"01/13/2026", "13/01/26", "infinity"},
		"03/04/2026":           {"01/13/2026"},
	} {
		t.Run(usual, func(t *testing.T) {
			b := b.with(t)
			row := "k;" + usual + "\n"
			// Sixty files leave a sample of 200 rows to each.
			for i := range 59 {
				b.write(fmt.Sprintf("late/empty%d.csv", i), "")
			}
			for _, cell := range late {
				b.write("late/a.csv", "k;v\n"+strings.Repeat(row, 300)+"k;"+cell+"\n"+row)
				outcome := func(path string) string {
					if err := b.load(Replace, ReadOptions{}, b.dir+path); err != nil {
						return err.Error()
					}
					return b.show("SELECT *, count(*) FROM t GROUP BY ALL ORDER BY ALL")
				}
				assert.Equal(t, outcome("/late/a.csv"), outcome("/late/*.csv"), "%q", cell)
			}
		})
	}
}

func TestALargeTidyFileIsReadOnceAndNotCopied(t *testing.T) {
	b := newBench(t)
	for _, row := range []string{"1,a b c d e f,2.5,2026-01-02,2026-01-02 03:04:05\r\n", "-1;\"a;\nb\";1.002,5;02.01.2026;13/01/2026 03:04\n"} {
		header := strings.Join([]string{"a", "b", "c", "d", "e"}, row[strings.IndexAny(row, ",;"):][:1]) + row[len(strings.TrimRight(row, "\r\n")):]
		r := &reading{session: b.Session, mayGuess: true}
		require.NoError(t, r.plan(t.Context(), Source{Paths: []string{b.write("a.csv", byteOrderMark+header+strings.Repeat(row, 30_000))}}))
		assert.True(t, r.Guessed)
		assert.Empty(t, r.scratch)
		b.exec("CREATE OR REPLACE TABLE t AS " + r.SQL)
		assert.Equal(t, "n BIGINT; 30000", b.show("SELECT count(*) AS n FROM t"))
	}
}

func TestRowFiftyThousand(t *testing.T) {
	b := newBench(t)
	path := b.write("a.csv", "n,zip,day\n"+strings.Repeat("1,90210,03/04/2026\n", 50_000)+"2.6,01234,04/13/2026\n")
	const want = "n DOUBLE|zip VARCHAR|day DATE|c BIGINT; 1.0|90210|2026-03-04|50000; 2.6|01234|2026-04-13|1"
	require.NoError(t, b.load(Fail, ReadOptions{}, path))
	assert.Equal(t, want, b.show("SELECT *, count(*) AS c FROM t GROUP BY ALL ORDER BY ALL"))

	b.exec("BEGIN; CREATE TABLE kept AS SELECT 1 AS a")
	require.NoError(t, b.load(Replace, ReadOptions{}, b.write("a.csv", "n\n"+strings.Repeat("1\n", 50_000)+"2.5\n")))
	b.exec("COMMIT")
	assert.Equal(t, "s DOUBLE; 50003.5", b.show("SELECT sum(n) + any_value(a) AS s FROM t, kept"))
}
