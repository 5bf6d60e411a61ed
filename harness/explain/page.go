package explain

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/snapbench/snapbench/harness/text"
)

// page collects text, with tables whose cells are divided by tabs.
type page struct{ bytes.Buffer }

func (p *page) line(format string, args ...any) {
	fmt.Fprintln(p, text.Printable(fmt.Sprintf(format, args...)))
}

func (p *page) heading(format string, args ...any) {
	p.line("")
	p.line(format, args...)
}

func (p *page) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Printable(row[i])
		}
		fmt.Fprintln(w, "  "+strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder never fails
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(p, strings.TrimRight(line, " \n"))
	}
}
