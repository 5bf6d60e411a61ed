package derive

import (
	"strconv"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/snapbench/snapbench/harness/units"
)

func each[T any](items []T, figure func(T) float64) []float64 {
	figures := make([]float64, len(items))
	for i, item := range items {
		figures[i] = figure(item)
	}
	return figures
}

// significant rounds to four digits, which is more than any counter deserves.
func significant(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 3, 64), 64) // it reads all that it writes
	return rounded
}

// median is 0 for no figures.
func median(figures []float64) float64 {
	if m, err := stats.Median(figures); err == nil {
		return m
	}
	return 0
}

// toBytes saturates beyond any size that a scenario takes.
func toBytes(size float64) units.Bytes { return units.Bytes(min(size+0.5, 1<<60)) }

// fromSeconds saturates far beyond any time that a scenario takes.
func fromSeconds(s float64) time.Duration {
	return time.Duration(min(s, (40*year).Seconds())*float64(time.Second) + 0.5)
}
