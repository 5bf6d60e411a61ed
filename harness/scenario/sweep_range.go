package scenario

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/snapbench/snapbench/harness/units"
)

// rangeWord finds a range among other words, as in "delay 1ms..100ms:3:log rate 1gbit".
var rangeWord = regexp.MustCompile(`(\d[^\s:,{}\[\]"']*?)\.\.([^\s:,{}\[\]"']*)(?::(\w*))?(?::(\w*))?`)

// expandRange returns the values that text stands for.
func expandRange(text string, whole bool) ([]string, error) {
	at := rangeWord.FindStringIndex(text)
	if at == nil || isPath.MatchString(text) {
		return []string{text}, nil
	}
	before, word, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
	parts := rangeWord.FindStringSubmatch(word)
	steps, err := strconv.Atoi(parts[3])
	switch spacing := parts[4]; {
	case err != nil || spacing != "" && spacing != "log":
		return nil, fmt.Errorf("%q is not a range; write FROM..TO:N or FROM..TO:N:log, as in 100ms..10s:5:log", shorten(word))
	case steps < 2 || steps > maxPoints:
		return nil, fmt.Errorf("%s: a range has from 2 to %d values", shorten(word), maxPoints)
	case rangeWord.MatchString(after):
		return nil, fmt.Errorf("%q holds two ranges, and a value can hold one", shorten(text))
	}
	values, err := interpolate(parts[1], parts[2], steps, parts[4] == "log", whole)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shorten(word), err)
	}
	for i, value := range values {
		values[i] = before + value + after
	}
	return values, nil
}

var isPath = regexp.MustCompile(`\.\.[/\\]`)

// quantity is a kind of value that a range can run over.
type quantity struct {
	parse func(string) (float64, error)
	// tidy, if set, writes a value in the unit that suits it, as 4MiB for 4096KiB.
	tidy func(float64) string
}

func measured[T ~int64 | ~float64](parse func(string) (T, error)) func(string) (float64, error) {
	return func(text string) (float64, error) {
		v, err := parse(text)
		return float64(v), err
	}
}

var quantities = []quantity{
	{measured(units.ParseDuration), func(v float64) string { return units.FormatDuration(time.Duration(v)) }},
	{parse: units.ParseNumber},
	{measured(units.ParseBytes), func(v float64) string { return units.Bytes(v).String() }},
	{parse: measured(units.ParseByteRate)},
	{parse: measured(units.ParseShare)},
	{parse: measured(units.ParseRate)},
}

var leadingNumber = regexp.MustCompile(`^[\d._]+(e[+-]?\d+)?`)

// interpolate keeps the ends as written, and rounds the values between them.
func interpolate(from, to string, steps int, logarithmic, whole bool) ([]string, error) {
	for _, q := range quantities {
		low, errLow := q.parse(from)
		high, errHigh := q.parse(to)
		if errLow != nil || errHigh != nil || leadingNumber.FindString(to) == "" {
			continue
		}
		// The values are worked out in the unit of the smaller end, unless that is zero.
		end := from
		if low == 0 || high < low && high != 0 {
			end = to
		}
		unit := leadingNumber.ReplaceAllString(end, "")
		if whole {
			unit = ""
		}
		one, err := q.parse("1" + unit)
		if err != nil {
			continue
		}
		if logarithmic && min(low, high) == 0 {
			return nil, errors.New("a logarithmic range cannot reach zero; list 0 as a value of its own")
		}
		values := []string{from}
		for _, x := range between(low/one, high/one, steps, logarithmic) {
			if whole {
				x = math.Round(x)
			}
			value := strconv.FormatFloat(x, 'f', -1, 64) + unit
			if exact, err := q.parse(value); err == nil && q.tidy != nil && len(q.tidy(exact)) < len(value) {
				value = q.tidy(exact)
			}
			values = append(values, value)
		}
		return append(values, to), nil
	}
	return nil, errors.New("the ends must be numbers with units of one kind, such as 100ms and 2s")
}

// between returns the inner values of a range. Each keeps its whole part, and as
// many decimals as make three digits and resolve a hundredth of a step.
func between(low, high float64, steps int, logarithmic bool) []float64 {
	at := func(i int) float64 {
		t := float64(i) / float64(steps-1)
		if logarithmic {
			return low * math.Pow(high/low, t)
		}
		return low + (high-low)*t
	}
	var values []float64
	for i := 1; i < steps-1; i++ {
		x := at(i)
		finest := min(x/100, math.Abs(at(i+1)-x)/100)
		scale := math.Pow(10, min(max(0, -math.Floor(math.Log10(finest))), 15))
		values = append(values, math.Round(x*scale)/scale)
	}
	return values
}
