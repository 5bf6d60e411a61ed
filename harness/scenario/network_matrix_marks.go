package scenario

import (
	"regexp"
	"strings"
)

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
