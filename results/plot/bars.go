package plot

import (
	"cmp"
	"slices"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/results/internal/lists"
)

const (
	barRow  vg.Length = 24
	barHalf vg.Length = 6.5
	// stackedTint is the shade of what is stacked on a bar.
	stackedTint = 0.4
)

// bars is a panel with a bar for each cell.
type bars struct {
	title   string
	metric  results.Metric
	stacked *results.Metric // drawn after metric, in a lighter shade
}

func metric(name string) results.Metric {
	m, ok := results.MetricNamed(name)
	if !ok {
		panic("plot: no metric is named " + name)
	}
	return m
}

// ends returns where each cell's bar ends.
func (b bars) ends(cells []*results.Cell) (ends []results.Estimate) {
	for _, c := range cells {
		if e, ok := figureOf(c, b.metric); ok {
			ends = append(ends, e)
			if b.stacked != nil {
				ends = append(ends, b.total(c))
			}
		}
	}
	return ends
}

// total estimates the end of a stack from each seed's sum, as intervals do not add.
func (b bars) total(c *results.Cell) results.Estimate {
	var sums []float64
	for _, seed := range c.Seeds {
		if x, ok := seed.Values.Get(b.metric.Name); ok {
			y, _ := seed.Values.Get(b.stacked.Name)
			sums = append(sums, x+y)
		}
	}
	if len(sums) == 0 { // A report read from JSON has no seeds.
		return exactly(c.Metrics[b.metric.Name].Mean + c.Metrics[b.stacked.Name].Mean)
	}
	return results.NewEstimate(sums)
}

// figureOf withholds a faulty cell's figures, as the table does.
func figureOf(c *results.Cell, m results.Metric) (results.Estimate, bool) {
	e, ok := c.Metrics[m.Name]
	return e, ok && !c.Status.Fault()
}

// barFigure sets panels side by side, in rows of perRow, on one scale. Cells
// without a value keep their rows, which say why.
func barFigure(f Figure, cells []*results.Cell, axis string, perRow int, panels ...bars) []Figure {
	if len(cells) == 0 {
		return nil
	}
	var values []results.Estimate
	for _, b := range panels {
		values = append(values, b.ends(cells)...)
	}
	x := newScale(Axis{Label: axis, Unit: panels[0].metric.Unit}, values, 2+4/perRow/perRow)
	y := rowScale(lists.Map(cells, func(c *results.Cell) string { return c.Algorithm }))
	room := 0.06 * float64(perRow) // for the labels, as a share of the axis
	if slices.ContainsFunc(cells, func(c *results.Cell) bool { return c.Flagged(panels[0].metric) }) {
		room = 0.22
	}
	f.panelHeight = vg.Length(len(cells))*barRow + 52
	f.panels = inRows(len(panels), perRow, func(i, column int) *gonum.Plot {
		p := newPanel(panels[i].title, x.padded(0, room), y.inColumn(column))
		p.Add(painter(func(a area) {
			for row, c := range cells {
				panels[i].draw(a, x, a.y(float64(-row)), c)
			}
		}))
		return p
	})
	return []Figure{f}
}

func (b bars) draw(a area, x scale, y vg.Length, c *results.Cell) {
	at := func(v float64) vg.Point { return vg.Point{X: a.x(x.at(v)), Y: y} }
	e, ok := figureOf(c, b.metric)
	if !ok {
		a.FillText(lettering(8, statusColour(c)), at(0).Add(vg.Point{X: 4}), cmp.Or(c.Missing(b.metric), "no figure"))
		return
	}
	colour, half := lookOf(c.Algorithm).colour, vg.Point{Y: barHalf}
	whisker := draw.LineStyle{Color: ink, Width: 0.7}
	label, end := b.metric.Unit.Format(e.Mean), e
	if b.stacked != nil && c.Metrics[b.stacked.Name].Mean > 0 {
		end = b.total(c)
		fill(a.Canvas, tint(colour, stackedTint), at(e.Mean).Sub(half), at(end.Mean).Add(half))
		errorBar(a.Canvas, whisker, at(end.Low), at(end.High), half.Scale(0.4))
		label += " + " + b.stacked.Unit.Format(c.Metrics[b.stacked.Name].Mean) + " of " + b.stacked.Label
	}
	low, high := at(0).Sub(half), at(e.Mean).Add(half)
	if note := caution(c, b.metric); note != "" {
		label += " (" + note + ")"
		a.StrokeLines(draw.LineStyle{Color: colour, Width: 1}, []vg.Point{low, {X: high.X, Y: low.Y}, high, {X: low.X, Y: high.Y}, low})
	} else {
		fill(a.Canvas, colour, low, high)
	}
	errorBar(a.Canvas, whisker, at(e.Low), at(e.High), half.Scale(0.4))
	barLabel(a, label, at(max(end.High, 0)), at(end.Low))
}

// barLabel writes after a bar if there is room, and otherwise on a slip inside it.
func barLabel(a area, label string, after, before vg.Point) {
	style := lettering(8, ink)
	width := style.Width(label)
	at := after.Add(vg.Point{X: 4})
	if at.X+width > a.Max.X+panelGap-2 {
		at.X = max(before.X-width-6, a.Min.X+3)
		fill(a.Canvas, white, at.Sub(vg.Point{X: 2, Y: 4.8}), at.Add(vg.Point{X: width + 2, Y: 4.8}))
	}
	a.FillText(style, at, label)
}

// caution says why a figure that is shown cannot win, or nothing if it can.
func caution(c *results.Cell, m results.Metric) string {
	var notes []string
	if c.Status != results.OK {
		notes = append(notes, string(c.Status))
	}
	if c.Flagged(m) {
		notes = append(notes, "understated")
	}
	if len(notes) == 0 && !c.Baseline() && !c.Ranked(m) {
		return "no guarantee"
	}
	return strings.Join(notes, ", ")
}
