package plot

import (
	"fmt"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/results/internal/lists"
	"github.com/snapbench/snapbench/results/internal/prose"
)

// mostFacets is how many panels a figure can hold and still be read.
const mostFacets = 24

// sweep draws a report of several points. The first key that varies runs along
// the axis, and each combination of the other keys is a facet with its own panel.
type sweep struct {
	*results.Report
	key        key
	facets     []results.Params
	omitted    int // facets beyond mostFacets
	perRow     int
	algorithms []string
	cells      map[place]*results.Cell
}

type place struct{ facet, value, algorithm string }

func newSweep(r *results.Report) *sweep {
	s := &sweep{Report: r, cells: map[place]*results.Cell{}}
	varied := slices.DeleteFunc(r.Keys(), func(name string) bool { return len(s.valuesOf(name)) < 2 })
	if len(varied) == 0 { // The cells differ only in the order of their keys.
		varied = r.Keys()
	}
	s.key = newKey(varied[0], s.valuesOf(varied[0]))
	cells := lists.Pointers(r.Cells)
	s.algorithms = lists.Distinct(cells, func(c *results.Cell) string { return c.Algorithm })
	facetOf := func(c *results.Cell) results.Params {
		return lists.Map(varied[1:], func(name string) results.Param { return results.Param{Key: name, Value: c.Params.Get(name)} })
	}
	for _, alike := range lists.Group(cells, func(c *results.Cell) string { return facetOf(c).String() }) {
		facet := facetOf(alike[0])
		s.facets = append(s.facets, facet)
		for _, c := range alike {
			s.cells[place{facet.String(), c.Params.Get(s.key.name), c.Algorithm}] = c
		}
	}
	s.omitted = max(0, len(s.facets)-mostFacets)
	s.facets = s.facets[:len(s.facets)-s.omitted]
	// The last key varies fastest, so a row of its values makes each column one of them.
	switch last := len(s.valuesOf(varied[len(varied)-1])); {
	case len(varied) == 1:
		s.perRow = 1
	case last == 2 || last == 4:
		s.perRow = 2
	default:
		s.perRow = min(3, len(s.facets))
	}
	return s
}

func (s *sweep) valuesOf(name string) []string {
	return lists.Distinct(lists.Pointers(s.Cells), func(c *results.Cell) string { return c.Params.Get(name) })
}

func headlines() []results.Metric {
	return slices.DeleteFunc(results.Metrics(), func(m results.Metric) bool { return !m.Headline })
}

func (s *sweep) figures() (figures []Figure) {
	for _, m := range headlines() {
		figures = append(figures, s.against(m)...)
	}
	return slices.Concat(s.winners(), figures, s.tradeOff())
}

func (s *sweep) heading(name, title, caption string) Figure {
	if s.omitted > 0 {
		caption += fmt.Sprintf(" Only the first %d of %d combinations of the other keys are drawn; the table has all.", mostFacets, mostFacets+s.omitted)
	}
	return heading(s.Report, name, title, caption)
}

// panelWidth is about how wide a facet's data area is.
func (s *sweep) panelWidth() vg.Length { return (figureWidth-80)/vg.Length(s.perRow) - 2*panelGap }

// series makes each facet's series from a point for each cell.
func (s *sweep) series(style Style, baseline bool, point func(value, algorithm int, c *results.Cell) Point) [][]Series {
	facets := make([][]Series, len(s.facets))
	for f, facet := range s.facets {
		for a, algorithm := range s.algorithms {
			line := Series{Algorithm: algorithm, Label: algorithm, Style: style}
			for v, value := range s.key.values {
				if c := s.cells[place{facet.String(), value, algorithm}]; c != nil && (baseline || !c.Baseline()) {
					line.Points = append(line.Points, point(v, a, c))
				}
			}
			if len(line.Points) > 0 {
				facets[f] = append(facets[f], line)
			}
		}
	}
	return facets
}

func (s *sweep) against(m results.Metric) []Figure {
	style, marks := Line, "Bands"
	if !s.key.numeric { // A line would suggest values between the names.
		style, marks = Dots, "Whiskers"
	}
	baseline := slices.ContainsFunc(s.Cells, func(c results.Cell) bool {
		return c.Baseline() && (c.Metrics[m.Name].Mean > 0 || c.Missing(m) == string(results.Diverging))
	})
	facets := s.series(style, baseline, func(value, algorithm int, c *results.Cell) Point {
		x := s.key.positions[value]
		if style == Dots {
			x += 0.6 * dodge(algorithm, len(s.algorithms)) / float64(len(s.key.values))
		}
		return pointOf(x, c, m)
	})
	f := s.heading("sweep-"+fileName(m), prose.Capital(m.Label)+" against "+s.key.name, m.Meaning+intervalNote(s.Report, marks))
	return s.faceted(f, s.key.scale(s.panelWidth()), Axis{Label: m.Label, Unit: m.Unit}, facets)
}

func (s *sweep) tradeOff() []Figure {
	stored, latency := metric("stored_bytes"), metric("snapshot_latency_p50_s")
	facets := s.series(Dots, false, func(_, _ int, c *results.Cell) Point {
		p := pointOf(c.Metrics[stored.Name].Mean, c, latency)
		if p.missing() {
			p.X = p.Y // It has no place on either axis.
		}
		return p
	})
	xs, ys := extent(slices.Concat(facets...))
	x := newScale(Axis{Label: "stored per snapshot", Unit: stored.Unit, Scale: scatterScale(xs)}, xs, 2+4/s.perRow/s.perRow)
	caption := "A marker for each value of " + s.key.name + " that has both figures. Nearer the lower left is better."
	f := s.heading("sweep-trade-off", "Snapshot latency against stored bytes", caption+intervalNote(s.Report, "Whiskers"))
	return s.faceted(f, x, Axis{Label: latency.Label, Unit: latency.Unit, Scale: scatterScale(ys)}, facets)
}

// scatterScale turns logarithmic sooner than Auto, as markers that bunch in a
// corner have no line to tell them apart.
func scatterScale(values []results.Estimate) Scale {
	for _, v := range values {
		if v.Mean > 0 && (v.Mean >= 5*values[0].Mean || values[0].Mean >= 5*v.Mean) {
			return Log
		}
	}
	return Auto
}

// faceted draws each facet in a panel, all on the same scales.
func (s *sweep) faceted(f Figure, x scale, axis Axis, facets [][]Series) []Figure {
	all := slices.Concat(facets...)
	_, ys := extent(all)
	if len(ys) == 0 {
		return nil
	}
	y := newScale(axis, ys, 5)
	crosses := slices.Max(lists.Map(facets, crossRows))
	f.legend, f.panelHeight = legendOf(all), chartHeight-30*vg.Length(s.perRow-1)
	if slices.ContainsFunc(all, func(l Series) bool { return slices.ContainsFunc(l.Points, func(p Point) bool { return p.Hollow }) }) {
		f.legend = append(f.legend, look{colour: muted, marker: circle}.entry("not ranked", false, true, true))
	}
	if crosses > 0 {
		f.legend = append(f.legend, look{colour: muted, marker: cross}.entry("no figure: the table says why", false, true, false))
	}
	f.panels = inRows(len(facets), s.perRow, func(i, column int) *gonum.Plot {
		return seriesPanel(s.facetTitle(s.facets[i]), x, y.inColumn(column), facets[i], crosses)
	})
	return []Figure{f}
}

func (s *sweep) facetTitle(facet results.Params) string {
	lines := make([]string, len(facet))
	room := int(s.panelWidth()+2*panelGap) * 2 / 9
	for i, p := range facet {
		if lines[i] = p.Key + " = " + p.Value; len(lines[i]) > room { // The value matters more than the key's path.
			lines[i] = p.Key[strings.LastIndexByte(p.Key, '.')+1:] + " = " + p.Value
		}
		lines[i] = prose.Shorten(lines[i], room)
	}
	return strings.Join(lines, "\n")
}
