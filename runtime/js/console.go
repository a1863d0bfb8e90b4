package js

import (
	"fmt"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// newConsole writes to the log. It uses one level throughout, because warnings
// and errors also go to the editor, where Node-RED's console output does not.
func (s *Script) newConsole() *goja.Object {
	console, library := s.kit.NewObject(), s.runtime.library
	// method logs what text returns, unless that is empty.
	method := func(name string, text func(native.Call) string) {
		s.kit.Member(console, name, func(c native.Call) goja.Value {
			if line := text(c); line != "" {
				s.host.Logger().Info(line)
			}
			return nil
		})
	}
	for _, name := range []string{"log", "info", "debug", "warn", "error", "trace", "table", "group", "groupCollapsed", "groupEnd", "clear"} {
		method(name, func(c native.Call) string { return library.Format(c.Arguments) })
	}
	method("dir", library.Inspect)
	method("assert", func(c native.Call) string {
		if c.Argument(0).ToBoolean() {
			return ""
		}
		return "Assertion failed: " + library.Format(native.Rest(c, 1))
	})

	counts, starts := map[string]int{}, map[string]time.Time{}
	elapsed := func(c native.Call) string {
		start, running := starts[labelOf(c)]
		if !running {
			return fmt.Sprintf("No such label '%s'", labelOf(c))
		}
		return fmt.Sprintf("%s: %s", labelOf(c), time.Since(start).Round(time.Microsecond))
	}
	method("count", func(c native.Call) string {
		counts[labelOf(c)]++
		return fmt.Sprintf("%s: %d", labelOf(c), counts[labelOf(c)])
	})
	method("countReset", func(c native.Call) string { delete(counts, labelOf(c)); return "" })
	method("time", func(c native.Call) string { starts[labelOf(c)] = time.Now(); return "" })
	method("timeLog", elapsed)
	method("timeEnd", func(c native.Call) string {
		defer delete(starts, labelOf(c))
		return elapsed(c)
	})
	return console
}

func labelOf(c native.Call) string {
	if message.IsUndefined(c.Argument(0)) {
		return "default"
	}
	return c.Argument(0).String()
}
