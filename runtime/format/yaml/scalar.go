package yaml

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"duckflow/runtime/message"
)

// plainValue gives an unquoted scalar its type.
func plainValue(realm *message.Realm, text string) message.Value {
	if v, ok := keyword(text); ok {
		return v
	}
	if f, ok := number(text); ok {
		return message.Number(f)
	}
	if t, ok := timestamp(text); ok {
		return realm.NewDate(t)
	}
	return message.String(text)
}

// taggedValue reads a scalar that is quoted, or whose tag names its type.
func taggedValue(realm *message.Realm, tag, text string) (message.Value, bool) {
	var want message.Kind
	switch tag {
	case "", "!", "!!str", "!!merge":
		return message.String(text), true
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(text)
		return realm.NewBuffer(data), err == nil
	case "!!map", "!!set":
		return realm.NewObject(), text == ""
	case "!!seq", "!!omap", "!!pairs":
		return realm.NewArray(nil), text == ""
	case "!!null":
		want = message.KindNull
	case "!!bool":
		want = message.KindBool
	case "!!int", "!!float":
		want = message.KindNumber
	case "!!timestamp":
		want = message.KindDate
	}
	v := plainValue(realm, text)
	return v, message.KindOf(v) == want
}

func keyword(text string) (message.Value, bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return message.Null, true
	case "true", "True", "TRUE":
		return message.True, true
	case "false", "False", "FALSE":
		return message.False, true
	}
	return nil, false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func number(text string) (float64, bool) {
	digits, sign := text, 1.0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		if digits = text[1:]; text[0] == '-' {
			sign = -1
		}
	}
	signed := len(digits) < len(text)
	switch {
	case digits == "" || !isDigit(digits[0]) && digits[0] != '.':
		return 0, false
	case digits == "0":
		return 0, true
	case digits == ".inf" || digits == ".Inf" || digits == ".INF":
		return sign * math.Inf(1), true
	case digits[0] == '.' && signed:
		return 0, false
	case digits == ".nan" || digits == ".NaN" || digits == ".NAN":
		return math.NaN(), true
	case len(digits) > 2 && digits[0] == '0' && strings.IndexByte("box", digits[1]) >= 0:
		f := message.String(digits).ToFloat()
		return sign * f, !math.IsNaN(f) && !math.IsInf(f, 0) && !strings.ContainsAny(digits, " \t+-_")
	}
	for i := range len(digits) {
		if c := digits[i]; !isDigit(c) && c != '.' && c|0x20 != 'e' && (c != '-' && c != '+' || digits[i-1]|0x20 != 'e') {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}

var timestampFields = regexp.MustCompile(
	`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(?:Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)

func timestamp(text string) (time.Time, bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || !isDigit(text[0]) {
		return time.Time{}, false
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil && !strings.Contains(text, ",") {
		return t.Truncate(time.Millisecond), true
	}
	fields := timestampFields.FindStringSubmatch(text)
	if fields == nil {
		return time.Time{}, false
	}
	fields[7] = (fields[7] + "000")[:3]
	var n [11]int
	for i := 1; i < len(n); i++ {
		n[i], _ = strconv.Atoi(fields[i])
	}
	offset := n[9]*60 + n[10]
	if fields[8] == "-" {
		offset = -offset
	}
	return time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5]-offset, n[6], n[7]*1e6, time.UTC), true
}
