package results

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/snapbench/snapbench/harness/text"
)

// writeJSON also escapes the control characters that encoding/json lets through.
func writeJSON(w io.Writer, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	for _, r := range string(data) {
		if r > '~' && r <= 0xffff && text.Printable(string(r)) != string(r) {
			fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r)
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}

// writeJSON gives a cell without metrics an empty object, which readers can index, and not null.
func (r *Report) writeJSON(w io.Writer) error {
	filled := *r
	filled.Cells = slices.Clone(r.Cells)
	for i, c := range filled.Cells {
		if c.Metrics == nil {
			filled.Cells[i].Metrics = map[string]Estimate{}
		}
	}
	return writeJSON(w, &filled)
}

// appendNumber adds a member to an open object. Unlike encoding/json it never
// writes an exponent. The name must need no escapes.
func appendNumber(object []byte, name string, x float64) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return strconv.AppendFloat(append(object, `"`+name+`":`...), x, 'f', -1, 64)
}
