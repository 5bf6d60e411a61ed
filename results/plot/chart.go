package plot

import (
	"math"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/snapbench/snapbench/results"
)

// Chart is any data on two numeric axes.
type Chart struct {
	Name, Title, Caption string // as in [Figure]
	X, Y                 Axis
	Series               []Series
}

// Axis describes one axis. Its ticks carry the unit.
type Axis struct {
	Label string
	Unit  results.Unit
	Scale Scale
}

// Scale is how an axis spreads its values.
type Scale uint8

// The scales. A logarithmic one shows zero apart, and becomes a linear one
// if a value is negative.
const (
	Auto  Scale = iota // logarithmic if the values span two decades, or else linear from zero
	Log                // logarithmic
	Tight              // linear, over the values alone
)

// Series is points that belong together.
type Series struct {
	// Algorithm picks the colour and the marker. Any name will do.
	Algorithm string
	// Label is its entry in the legend. Without one it has none.
	Label  string
	Style  Style
	Points []Point
}

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Line  Style = iota // markers joined by a line, in a band of their intervals
	Curve              // a line alone
	Dots               // markers with error bars
	Guide              // a thin grey line to read the rest against
)

// Point is one value. If Y is not finite, the line breaks and a cross above the
// plot shows that a figure is missing at X.
type Point struct {
	X, Y float64
	// Low and High are Y's interval, if they differ.
	Low, High float64
	// Hollow marks a value that needs care.
	Hollow bool
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func exactly(v float64) results.Estimate { return results.Estimate{Mean: v, Low: v, High: v} }

func (p Point) missing() bool { return !finite(p.Y) }

func (p Point) crossed() bool { return p.missing() && finite(p.X) }

func (p Point) estimate() results.Estimate {
	if p.Low < p.High && finite(p.High-p.Low) {
		return results.Estimate{Mean: p.Y, Low: min(p.Low, p.Y), High: max(p.High, p.Y)}
	}
	return exactly(p.Y)
}

// extent returns what the two axes must hold.
func extent(series []Series) (xs, ys []results.Estimate) {
	for _, s := range series {
		for _, p := range s.Points {
			if finite(p.X) {
				xs = append(xs, exactly(p.X))
			}
			if !p.missing() {
				ys = append(ys, p.estimate())
			}
		}
	}
	return xs, ys
}

const chartHeight vg.Length = 240

// Figure returns the chart as a figure.
func (c Chart) Figure() Figure {
	xs, ys := extent(c.Series)
	x, y := newScale(c.X, xs, 7), newScale(c.Y, ys, 6)
	return Figure{
		Name: c.Name, Title: c.Title, Caption: c.Caption, legend: legendOf(c.Series), panelHeight: chartHeight,
		panels: func() [][]*gonum.Plot { return [][]*gonum.Plot{{seriesPanel("", x, y, c.Series, crossRows(c.Series))}} },
	}
}
