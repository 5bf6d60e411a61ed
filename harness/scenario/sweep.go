package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snapbench/snapbench/results"
)

// Axis is one key of a sweep and the values that it takes.
type Axis struct {
	Key    string   `key:"key" doc:"A dotted key, as for --set."`
	Values []string `key:"values" doc:"Its values. FROM..TO:N stands for N evenly spaced ones, and FROM..TO:N:log for N in equal ratios."`
}

// ParseAxis reads KEY=A,B,C. A comma inside brackets or quotes does not end a value.
func ParseAxis(text string) (Axis, error) {
	key, values, ok := strings.Cut(text, "=")
	if !ok {
		return Axis{}, fmt.Errorf("expected KEY=A,B,C, as in snapshot.interval=1s,2s, but found %q", shorten(text))
	}
	axis := Axis{Key: strings.TrimSpace(key)}
	depth, start, quote := 0, 0, rune(0)
	for i, r := range values {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			axis.Values, start = append(axis.Values, strings.TrimSpace(values[start:i])), i+1
		}
	}
	axis.Values = append(axis.Values, strings.TrimSpace(values[start:]))
	return axis, nil
}

// Grid returns every combination of the sweep's values, the last key changing
// fastest. With no sweep it returns one point, which has no params.
func (s *Scenario) Grid() ([]results.Params, error) {
	grid, seen := []results.Params{nil}, map[string]bool{}
	for i, axis := range s.Sweep {
		at := place{s, "sweep." + strconv.Itoa(i)}
		values, err := axis.expand()
		switch {
		case err != nil:
			return nil, at.sweepFault("%s: %v", shorten(axis.Key), err)
		case seen[foldKey(axis.Key)]:
			return nil, at.sweepFault("%s is varied twice; list all its values in one place", shorten(axis.Key))
		case len(grid)*len(values) > maxPoints:
			return nil, at.sweepFault("with %s the grid has %d points, and the limit is %d; take fewer values", shorten(axis.Key), len(grid)*len(values), maxPoints)
		}
		seen[foldKey(axis.Key)] = true
		var wider []results.Params
		for _, point := range grid {
			for _, value := range values {
				wider = append(wider, append(slices.Clip(point), results.Param{Key: axis.Key, Value: value}))
			}
		}
		grid = wider
	}
	return grid, nil
}

// At returns a checked copy of the scenario at one point, with no sweep.
func (s *Scenario) At(point results.Params) (*Scenario, error) {
	set := []string{"sweep=null"}
	for _, param := range point {
		set = append(set, param.Key+"="+param.Value)
	}
	at, err := s.With(set...)
	if fault, ok := errors.AsType[*Error](err); ok {
		if i := slices.Index(set[1:], fault.Set); i >= 0 {
			return nil, place{s, "sweep." + strconv.Itoa(i)}.sweepFault("%s: %s", shorten(fault.Set), fault.Cause)
		}
	}
	return at, err
}

// sweepFault places a fault at an axis without naming its index, which would
// mean nothing to one who wrote --vary.
func (p place) sweepFault(format string, args ...any) error {
	at, _ := p.scenario.origin.given.locate(p.key)
	return at.errorf("sweep", format, args...)
}

// splitThousands is 1,024 read as a list, which its leading zero gives away.
var splitThousands = regexp.MustCompile(`\d,0\d\d(\D|$)`)

func (a Axis) expand() ([]string, error) {
	switch section, _, _ := strings.Cut(foldKey(a.Key), "."); {
	case section == "" || strings.Contains(a.Key, "="):
		return nil, errors.New("expected a dotted key, such as snapshot.interval")
	case section == "algorithms":
		return nil, errors.New("every point runs all the algorithms; choose them with --algorithms")
	case slices.Contains([]string{"name", "version", "sweep"}, section):
		return nil, errors.New("cannot be varied, as it changes no run")
	case len(a.Values) == 0 || slices.Contains(a.Values, ""):
		return nil, errors.New("a value is missing")
	}
	var values []string
	seen := map[string]bool{}
	for i, text := range a.Values {
		if i > 0 && splitThousands.MatchString(a.Values[i-1]+","+text) {
			return nil, fmt.Errorf("the comma in %q separates two values; write thousands as 1000 or 1_000", shorten(a.Values[i-1]+","+text))
		}
		expanded, err := expandRange(text, takesCounts(reflect.TypeFor[Scenario](), indexBrackets.Replace(a.Key)))
		if err != nil {
			return nil, err
		}
		for _, value := range expanded {
			if seen[value] {
				return nil, fmt.Errorf("the value %s comes twice; list it once, or give its range fewer steps", shorten(value))
			}
			seen[value] = true
		}
		if values = append(values, expanded...); len(values) > maxPoints {
			return nil, fmt.Errorf("more values than the limit of %d", maxPoints)
		}
	}
	return values, nil
}

// takesCounts says whether the dotted key below t holds whole numbers.
func takesCounts(t reflect.Type, key string) bool {
	t = pointee(t)
	if codec, isScalar := codecOf(t); isScalar {
		return codec.name == countCodec.name
	}
	name, rest, _ := strings.Cut(key, ".")
	if t.Kind() != reflect.Struct {
		return takesCounts(t.Elem(), rest)
	}
	f, ok := fieldNamed(t, name)
	return ok && takesCounts(f.Type, rest)
}
