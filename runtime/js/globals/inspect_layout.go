package globals

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"duckflow/runtime/message"
)

// layOut puts an object's entries on one line if they fit, and otherwise one
// on each line or, for a long array of short ones, in columns.
func (in *inspector) layOut(s shape, entries []string, level int) string {
	opening, closing := s.prefix+s.brackets[:1], s.brackets[1:]
	lines := entries
	if s.list != nil && len(entries) > 6 && in.compact > 0 {
		lines = in.columns(s, entries)
	}
	if len(lines) == len(entries) && in.deepest-level < in.compact {
		line := strings.Join(entries, ", ")
		const margin = 12
		if width := utf8.RuneCountInString(line) + in.indent + len(opening) + margin; width <= in.lineWidth && !strings.Contains(opening+line, "\n") {
			return opening + " " + line + " " + closing
		}
	}
	newline := "\n" + strings.Repeat(" ", in.indent)
	return opening + newline + "  " + strings.Join(lines, ","+newline+"  ") + newline + closing
}

// columns arranges entries in a block that looks about square.
func (in *inspector) columns(s shape, entries []string) (lines []string) {
	cells, rest := entries, []string(nil)
	if len(entries) > in.maxItems {
		cells, rest = entries[:len(entries)-1], entries[len(entries)-1:]
	}
	const gap = 2
	total, widest := 0, 0
	for _, cell := range cells {
		width := utf8.RuneCountInString(cell) + gap
		total, widest = total+width, max(widest, width)
	}
	if 3*widest+in.indent >= in.lineWidth || total <= 5*widest && widest > 6+gap {
		return entries
	}
	const characterAspect = 2.5
	slack := math.Sqrt(float64(widest) - float64(total)/float64(len(entries)))
	cellWidth := max(float64(widest)-3-slack, 1)
	square := int(math.Round(math.Sqrt(characterAspect*cellWidth*float64(len(cells))) / cellWidth))
	count := min(square, (in.lineWidth-in.indent)/widest, 4*in.compact, 15)
	if count <= 1 {
		return entries
	}
	widths, numeric := make([]int, count), true
	for i, cell := range cells {
		widths[i%count] = max(widths[i%count], utf8.RuneCountInString(cell))
		numeric = numeric && (goja.IsNumber(message.At(s.list, i)) || goja.IsBigInt(message.At(s.list, i)))
	}
	for row := range slices.Chunk(cells, count) {
		var line strings.Builder
		for i, cell := range row {
			if numeric {
				fmt.Fprintf(&line, "%*s, ", widths[i], cell)
			} else {
				fmt.Fprintf(&line, "%-*s", widths[i]+gap, cell+",")
			}
		}
		lines = append(lines, strings.TrimSuffix(strings.TrimRight(line.String(), " "), ","))
	}
	return append(lines, rest...)
}

func inspectBytes(class string, b []byte) string {
	const shown = 50
	text := fmt.Sprintf("<%s % x", class, b[:min(len(b), shown)])
	if len(b) > shown {
		text += " ... " + counted(len(b)-shown, "more byte")
	}
	return text + ">"
}

func counted(n int, what string) string {
	if n > 1 {
		what += "s"
	}
	return fmt.Sprint(n, " ", what)
}
