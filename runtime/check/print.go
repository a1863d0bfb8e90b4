package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Print writes the report for people.
func (r *Report) Print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, support := range []Support{Native, Hosted, Missing} {
		for _, name := range slices.Sorted(maps.Keys(r.Types)) {
			if r.Types[name] == support {
				fmt.Fprintln(table, strings.TrimSuffix(fmt.Sprintf("%s\t%s\t%s", support, printable(name), printable(r.Packages[name])), "\t"))
			}
		}
	}
	_ = table.Flush()
	for i, p := range r.Problems {
		if i == 0 || p.Tab != r.Problems[i-1].Tab {
			fmt.Fprintf(out, "\n%s\n", printable(cmp.Or(p.Tab, "On no tab")))
		}
		where := ""
		if p.Node != "" {
			where = fmt.Sprintf("%s (%s): ", cmp.Or(p.Name, p.Type), p.Node)
		}
		fmt.Fprintf(out, "  %-7s  %s\n", p.Severity, printable(where+p.Message))
	}
	verdict := "The flow can run"
	if r.Count(Error) > 0 {
		verdict = "The flow cannot run whole"
	}
	fmt.Fprintf(out, "\n%s: %s, %s.\n", verdict, r.counted(Error), r.counted(Warning))
}

func (r *Report) counted(severity Severity) string {
	if count := r.Count(severity); count != 1 {
		return fmt.Sprintf("%d %ss", count, severity)
	}
	return "1 " + string(severity)
}

// printable keeps a stranger's text from driving the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
