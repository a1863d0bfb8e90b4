package files

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"duckflow/data/sqltext"
)

// ReadOptions settle what a file leaves open; one left empty is worked out from
// the file. The tags are the import node's settings, which errors name.
type ReadOptions struct {
	// Delimiter is one character, "tab", or "none" for a single column.
	Delimiter string `json:"delimiter"`
	// Quote is one character or "none"; the default is ".
	Quote string `json:"quote"`
	// Escape stands before a quote inside quotes; the default is the quote itself.
	Escape string `json:"escape"`
	// Decimal is "." or ",".
	Decimal string `json:"decimal"`
	// DateFormat is DMY, MDY, YMD, or a pattern of DuckDB's strptime.
	DateFormat string `json:"dateFormat"`
	// Encoding is a name such as windows-1252; the default is UTF-8, or what a byte-order mark says.
	Encoding string `json:"encoding"`
	// SkipRows counts the lines above the header.
	SkipRows Count `json:"skipRows"`
	// HeaderRows is 0 for a file with no header. Of several, the first has the names.
	HeaderRows Count `json:"headerRows"`
	// FooterRows counts the rows at the end that are not data.
	FooterRows Count `json:"footerRows"`
	// ColumnTypes is a list as in CREATE TABLE: zip VARCHAR, "unit price" DECIMAL(9,2).
	ColumnTypes string `json:"columnTypes"`
	// NullValues lists, with commas between, the texts that stand for no value: n/a, NULL.
	NullValues string `json:"nullValues"`
	// PadRows fills a row that has too few fields with NULLs.
	PadRows bool `json:"padRows"`
	// RawText keeps the spaces around a field, and an apostrophe that guards a formula.
	RawText bool `json:"rawText"`
}

// WriteOptions shape a CSV file. The tags are the export node's settings.
type WriteOptions struct {
	// Delimiter is one character or "tab"; the default is a comma, or a tab for .tsv.
	Delimiter string `json:"delimiter"`
	// Decimal is "." or ",".
	Decimal    string `json:"decimal"`
	OmitHeader bool   `json:"omitHeader"`
	// BOM starts the file with a byte-order mark, by which Excel knows UTF-8.
	BOM bool `json:"bom"`
	// RawText puts no apostrophe before text that a spreadsheet would run as a formula.
	RawText bool `json:"rawText"`
}

// Count is a number of rows as a dialog saves it, where "" is not 0.
type Count string

// value returns the number, or -1 if there is none.
func (c Count) value() int {
	n, err := strconv.Atoi(strings.TrimSpace(string(c)))
	if err != nil {
		return -1
	}
	return max(n, -1)
}

func (c Count) check(setting string) error {
	if c.value() < 0 && strings.TrimSpace(string(c)) != "" {
		return fmt.Errorf("%s is %q, not a number of rows", setting, c)
	}
	return nil
}

// Check reports the options that make no sense.
func (o ReadOptions) Check() error {
	_, orderErr := o.dateOrder()
	_, encodingErr := o.encoding()
	_, typesErr := o.declaredTypes()
	return errors.Join(
		checkCharacter("delimiter", o.Delimiter), checkCharacter("quote", o.Quote), checkCharacter("escape", o.Escape), checkDecimal(o.Decimal),
		o.SkipRows.check("skipRows"), o.HeaderRows.check("headerRows"), o.FooterRows.check("footerRows"), orderErr, encodingErr, typesErr)
}

// Check reports the options that make no sense.
func (o WriteOptions) Check() error {
	if c := character(o.Delimiter, ','); c == none || c == '"' {
		return fmt.Errorf("delimiter is %q, not one ASCII character or tab", o.Delimiter)
	}
	return checkDecimal(o.Decimal)
}

// none is a delimiter or quote that UTF-8 text never holds.
const none = 0xff

// character reads a setting that is one character.
func character(setting string, fallback byte) byte {
	switch {
	case setting == "":
		return fallback
	case strings.EqualFold(setting, "tab") || setting == `\t`:
		return '\t'
	case len(setting) == 1 && setting != "\n" && setting != "\r":
		return setting[0]
	}
	return none
}

func checkCharacter(name, setting string) error {
	if character(setting, 0) == none && !strings.EqualFold(setting, "none") {
		return fmt.Errorf("%s is %q, not one ASCII character, tab or none", name, setting)
	}
	return nil
}

func checkDecimal(setting string) error {
	if setting != "" && setting != "." && setting != "," {
		return fmt.Errorf(`decimal is %q, not "." or ","`, setting)
	}
	return nil
}

// dateOrder returns "DMY", "MDY", "YMD", or "" if DateFormat does not tell.
func (o ReadOptions) dateOrder() (string, error) {
	var order string
	for _, letter := range strings.ToUpper(strings.NewReplacer("%M", "", "%b", "m", "%B", "m").Replace(o.DateFormat)) {
		if strings.ContainsRune("DMY", letter) && !strings.ContainsRune(order, letter) {
			order += string(letter)
		}
	}
	switch {
	case order == "DMY" || order == "MDY" || order == "YMD":
		return order, nil
	case o.DateFormat == "" || strings.Contains(o.DateFormat, "%"):
		return "", nil
	}
	return "", fmt.Errorf("dateFormat is %q, not DMY, MDY, YMD or a pattern such as %%d/%%m/%%Y", o.DateFormat)
}

// encoding returns nil for UTF-8.
func (o ReadOptions) encoding() (encoding.Encoding, error) {
	name := strings.TrimSpace(o.Encoding)
	found, _ := htmlindex.Get(name)
	if found == nil {
		found, _ = htmlindex.Get(strings.ReplaceAll(name, "-", "")) // latin-1
	}
	if found == nil {
		found, _ = ianaindex.IANA.Encoding(name) // the code pages of DOS
	}
	switch {
	case name == "" || found == unicode.UTF8:
		return nil, nil
	case found == nil || found == encoding.Replacement:
		return nil, fmt.Errorf("encoding is %q, not a name such as utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}
	return found, nil
}

// declaredTypes maps folded column names to the types of ColumnTypes. "*" stands for all other columns.
func (o ReadOptions) declaredTypes() (map[string]string, error) {
	types := map[string]string{}
	if strings.TrimSpace(o.ColumnTypes) == "" {
		return types, nil
	}
	items := sqltext.Items("(" + o.ColumnTypes + "\n)")
	valid := strings.Join(items, ",") == o.ColumnTypes+"\n"
	for _, item := range items {
		l := sqltext.Lex(item)
		name, typeName := l.Unquoted(), strings.TrimSpace(item[l.End():])
		valid = valid && (l.IsName() || l.Is("*")) && typeName != "" && !sqltext.Mentions(typeName, ";", "-", "/") && !strings.Contains(typeName, "--")
		types[sqltext.Fold(name)] = typeName
	}
	if !valid {
		return nil, fmt.Errorf(`columnTypes is %q, not a list such as: zip VARCHAR, "unit price" DECIMAL(9,2)`, o.ColumnTypes)
	}
	return types, nil
}

func (o ReadOptions) nullValues() (texts []string) {
	for text := range strings.SplitSeq(o.NullValues, ",") {
		if text = strings.TrimSpace(text); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
