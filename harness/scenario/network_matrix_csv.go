package scenario

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// csvRow is a row that is not blank.
type csvRow struct {
	line  int
	cells []string
	first int // the first cell that is not blank
}

func (r csvRow) label() string { return r.cells[r.first] }

func (r csvRow) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", r.line, fmt.Errorf(format, args...))
}

// readCSV reads a row for each origin and a column for each destination. The
// separator is the one with which there is a header.
func (m *matrix) readCSV(text string) error {
	for _, separator := range ",;\t|" {
		rows := csvRows(text, separator)
		if header, labelColumn, ok := findHeader(rows); ok {
			return m.readTable(rows[header], rows[header+1:], labelColumn, separator)
		}
	}
	return errors.New("found no matrix; CSV needs a header that names the regions and then a row that starts with each name, and " + jsonShape)
}

func csvRows(text string, separator rune) []csvRow {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	var rows []csvRow
	for {
		cells, err := reader.Read()
		if err != nil { // with these settings, only the end of the text
			return rows
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if first := slices.IndexFunc(cells, isFilled); first >= 0 {
			line, _ := reader.FieldPos(0)
			rows = append(rows, csvRow{line, cells, first})
		}
	}
}

func isFilled(cell string) bool { return cell != "" }

var csvFigure = regexp.MustCompile(`^[-+]?[\d.,]*\d\s*\pL{0,2}$`)

// findHeader passes over titles to the first row that names, as a column, what a
// later row starts with.
func findHeader(rows []csvRow) (header, labelColumn int, ok bool) {
	lastLabelled := map[string]int{}
	for i, row := range rows {
		lastLabelled[foldRegion(row.label())] = i
	}
	for i, row := range rows {
		for column, cell := range row.cells {
			later := lastLabelled[foldRegion(cell)]
			if labels := rows[later].first; later > i && column > labels && !csvFigure.MatchString(row.cells[labels]) {
				return i, labels, true
			}
		}
	}
	return 0, 0, false
}

func (m *matrix) readTable(header csvRow, rows []csvRow, labelColumn int, separator rune) error {
	rows = slices.DeleteFunc(rows, func(r csvRow) bool { return slices.Equal(r.cells, header.cells) })
	names := withoutBlankEnd(header.cells[labelColumn:])
	// Some programs write no cell above the rows' names, and start with the first region.
	if !slices.ContainsFunc(rows, func(r csvRow) bool { return foldRegion(r.label()) == foldRegion(names[0]) }) {
		names = names[1:]
	}
	for len(names) > 1 && holdsRemarks(rows, names[len(names)-1], labelColumn+len(names)) {
		for i, row := range rows {
			rows[i].cells = row.cells[:min(len(row.cells), max(labelColumn+len(names), row.first+1))]
		}
		names = names[:len(names)-1]
	}
	for _, name := range names {
		if err := m.add(name); err != nil {
			return header.errorf("%w", err)
		}
	}
	rows = slices.DeleteFunc(rows, m.isRemark)
	if err := cmp.Or(refuseThousandsPoints(rows, separator), usePoints(rows, separator)); err != nil {
		return err
	}
	for _, row := range rows {
		if err := m.readRow(row, labelColumn); err != nil {
			return row.errorf("%w", err)
		}
	}
	if i := slices.IndexFunc(m.times, func(row []time.Duration) bool { return row == nil }); i >= 0 {
		return header.errorf("the matrix is ragged: %s has a column but no row", m.regions[i])
	}
	return nil
}

// holdsRemarks says that a column has no row of its name, and words but no figure.
func holdsRemarks(rows []csvRow, name string, column int) (words bool) {
	for _, row := range rows {
		if foldRegion(row.label()) == foldRegion(name) || slices.ContainsFunc(row.cells[min(column, len(row.cells)):], csvFigure.MatchString) {
			return false
		}
		words = words || column < len(row.cells) && !meansNoFigure(row.cells[column])
	}
	return words
}

func withoutBlankEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// isRemark says that a row has neither a region nor a figure, as a footnote does.
func (m *matrix) isRemark(r csvRow) bool {
	_, isRegion := m.lookUp(r.label())
	return !isRegion && (strings.HasPrefix(r.label(), "#") || !slices.ContainsFunc(r.cells[r.first+1:], csvFigure.MatchString))
}

func (m *matrix) readRow(row csvRow, labelColumn int) error {
	from, err := m.find(row.label())
	if err != nil {
		return fmt.Errorf("this row has no column: %w", err)
	}
	if m.times[from] != nil {
		return fmt.Errorf("%s has a second row; keep one", m.regions[from])
	}
	if row.first != labelColumn {
		return fmt.Errorf("the matrix is ragged: %s is in column %d, and other names in column %d", m.regions[from], row.first+1, labelColumn+1)
	}
	entries := row.cells[labelColumn+1:]
	if n := max(len(withoutBlankEnd(entries)), min(len(entries), len(m.regions))); n != len(m.regions) {
		return fmt.Errorf("the matrix is ragged: %s has %d entries for %d regions", m.regions[from], n, len(m.regions))
	}
	m.startRow(from)
	for to := range m.regions {
		if err := m.set(from, to, entries[to]); err != nil {
			return err
		}
	}
	return nil
}

var maybeThousands = regexp.MustCompile(`^[1-9]\d{0,2}[,.]\d{3}\D*$`)

// usePoints rewrites decimal commas. A comma before three digits could also mark
// thousands, so it takes semicolons or some other entry to settle that.
func usePoints(rows []csvRow, separator rune) error {
	var unsure error
	sure, points := separator == ';', false
	for _, row := range rows {
		for i := row.first + 1; i < len(row.cells); i++ {
			cell := row.cells[i]
			points = points || strings.Contains(cell, ".")
			if !strings.Contains(cell, ",") {
				continue
			}
			if unsure == nil {
				unsure = row.errorf("the comma in %q could mark decimals or thousands; write every entry with a decimal point and no other mark", shorten(cell))
			}
			sure = sure || !maybeThousands.MatchString(cell)
			row.cells[i] = strings.Replace(cell, ",", ".", 1)
		}
	}
	if sure && !points {
		return nil
	}
	return unsure
}

// refuseThousandsPoints catches 1.200 among whole numbers in a file with
// semicolons, which come from countries where the point marks thousands.
func refuseThousandsPoints(rows []csvRow, separator rune) error {
	var unsure error
	whole := false
	for _, row := range rows {
		for _, cell := range row.cells[row.first+1:] {
			switch {
			case !strings.Contains(cell, "."):
				whole = whole || csvFigure.MatchString(cell)
			case !maybeThousands.MatchString(cell):
				return nil
			case unsure == nil:
				unsure = row.errorf("the point in %q could mark decimals or thousands; leave it out for thousands, or write decimals with a comma", shorten(cell))
			}
		}
	}
	if separator != ';' || !whole {
		return nil
	}
	return unsure
}
