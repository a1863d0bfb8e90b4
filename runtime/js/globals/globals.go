// Package globals adds to a realm what Node.js has and goja lacks, such as
// Buffer, util and Intl, and guards the built-ins that could kill the process.
package globals

import (
	"strings"
	"time"

	"github.com/dop251/goja"

	"duckflow/runtime/js/internal/native"
	"duckflow/runtime/message"
)

// Library is the globals of one realm.
type Library struct {
	*native.Kit
	now func() time.Time
}

// Install adds the globals. The costly ones are built when first read.
func Install(kit *native.Kit, now func() time.Time) *Library {
	l := &Library{Kit: kit, now: now}
	l.installBuffer()
	return l
}

// PromisifySymbol is util.promisify.custom.
func (l *Library) PromisifySymbol() *goja.Symbol { return l.symbolFor("nodejs.util.promisify.custom") }

func (l *Library) symbolFor(key string) *goja.Symbol {
	return l.Must(l.Invoke(l.Builtin("Symbol"), "for", message.String(key))).(*goja.Symbol)
}

// Format is util.format.
func (l *Library) Format(args []goja.Value) string {
	var parts []string
	for _, arg := range args {
		parts = append(parts, arg.String())
	}
	return strings.Join(parts, " ")
}
