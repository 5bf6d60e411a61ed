// Package plot draws results with gonum/plot, as PNG, SVG or PDF.
//
// [Figures] makes the figures of a comparison or a sweep, and a [Chart] draws any
// other data in the same style. An algorithm has the same colour and marker in all.
package plot

import (
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/results/internal/prose"
)

// Figure is a picture that can be rendered in any format.
type Figure struct {
	// Name suits a file. In [Figures] it never holds a user's text.
	Name string
	// Title and Caption are drawn above the plot.
	Title, Caption string

	legend      []legendEntry
	panelHeight vg.Length
	// panels builds them anew for each rendering, since drawing changes a plot. It
	// returns rows of equal length, with nil for a gap.
	panels func() [][]*gonum.Plot
}

// Figures returns the figures of a report: a sweep's if it has several points, and
// otherwise a comparison's. It leaves out those with nothing to show.
func Figures(r *results.Report) []Figure {
	if slices.ContainsFunc(r.Cells, func(c results.Cell) bool { return c.Params.String() != r.Cells[0].Params.String() }) {
		return newSweep(r).figures()
	}
	return comparison{r}.figures()
}

// A figure is as wide as the text of a page, so that it needs no scaling in a paper.
const (
	figureWidth  vg.Length = 520
	margin       vg.Length = 12
	panelGap     vg.Length = 12
	titleHeight  vg.Length = 19
	captionLine  vg.Length = 11
	legendLine   vg.Length = 14
	captionChars           = 125
	titleChars             = 84
	nameChars              = 28
)

// layout is a figure with its parts measured.
type layout struct {
	Figure
	caption    []string
	legendRows [][]legendEntry
	grid       [][]*gonum.Plot
}

func (f Figure) layOut() layout {
	return layout{f, prose.Wrap(f.Caption, captionChars), wrapLegend(f.legend, figureWidth-2*margin), f.panels()}
}

func (l layout) headHeight() vg.Length {
	return margin + titleHeight + vg.Length(len(l.caption))*captionLine + vg.Length(len(l.legendRows))*legendLine + 8
}

func (l layout) height() vg.Length {
	return l.headHeight() + vg.Length(len(l.grid))*l.panelHeight + margin
}

func (l layout) draw(c draw.Canvas) {
	fill(c, white, c.Min, c.Max)
	at := vg.Point{X: margin, Y: c.Max.Y - margin - titleHeight/3}
	c.FillText(lettering(12, ink), at, prose.Shorten(l.Title, titleChars))
	at.Y -= titleHeight - 3
	for _, line := range l.caption {
		c.FillText(lettering(8, muted), at, line)
		at.Y -= captionLine
	}
	at.Y -= 4
	for _, row := range l.legendRows {
		drawLegend(c, at, row)
		at.Y -= legendLine
	}
	tiles := draw.Tiles{
		Rows: len(l.grid), Cols: len(l.grid[0]), PadX: panelGap, PadY: panelGap,
		PadTop: l.headHeight(), PadBottom: margin, PadLeft: margin, PadRight: margin,
	}
	canvases := gonum.Align(l.grid, tiles, c)
	for i, row := range l.grid {
		for j, p := range row {
			if p != nil {
				p.Draw(canvases[i][j])
			}
		}
	}
}

// newPanel returns an empty plot in the house style.
func newPanel(title string, x, y scale) *gonum.Plot {
	p := gonum.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.Padding = title, 4
	p.Title.TextStyle.Font, p.Title.TextStyle.Color = typeface(9), ink
	x.apply(&p.X)
	y.apply(&p.Y)
	p.Add(painter(func(a area) {
		rule := draw.LineStyle{Color: faint, Width: 0.5}
		for _, t := range x.gridLines() {
			a.StrokeLine2(rule, a.x(t.Value), a.Min.Y, a.x(t.Value), a.Max.Y)
		}
		for _, t := range y.gridLines() {
			a.StrokeLine2(rule, a.Min.X, a.y(t.Value), a.Max.X, a.y(t.Value))
		}
	}))
	return p
}

// area is the data area of a panel. x and y map a scale's positions onto it.
type area struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

// painter is a function as a gonum plotter.
type painter func(area)

func (paint painter) Plot(c draw.Canvas, p *gonum.Plot) {
	x, y := p.Transforms(&c)
	paint(area{c, x, y})
}

// inRows returns a [Figure].panels that makes n panels, in rows of the given length.
func inRows(n, length int, panel func(i, column int) *gonum.Plot) func() [][]*gonum.Plot {
	return func() [][]*gonum.Plot {
		panels := make([]*gonum.Plot, (n+length-1)/length*length)
		for i := range n {
			panels[i] = panel(i, i%length)
		}
		return slices.Collect(slices.Chunk(panels, length))
	}
}
