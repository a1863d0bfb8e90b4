package parser

import (
	"cmp"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"duckflow/runtime/message"
)

// violation is an entry of msg.schemaError. Flows read these, so they have the
// fields, the wording and the order of Ajv, Node-RED's validator.
type violation struct {
	instancePath, schemaPath, keyword, text string
	params                                  []any // names and values in turn
}

func (v violation) value(realm *message.Realm) message.Value {
	o, params := realm.NewObject(), realm.NewObject()
	for pair := range slices.Chunk(v.params, 2) {
		message.Set(params, pair[0].(string), realm.From(pair[1]))
	}
	message.Set(o, "instancePath", message.String(v.instancePath))
	message.Set(o, "schemaPath", message.String(v.schemaPath))
	message.Set(o, "keyword", message.String(v.keyword))
	message.Set(o, "params", params)
	message.Set(o, "message", message.String(v.text))
	return o
}

type reporter struct {
	source     string // the schema's JSON
	violations []violation
}

func (r *reporter) report(e *jsonschema.ValidationError) {
	switch e.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.Contains:
	default:
		for _, cause := range r.inOrder(e) {
			r.report(cause)
		}
	}
	var instancePath strings.Builder
	for _, step := range e.InstanceLocation {
		instancePath.WriteString("/" + escapePointer(step))
	}
	keyword := keywordOf(e)
	describe(e.ErrorKind, func(text string, params ...any) {
		r.violations = append(r.violations, violation{instancePath.String(), "#" + fragment(e.SchemaURL) + "/" + keyword, keyword, text, params})
	})
}

func fragment(location string) string {
	_, after, _ := strings.Cut(location, "#")
	return after
}

func keywordOf(e *jsonschema.ValidationError) string {
	switch e.ErrorKind.(type) {
	case *kind.Not:
		return "not"
	case *kind.FalseSchema:
		return "false schema"
	case *kind.Dependency:
		return "dependencies"
	}
	if path := e.ErrorKind.KeywordPath(); len(path) > 0 {
		return path[0]
	}
	return ""
}

const keywordOrder = " type $ref const enum not anyOf oneOf allOf then else maximum minimum exclusiveMaximum exclusiveMinimum multipleOf" +
	" maxLength minLength pattern format maxItems minItems additionalItems items contains uniqueItems" +
	" maxProperties minProperties required propertyNames additionalProperties dependencies properties patternProperties "

// inOrder sorts e's causes, which the validator finds in the order of Go's maps.
func (r *reporter) inOrder(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(e.Causes) < 2 {
		return e.Causes
	}
	base := e.SchemaURL
	if reference, ok := e.ErrorKind.(*kind.Reference); ok {
		base = reference.URL
	}
	ranks := make(map[*jsonschema.ValidationError][]int, len(e.Causes))
	for _, cause := range e.Causes {
		steps := strings.Split(strings.TrimPrefix(fragment(cause.SchemaURL), fragment(base))+"/"+keywordOf(cause), "/")
		ranks[cause] = r.rank(steps[1:], cause.InstanceLocation[min(len(e.InstanceLocation), len(cause.InstanceLocation)):])
	}
	return slices.SortedStableFunc(slices.Values(e.Causes), func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(slices.Compare(ranks[a], ranks[b]), slices.Compare(a.InstanceLocation, b.InstanceLocation))
	})
}

// rank orders keywords as Ajv checks them, properties as the schema lists
// them, and items by their index.
func (r *reporter) rank(steps, instance []string) (rank []int) {
	for i := 0; i < len(steps); i++ {
		step := steps[i]
		if index, err := strconv.Atoi(step); err == nil {
			rank = append(rank, index)
			continue
		}
		rank = append(rank, strings.Index(keywordOrder, " "+step+" "))
		if len(instance) == 0 {
			continue
		}
		switch step {
		case "properties", "patternProperties":
			i++
			name, _ := url.PathUnescape(steps[min(i, len(steps)-1)])
			rank, instance = append(rank, strings.Index(r.source, strconv.Quote(name)+":{")), instance[1:]
		case "items", "additionalItems", "additionalProperties":
			index, _ := strconv.Atoi(instance[0])
			rank, instance = append(rank, index), instance[1:]
		}
	}
	return rank
}

// describe calls add for each violation that the error stands for.
func describe(problem jsonschema.ErrorKind, add func(text string, params ...any)) {
	bound := func(comparison string, exact *big.Rat) {
		limit, _ := exact.Float64()
		add(fmt.Sprintf("must be %s %s", comparison, message.Number(limit)), "comparison", comparison, "limit", limit)
	}
	count := func(moreOrFewer string, limit int, things string) {
		add(fmt.Sprintf("must NOT have %s than %d %s", moreOrFewer, limit, things), "limit", limit)
	}
	switch k := problem.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
	case *kind.Type:
		var wanted any = k.Want[0]
		if len(k.Want) > 1 {
			names := make([]any, len(k.Want))
			for i, name := range k.Want {
				names[i] = name
			}
			wanted = names
		}
		add("must be "+strings.Join(k.Want, ","), "type", wanted)
	case *kind.Required:
		for _, name := range k.Missing {
			add("must have required property '"+name+"'", "missingProperty", name)
		}
	case *kind.AdditionalProperties:
		for _, name := range slices.Sorted(slices.Values(k.Properties)) {
			add("must NOT have additional properties", "additionalProperty", name)
		}
	case *kind.Dependency:
		for _, name := range k.Missing {
			add("must have property "+name+" when property "+k.Prop+" is present", "property", k.Prop, "missingProperty", name)
		}
	case *kind.PropertyNames:
		add("property name must be valid", "propertyName", k.Property)
	case *kind.Enum:
		add("must be equal to one of the allowed values", "allowedValues", k.Want)
	case *kind.Const:
		add("must be equal to constant", "allowedValue", k.Want)
	case *kind.Pattern:
		add(`must match pattern "`+k.Want+`"`, "pattern", k.Want)
	case *kind.Format:
		add(`must match format "`+k.Want+`"`, "format", k.Want)
	case *kind.Minimum:
		bound(">=", k.Want)
	case *kind.Maximum:
		bound("<=", k.Want)
	case *kind.ExclusiveMinimum:
		bound(">", k.Want)
	case *kind.ExclusiveMaximum:
		bound("<", k.Want)
	case *kind.MultipleOf:
		factor, _ := k.Want.Float64()
		add("must be multiple of "+message.Number(factor).String(), "multipleOf", factor)
	case *kind.MinLength:
		count("fewer", k.Want, "characters")
	case *kind.MaxLength:
		count("more", k.Want, "characters")
	case *kind.MinItems:
		count("fewer", k.Want, "items")
	case *kind.MaxItems:
		count("more", k.Want, "items")
	case *kind.MinProperties:
		count("fewer", k.Want, "properties")
	case *kind.MaxProperties:
		count("more", k.Want, "properties")
	case *kind.AdditionalItems:
		add("must NOT have additional items")
	case *kind.UniqueItems:
		first, second := k.Duplicates[0], k.Duplicates[1]
		add(fmt.Sprintf("must NOT have duplicate items (items ## %d and %d are identical)", first, second), "i", second, "j", first)
	case *kind.Contains:
		add("must contain at least 1 valid item(s)", "minContains", 1)
	case *kind.Not:
		add("must NOT be valid")
	case *kind.AnyOf:
		add("must match a schema in anyOf")
	case *kind.OneOf:
		var passing any
		if len(k.Subschemas) > 1 {
			passing = []any{k.Subschemas[0], k.Subschemas[1]}
		}
		add("must match exactly one schema in oneOf", "passingSchemas", passing)
	case *kind.FalseSchema:
		add("boolean schema is false")
	default:
		add("must satisfy " + cmp.Or(strings.Join(k.KeywordPath(), "/"), "the schema"))
	}
}
