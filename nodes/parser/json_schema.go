package parser

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"duckflow/runtime/message"
)

const (
	schemaURL        = "duckflow:///msg.schema"
	maxCachedSchemas = 64
	patternTimeout   = time.Second
	// The validator's time and its errors grow with the square of the depth.
	maxValidatedDepth = 500
)

// schema is a compiled msg.schema.
type schema struct {
	source   string
	compiled *jsonschema.Schema
	slowErr  error // set when a pattern runs out of time
}

// schemaCache compiles each schema once, though every message carries its own copy.
type schemaCache struct {
	known map[string]*schema
	text  []byte
}

func (c *schemaCache) compile(source message.Value) (_ *schema, err error) {
	if c.text, err = (message.JSONFormat{}).Append(c.text[:0], source); err != nil {
		return nil, err
	}
	if s, ok := c.known[string(c.text)]; ok {
		return s, nil
	}
	s := &schema{source: string(c.text)}
	document, err := toGo(source, 0)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref in a message must not read files
	compiler.UseRegexpEngine(s.compilePattern)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	if s.compiled, err = compiler.Compile(schemaURL); err != nil {
		return nil, err
	}
	if c.known == nil || len(c.known) >= maxCachedSchemas {
		c.known = map[string]*schema{}
	}
	c.known[s.source] = s
	return s, nil
}

// pattern is a JavaScript regular expression; Go's own have no look-ahead.
type pattern struct {
	*regexp2.Regexp
	owner *schema
}

func (s *schema) compilePattern(source string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return pattern{re, s}, nil
}

func (p pattern) MatchString(text string) bool {
	if p.owner.slowErr != nil {
		return false
	}
	matched, err := p.Regexp.MatchString(text)
	if err != nil {
		p.owner.slowErr = fmt.Errorf("the pattern %s ran past its limit of %s", p, patternTimeout)
	}
	return matched
}

func (s *schema) validate(v message.Value) ([]violation, error) {
	instance, err := toGo(v, 0)
	if err != nil {
		return nil, err
	}
	s.slowErr = nil
	err = s.compiled.Validate(instance)
	if s.slowErr != nil {
		return nil, s.slowErr
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		r := reporter{source: s.source}
		r.report(invalid)
		return r.violations, nil
	}
	return nil, err
}

// toGo returns v as encoding/json would decode it.
func toGo(v message.Value, depth int) (_ any, err error) {
	if depth > maxValidatedDepth {
		return nil, fmt.Errorf("the value is nested more than %d levels deep", maxValidatedDepth)
	}
	switch message.KindOf(v) {
	case message.KindUndefined, message.KindNull, message.KindSymbol:
		return nil, nil
	case message.KindBool:
		return v.ToBoolean(), nil
	case message.KindString:
		return v.String(), nil
	case message.KindNumber, message.KindBigInt:
		if f := message.ToFloat(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return f, nil
		}
		return nil, nil
	case message.KindArray:
		items := make([]any, message.Len(v.(*message.Object)))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = toGo(message.At(v.(*message.Object), i), depth+1)
		}
		return items, err
	}
	fields := map[string]any{}
	for key, field := range message.Entries(v.(*message.Object)) {
		if !message.IsUndefined(field) && err == nil {
			fields[key], err = toGo(field, depth+1)
		}
	}
	return fields, err
}

func escapePointer(step string) string {
	return strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1")
}
