package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"duckflow/runtime/routes"
)

// guard matches the settings that may not be ignored: they restrict access,
// or say where the flows and their keys are.
var guard = regexp.MustCompile(`^(adminAuth|http(Admin|Node|Static)Auth|http(Admin|Node)Middleware|webSocketNodeVerifyClient|` +
	`https|requireHttps|uiHost|disableEditor|readOnly|credentialSecret|storageModule|flowFile|tlsConfigDisableLocalFiles|nodes(Ex|In)cludes|` +
	`http(Admin|Node)Root|http(Admin|Node|Static)Cors\.origin|httpStatic\.(cors\.origin|middleware))($|\.)`)

// harmless matches the parts of guards that do not guard.
var harmless = regexp.MustCompile(`^(adminAuth\.(users\.(image|email|name)|exchangeCodeExpiryTime)|https\.(ciphers|honorCipherOrder|secureOptions))$`)

// modernise rewrites old names and short forms into the shape of [Settings].
func modernise(tree map[string]any) (err error) {
	for _, key := range []string{"httpAdminAuth", "httpNodeAuth"} {
		if !isSet(tree[key]) {
			tree[key] = tree["httpAuth"]
		}
	}
	for _, key := range []string{"httpAdminRoot", "httpNodeRoot"} {
		if tree[key] == nil || tree["httpRoot"] == false {
			tree[key] = tree["httpRoot"]
		}
		if root, isText := tree[key].(string); isText || tree[key] == nil {
			tree[key] = strings.TrimSuffix(path.Clean("/"+root), "/") + "/"
		} else if tree[key] == false {
			tree[key] = ""
		}
	}
	delete(tree, "httpAuth")
	delete(tree, "httpRoot")
	if statics := tree["httpStatic"]; isSet(statics) {
		list, isList := statics.([]any)
		if !isList {
			list = []any{statics}
		}
		for i, static := range list {
			if directory, ok := static.(string); ok {
				list[i] = map[string]any{"path": directory}
			}
		}
		tree["httpStatic"] = list
	}
	if size, ok := tree["apiMaxLength"].(string); ok {
		tree["apiMaxLength"], err = parseSize(size)
	}
	return err
}

func parseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(lower, "kmgb ")
	unit := slices.Index([]string{"", "k", "m", "g"}, strings.Trim(lower[len(number):], "b "))
	size, err := strconv.ParseFloat(number, 64)
	if err != nil || unit < 0 || size <= 0 {
		return 0, fmt.Errorf("apiMaxLength: %q is not a size such as 5mb", text)
	}
	return int64(size * float64(int64(1)<<(10*unit))), nil
}

// isSet is JavaScript's truthiness, near enough.
func isSet(v any) bool { return v != nil && v != false && v != "" }

// prune removes from tree what [Settings] cannot hold, and names it.
func prune(tree map[string]any, extra any) (ignored []string, err error) {
	r := review{extra: reflect.TypeFor[struct{}]()}
	if extra != nil {
		r.extra = reflect.TypeOf(extra).Elem()
	}
	r.keep(tree, reflect.TypeFor[Settings](), "")
	if len(r.guards) > 0 {
		err = fmt.Errorf("duckflow cannot honour %s, and will not start without it because it guards access or data; "+
			"remove it, or see docs/settings.md for the forms that work", strings.Join(r.guards, " or "))
	}
	return slices.Compact(r.ignored), err
}

type review struct {
	extra           reflect.Type
	ignored, guards []string
}

// keep reports whether a field of type t can take v, which it prunes to fit.
func (r *review) keep(v any, t reflect.Type, name string) bool {
	if _, isCode := v.(code); isCode {
		r.drop(v, name)
		return false
	}
	switch t.Kind() {
	case reflect.Pointer:
		return (isSet(v) || t.Elem().Kind() == reflect.Bool && v != nil) && r.keep(v, t.Elem(), name)
	case reflect.Slice:
		list, isList := v.([]any)
		if !isList {
			return (isSet(v) || v == false && strings.HasSuffix(name, ".origin")) && r.keep(v, t.Elem(), name)
		}
		return !slices.ContainsFunc(list, func(item any) bool { return !r.keep(item, t.Elem(), name) })
	}
	object, _ := v.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		inner := strings.TrimPrefix(name+"."+key, ".")
		field, known := fieldType(t, key)
		if !known && name == "" {
			field, known = fieldType(r.extra, key)
		}
		if !known {
			r.drop(object[key], inner)
			delete(object, key)
		} else if !r.keep(object[key], field, inner) {
			delete(object, key)
		}
	}
	return v != nil
}

func fieldType(t reflect.Type, key string) (reflect.Type, bool) {
	if t.Kind() != reflect.Struct {
		return reflect.TypeFor[any](), true
	}
	for _, field := range reflect.VisibleFields(t) {
		if key != "-" && key != "" && field.Tag.Get("json") == key {
			return field.Type, true
		}
	}
	return nil, false
}

func (r *review) drop(v any, name string) {
	object, isObject := v.(map[string]any)
	switch {
	case guard.MatchString(name) && !harmless.MatchString(name):
		if isSet(v) {
			r.guards = append(r.guards, name)
		}
	case name == "ui" || name == "dashboard": // The dashboards read the file themselves, in Node.js.
	case isObject:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			r.drop(object[key], name+"."+key)
		}
	case v == nil:
	case v == false && strings.HasSuffix(name, ".enabled"): // What we lack is off.
	default:
		r.ignored = append(r.ignored, name)
	}
}

var md5Hash = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (s *Settings) validate() error {
	var faults []error
	checkHash := func(name, hash string) {
		if _, err := bcrypt.Cost([]byte(hash)); err != nil {
			faults = append(faults, fmt.Errorf("%s is not a bcrypt hash; `duckflow hash-pw` makes one", name))
		}
	}
	for name, basic := range map[string]*Basic{"httpAdminAuth": s.AdminBasic, "httpNodeAuth": s.NodeAuth, "httpStaticAuth": s.StaticAuth} {
		if basic != nil && !md5Hash.MatchString(basic.Pass) {
			checkHash(name+".pass", basic.Pass)
		}
	}
	if auth := s.AdminAuth; auth != nil {
		if cmp.Or(auth.Type, "credentials") != "credentials" {
			faults = append(faults, fmt.Errorf(`adminAuth.type %q is not supported: only "credentials" is`, auth.Type))
		}
		for _, user := range auth.Users {
			checkHash(fmt.Sprintf("the password of adminAuth's user %q", user.Username), user.Password)
		}
	}
	if _, isText := s.CredentialSecret.(string); !isText && isSet(s.CredentialSecret) {
		faults = append(faults, errors.New("credentialSecret must be a string or false"))
	}
	if format := s.Logging.Console.Format; format != "" && format != "text" && format != "json" {
		faults = append(faults, fmt.Errorf("the log format %q is neither text nor json", format))
	}
	s.APIMaxLength = cmp.Or(s.APIMaxLength, routes.DefaultMaxBody)
	return errors.Join(faults...)
}
