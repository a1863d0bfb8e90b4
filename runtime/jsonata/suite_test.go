package jsonata_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"duckflow/runtime/jsonata"
	"duckflow/runtime/message"
)

const suitePath = "../../../shared/jsonata/suite.json"

type suiteCase struct {
	Name, Dataset, Code string
	// Expr stays JSON, as it may hold half of a surrogate pair.
	Expr, Data, Result         json.RawMessage
	Bindings                   map[string]json.RawMessage
	Timelimit, Depth           int
	Unordered, UndefinedResult bool
	Error                      struct{ Code string }
}

// TestSuite runs JSONata's own test suite. The cases in known_failures.txt
// must fail and all others pass, so that the list can only shrink.
func TestSuite(t *testing.T) {
	data, err := os.ReadFile(suitePath)
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the JSONata test suite is not at " + suitePath)
	}
	require.NoError(t, err)
	var suite struct {
		Datasets map[string]json.RawMessage
		Cases    []suiteCase
	}
	require.NoError(t, json.Unmarshal(data, &suite))
	known, err := os.ReadFile("testdata/known_failures.txt")
	require.NoError(t, err)

	realm, passed := message.NewRealm(), 0
	for _, c := range suite.Cases {
		if c.Dataset != "" {
			c.Data = suite.Datasets[c.Dataset]
		}
		problem := c.run(t, realm)
		if problem == nil {
			passed++
		}
		if strings.Contains(string(known), "\n"+c.Name+": ") {
			assert.Error(t, problem, "%s passes: take it off the list", c.Name)
		} else if problem != nil {
			t.Errorf("%s: %s: %v", c.Name, c.Expr, problem)
		}
	}
	t.Logf("%d of %d cases pass", passed, len(suite.Cases))
	assert.GreaterOrEqual(t, passed*100, len(suite.Cases)*99)
}

func (c *suiteCase) run(t *testing.T, realm *message.Realm) error {
	result, err := c.evaluate(t, realm)
	if wanted := c.Code + c.Error.Code; wanted != "" {
		// U1001 is the suite's own code for going past its limit of time or depth.
		coded, ok := errors.AsType[*jsonata.Error](err)
		if ok && (coded.Code() == wanted || wanted == "U1001" && slices.Contains([]string{"D1011", "D1012"}, coded.Code())) {
			return nil
		}
		return fmt.Errorf("wanted the error %s, got %v and %#v", wanted, result, err) //nolint:errorlint // shows the code
	}
	if err != nil {
		return err
	}
	text, err := message.ToJSON(result)
	if err != nil || c.UndefinedResult && message.IsUndefined(result) {
		return err
	}
	if c.UndefinedResult || !reflect.DeepEqual(c.decode([]byte(text)), c.decode(c.Result)) {
		return fmt.Errorf("wanted %.300s, got %.300s", c.Result, text)
	}
	return nil
}

func (c *suiteCase) evaluate(t *testing.T, realm *message.Realm) (message.Value, error) {
	parse := func(raw json.RawMessage) message.Value {
		if raw == nil {
			return message.Undefined
		}
		v, err := realm.ParseJSON(string(raw))
		require.NoError(t, err)
		return v
	}
	var bindings []jsonata.Binding
	for name, raw := range c.Bindings {
		bindings = append(bindings, jsonata.Binding{Name: name, Value: parse(raw)})
	}
	options := jsonata.Options{Realm: realm, Now: time.Now, MaxDepth: c.Depth, Timeout: time.Hour}
	if c.Code == "U1001" { // the other cases must not depend on the machine's speed
		options.Timeout = time.Duration(c.Timelimit) * time.Millisecond
	}
	expression, err := jsonata.Compile(c.source(t), options)
	if err != nil {
		return nil, err
	}
	return expression.Evaluate(parse(c.Data), bindings...)
}

// source keeps an unpaired surrogate, which a Go string cannot hold, as an escape.
func (c *suiteCase) source(t *testing.T) (source string) {
	raw := strings.ReplaceAll(string(c.Expr), `'\ud800'`, `'\\ud800'`)
	require.NoError(t, json.Unmarshal([]byte(raw), &source))
	return source
}

func (c *suiteCase) decode(text []byte) (v any) {
	if err := json.Unmarshal(text, &v); err != nil {
		return err
	}
	if items, ok := v.([]any); ok && c.Unordered {
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return v
}
