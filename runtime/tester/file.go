// Package tester runs the test files of `duckflow test`: it feeds messages into
// a flow on a virtual clock, with the network nodes replaced, and checks what
// arrives where.
package tester

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"duckflow/runtime/format/charset"
	"duckflow/runtime/format/yaml"
	"duckflow/runtime/message"
)

// file is a test file. With no list of tests it is a test itself; otherwise
// its setup is what each test starts from.
type file struct {
	Flow string `json:"flow"`
	test
	Tests []test `json:"tests"`
}

type test struct {
	Name string `json:"name"`
	setup
	Steps  []step        `json:"steps"`
	Expect []expectation `json:"expect"`
	Errors []string      `json:"errors"`
}

type setup struct {
	Env       map[string]any               `json:"env"`
	Start     time.Time                    `json:"start"`
	Schedules bool                         `json:"schedules"`
	Replies   map[string][]json.RawMessage `json:"replies"`
}

// messages is the ways to write a list of messages.
type messages struct {
	Msg      json.RawMessage   `json:"msg"`
	Messages []json.RawMessage `json:"messages"`
	Payloads []json.RawMessage `json:"payloads"`
}

type step struct {
	To     string `json:"to"`
	From   string `json:"from"`
	Output int    `json:"output"`
	messages
	Press   string          `json:"press"`
	Wait    *duration       `json:"wait"`
	Context string          `json:"context"`
	Values  json.RawMessage `json:"values"`
	Expect  []expectation   `json:"expect"`
}

type expectation struct {
	At     string `json:"at"`
	From   string `json:"from"`
	Output int    `json:"output"`
	messages
	Context string          `json:"context"`
	Status  string          `json:"status"`
	Values  json.RawMessage `json:"values"`
}

type duration struct{ time.Duration }

func (d *duration) UnmarshalJSON(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(strings.Trim(string(text), `"`)); err != nil || d.Duration < 0 {
		return fmt.Errorf("wait: %s is not a time such as 250ms, 90s or 1h30m", text)
	}
	return nil
}

var testFileName = regexp.MustCompile(`(?i)(^|[._-])test\.(json|ya?ml)$`)

// Find returns the path itself if it is a file, or else the test files under it.
func Find(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var paths []string
	err := walk(root, func(path string, entry fs.DirEntry) error {
		if !entry.IsDir() && testFileName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s has no file named *.test.yaml or *.test.json", root)
	}
	return paths, err
}

func readFile(path string) (*file, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text = charset.WithoutBOM(text); !json.Valid(text) {
		document, err := yaml.Parse(message.NewRealm(), string(text))
		if err == nil {
			text, err = message.JSONFormat{}.Append(nil, document)
		}
		if err != nil {
			return nil, err
		}
	}
	f := &file{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(f); err != nil && len(text) > 0 {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
			return nil, fmt.Errorf("%s cannot be of type %s", cmp.Or(name, "a test file"), wrong.Value)
		}
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return f, f.settle()
}

// settle checks the file and leaves each test complete in Tests.
func (f *file) settle() error {
	switch {
	case f.Flow == "":
		return errors.New(`"flow" must name the flow file`)
	case len(f.Tests) == 0:
		f.Tests = []test{f.test}
	case f.Steps != nil || f.Expect != nil || f.Errors != nil:
		return errors.New(`with "tests", the steps and expectations belong inside each test`)
	}
	for i := range f.Tests {
		t := &f.Tests[i]
		t.Name = cmp.Or(t.Name, fmt.Sprintf("test %d", i+1))
		t.Env, t.Replies = overlay(f.Env, t.Env), overlay(f.Replies, t.Replies)
		t.Start, t.Schedules = cmp.Or(t.Start, f.Start), t.Schedules || f.Schedules
		if err := t.check(); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	return nil
}

func overlay[V any](under, over map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func (t *test) check() error {
	for i, s := range t.Steps {
		var err error
		switch {
		case count(s.To != "", s.From != "", s.Press != "", s.Wait != nil, s.Context != "", s.Expect != nil) != 1:
			err = errors.New("give exactly one of to, from, press, wait, context and expect")
		default:
			err = checkOperands(s.To+s.From != "", s.messages, s.Context != "", s.Values, s.From != "", s.Output)
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	all := t.expectations()
	if len(all) == 0 && len(t.Errors) == 0 {
		return errors.New("it expects nothing")
	}
	for i, x := range all {
		err := checkOperands(x.At+x.From != "", x.messages, x.Context+x.Status != "", x.Values, x.From != "", x.Output)
		if count(x.At != "", x.From != "", x.Context != "", x.Status != "") != 1 {
			err = errors.New("give exactly one of at, from, context and status")
		}
		if err != nil {
			return fmt.Errorf("expectation %d: %w", i+1, err)
		}
	}
	return nil
}

func checkOperands(needsMessages bool, m messages, needsValues bool, values json.RawMessage, hasOutputs bool, output int) error {
	switch {
	case count(m.Msg != nil, m.Messages != nil, m.Payloads != nil) != count(needsMessages):
		return errors.New("to, from and at, and only they, need one of msg, messages and payloads")
	case slices.ContainsFunc(m.list(), func(msg json.RawMessage) bool { return !isObject(msg) }):
		return errors.New("a message is an object, such as {payload: 1}")
	case needsValues != (values != nil) || needsValues && !isObject(values):
		return errors.New("context and status, and only they, need an object of values")
	case output < 0 || output > 0 && !hasOutputs:
		return errors.New("output goes with from, and is counted from 1")
	}
	return nil
}

func isObject(text json.RawMessage) bool { return bytes.HasPrefix(text, []byte("{")) }

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func (t *test) expectations() (all []expectation) {
	for _, s := range t.Steps {
		all = append(all, s.Expect...)
	}
	return append(all, t.Expect...)
}

func (m messages) list() []json.RawMessage {
	list := slices.Clone(m.Messages)
	if m.Msg != nil {
		list = append(list, m.Msg)
	}
	for _, payload := range m.Payloads {
		list = append(list, slices.Concat([]byte(`{"payload":`), payload, []byte("}")))
	}
	return list
}
