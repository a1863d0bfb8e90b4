package flow

import (
	"errors"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-viper/mapstructure/v2"
)

// Decode fills a struct from saved fields, by json tag. It accepts the loose
// typing of the editor, which saves most numbers as strings and "" for "unset".
func Decode(fields, into any) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result:           into,
		TagName:          "json",
		Squash:           true,
		WeaklyTypedInput: true,
		MatchName:        func(saved, field string) bool { return saved == field },
		DecodeHook:       loosen,
	})
	if err != nil {
		return err
	}
	err = decoder.Decode(fields)
	if each := errors.Unwrap(err); each != nil { // under a heading, one to a line
		return errors.New(strings.ReplaceAll(each.Error(), "\n", "; "))
	}
	return err
}

func loosen(from, to reflect.Value) (any, error) {
	switch v := from.Interface().(type) {
	case bool:
		if to.Kind() == reflect.String {
			return strconv.FormatBool(v), nil
		}
	case string:
		if to.Kind() == reflect.Bool || to.CanInt() || to.CanUint() || to.CanFloat() {
			if v = strings.TrimSpace(v); v == "" {
				return to.Interface(), nil
			}
			// Decimal, because the decoder would read "010" as octal.
			if n, err := strconv.ParseFloat(v, 64); err == nil {
				return n, nil
			}
			return v, nil
		}
	}
	return from.Interface(), nil
}

var envReference = regexp.MustCompile(`^\$(?:\{\S+\}|\(\S+\))$`)

// Substitute returns a copy of saved fields in which each string that is
// exactly ${NAME} or $(NAME) is replaced, if lookup knows NAME.
func Substitute(saved any, lookup func(name string) (any, bool)) any {
	switch v := saved.(type) {
	case string:
		if strings.HasPrefix(v, "$") && envReference.MatchString(v) {
			if value, ok := lookup(v[2 : len(v)-1]); ok {
				return value
			}
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Substitute(item, lookup)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = Substitute(field, lookup)
		}
		return fields
	}
	return saved
}
