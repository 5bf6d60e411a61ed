package scenario

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/snapbench/snapbench/harness/suggest"
	"github.com/snapbench/snapbench/harness/units"
)

// matrix is the latency between regions, as its file states it.
type matrix struct {
	regions []string
	index   map[string]int    // by folded name
	times   [][]time.Duration // by origin, then destination
	unit    string            // of the numbers that have none
}

const (
	noRoute        time.Duration = -1
	longestLatency               = time.Hour
)

func readMatrix(text, unit string) (*matrix, error) {
	m := &matrix{index: map[string]int{}, unit: unit}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return m, m.readJSON(text)
	}
	return m, m.readCSV(text)
}

// foldRegion drops letter case, and the differences between names that look the same.
func foldRegion(name string) string {
	return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name)))
}

func (m *matrix) add(region string) error {
	if region == "" || strings.ContainsFunc(region, unicode.IsControl) {
		return fmt.Errorf("%q is not the name of a region", shorten(region))
	}
	if _, twice := m.index[foldRegion(region)]; twice {
		return fmt.Errorf("region %q is named twice; keep one", shorten(region))
	}
	m.index[foldRegion(region)] = len(m.regions)
	m.regions, m.times = append(m.regions, region), append(m.times, nil)
	return nil
}

func (m *matrix) lookUp(region string) (int, bool) {
	i, ok := m.index[foldRegion(region)]
	return i, ok
}

func (m *matrix) find(region string) (int, error) {
	i, ok := m.lookUp(region)
	if !ok {
		return 0, fmt.Errorf("unknown region %q; %s", shorten(region), suggest.Hint(region, m.regions))
	}
	return i, nil
}

// startRow gives a region a row in which it reaches only itself, in no time.
func (m *matrix) startRow(from int) {
	m.times[from] = slices.Repeat([]time.Duration{noRoute}, len(m.regions))
	m.times[from][from] = 0
}

func meansNoFigure(entry string) bool {
	return slices.Contains([]string{"", "-", "–", "—", "null", "na", "n/a", "#n/a", "nan"}, strings.ToLower(entry))
}

// set reads one entry, which may say that there is no figure.
func (m *matrix) set(from, to int, entry string) error {
	if meansNoFigure(entry) {
		return nil
	}
	if last := entry[len(entry)-1]; last >= '0' && last <= '9' {
		entry += m.unit
	}
	latency, err := units.ParseDuration(entry)
	if err == nil && latency > longestLatency {
		err = errors.New(entry + " is more than an hour; is the unit right?")
	}
	if err != nil {
		return fmt.Errorf("from %s to %s: %w", m.regions[from], m.regions[to], err)
	}
	m.times[from][to] = latency
	return nil
}

// csv writes the regions for which keep holds, in a form that is the same
// whatever the format and layout of their file.
func (m *matrix) csv(keep func(region int) bool) string {
	rows := [][]string{{""}}
	for from, name := range m.regions {
		if !keep(from) {
			continue
		}
		row := []string{name}
		for to, latency := range m.times[from] {
			if keep(to) && latency == noRoute {
				row = append(row, "-")
			} else if keep(to) {
				row = append(row, units.FormatDuration(latency))
			}
		}
		rows[0] = append(rows[0], name)
		rows = append(rows, row)
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // a Builder cannot fail
	return text.String()
}
