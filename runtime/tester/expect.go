package tester

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

func (x *trial) check(ctx context.Context, expectations []expectation) error {
	for _, want := range expectations {
		if want.Context != "" {
			if err := x.checkContext(ctx, want); err != nil {
				return err
			}
			continue
		}
		saved, err := x.find(want.At + want.From + want.Status)
		if err != nil {
			return err
		}
		if want.Status != "" {
			x.note(compareListed(decode(want.Values), x.record.statusOf(idOf(saved))), describe(saved), "status")
			continue
		}
		where := "at " + describe(saved)
		if want.From != "" {
			where = fmt.Sprintf("from output %d of %s", max(want.Output, 1), describe(saved))
		}
		id, _ := x.arrivalPoint(want) // newRig made it
		x.checkMessages(where, want, x.record.take(id))
	}
	return nil
}

func (x *trial) checkMessages(where string, want expectation, arrived [][]byte) {
	expected := want.list()
	for i := range max(len(expected), len(arrived)) {
		d := &difference{expected: absent{}, actual: absent{}}
		switch {
		case i >= len(arrived):
			d.expected = decode(expected[i])
		case i >= len(expected):
			got, _ := decode(arrived[i]).(map[string]any)
			d.actual = without(got, "_msgid")
		default:
			d = compareListed(decode(expected[i]), decode(arrived[i]))
		}
		if d != nil {
			x.note(d, fmt.Sprintf("%s, message %d (%d expected, %d arrived)", where, i+1, len(expected), len(arrived)), "msg")
			return
		}
	}
}

func (x *trial) checkContext(ctx context.Context, want expectation) error {
	expected, _ := decode(want.Values).(map[string]any)
	actual := map[string]any{}
	err := x.withContext(ctx, want.Context, func(_ *message.Realm, c node.Context) error {
		for key := range expected {
			v, err := c.Get("", key)
			if err != nil {
				return err
			}
			actual[key] = decode(snapshot(v))
		}
		return nil
	})
	if err == nil {
		x.note(compareListed(expected, actual), fmt.Sprintf("%q", want.Context), "context")
	}
	return err
}

func (x *trial) note(d *difference, where, root string) {
	if d != nil {
		x.failures = append(x.failures, d.describe(where, root))
	}
}

// checkErrors wants an uncaught error for each text, and no other.
func (x *trial) checkErrors(expected []string) {
	x.record.mu.Lock()
	defer x.record.mu.Unlock()
	for _, text := range expected {
		if !slices.ContainsFunc(x.record.errors, func(line string) bool { return strings.Contains(line, text) }) {
			x.failures = append(x.failures, fmt.Sprintf("expected an uncaught error with the text %q", text))
		}
	}
	unexpected := slices.DeleteFunc(slices.Clone(x.record.errors), func(line string) bool {
		return slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(line, text) })
	})
	unexpected = slices.Compact(unexpected)
	for _, line := range unexpected[:min(len(unexpected), 10)] {
		x.failures = append(x.failures, "uncaught error: "+line)
	}
}
