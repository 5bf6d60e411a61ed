package store

import (
	"fmt"
	"slices"

	"github.com/snapbench/snapbench/results"
)

// maxNotes keeps a large sweep's notes readable.
const maxNotes = 20

// notebook gathers the notes of a plan's points, so that each is said once.
type notebook struct {
	order  []string
	points map[string][]results.Params
}

func (n *notebook) add(at results.Params, notes ...string) {
	for _, note := range notes {
		points := n.points[note]
		if points == nil {
			n.order = append(n.order, note)
		} else if slices.Equal(points[len(points)-1], at) {
			continue
		}
		n.points[note] = append(points, at)
	}
}

// sentences says where a note holds, unless it does at all the points.
func (n *notebook) sentences(all int) []string {
	var out []string
	for i, note := range n.order {
		switch points := n.points[note]; {
		case i == maxNotes && all > 1:
			return append(out, fmt.Sprintf("%d more notes are left out; compare at one point shows all of its own.", len(n.order)-i))
		case len(points) == all:
			out = append(out, note)
		case len(points) == 1:
			out = append(out, fmt.Sprintf("%s (At %s.)", note, points[0]))
		default:
			out = append(out, fmt.Sprintf("%s (At %d of %d points, the first being %s.)", note, len(points), all, points[0]))
		}
	}
	return out
}
