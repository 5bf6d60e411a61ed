package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snapbench/snapbench/harness/suggest"
)

// selector chooses processes.
type selector func(site) bool

func everyProcess(site) bool { return true }

func (s selector) others(p site) bool { return !s(p) }

// selector reads terms, also with commas between, and chooses what any of them does.
func (l *Layout) selector(terms []string) (selector, error) {
	var choices []selector
	for term := range strings.SplitSeq(strings.Join(terms, ","), ",") {
		if l.selectors++; l.selectors > maxSelections/max(len(l.sites), 1) {
			return nil, fmt.Errorf("%d processes can have at most %d selectors in all; choose by stage, or by a range such as 0-99", len(l.sites), l.selectors-1)
		}
		choice, err := l.term(strings.TrimSpace(term))
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return func(s site) bool {
		return slices.ContainsFunc(choices, func(chooses selector) bool { return chooses(s) })
	}, nil
}

const (
	spanPattern   = `\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?`
	selectorForms = `a stage, "stage[2]", a process's number, "host 2" or "region NAME"; a number may be a range, as in 0-3`
)

var (
	numberedTerm = regexp.MustCompile(`^(?i:(host)s?|process(?:es)?)?` + spanPattern + `$`)
	instanceTerm = regexp.MustCompile(`^(.+?)\s*\[` + spanPattern + `\]$`)
	regionTerm   = regexp.MustCompile(`^(?i:region)\s+(.+)$`)
)

func (l *Layout) term(term string) (selector, error) {
	if term == "" {
		return nil, errors.New("names no process; write " + selectorForms)
	}
	if indexFold(l.stages, term) >= 0 {
		return l.stage(term)
	}
	if parts := numberedTerm.FindStringSubmatch(term); parts != nil {
		if parts[1] != "" {
			return l.span("hosts", parts[2], parts[3], everyProcess, func(s site) int { return s.host })
		}
		return l.span("processes", parts[2], parts[3], everyProcess, func(s site) int { return s.process })
	}
	if parts := instanceTerm.FindStringSubmatch(term); parts != nil {
		inStage, err := l.stage(parts[1])
		if err != nil {
			return nil, err
		}
		return l.span("instances of "+parts[1], parts[2], parts[3], inStage, func(s site) int { return s.role.Instance })
	}
	if parts := regionTerm.FindStringSubmatch(term); parts != nil {
		return l.region(parts[1])
	}
	return l.stage(term)
}

func (l *Layout) stage(name string) (selector, error) {
	if i := indexFold(l.stages, name); i >= 0 {
		return func(s site) bool { return s.role.Stage == l.stages[i] }, nil
	}
	if near, ok := suggest.Closest(name, l.stages); ok {
		return nil, fmt.Errorf("unknown stage %q; did you mean %q?", shorten(name), near)
	}
	return nil, fmt.Errorf("unknown stage %q; the stages are %s; write %s", shorten(name), shorten(strings.Join(l.stages, ", ")), selectorForms)
}

func (l *Layout) region(name string) (selector, error) {
	if l.matrix == nil {
		return nil, errors.New("a region can be named only in links and changes, once network.latency has placed the processes")
	}
	region, err := l.matrix.find(name)
	return func(s site) bool { return s.region == region }, err
}

// span chooses, among some processes, those whose number runs from first to last.
func (l *Layout) span(what, first, last string, among selector, number func(site) int) (selector, error) {
	low, _ := strconv.Atoi(first) // the pattern admits only what fits
	high, _ := strconv.Atoi(cmp.Or(last, first))
	highest := 0
	for _, s := range l.sites {
		if among(s) {
			highest = max(highest, number(s))
		}
	}
	if low > high {
		return nil, fmt.Errorf("the range %d-%d runs backwards; write %[2]d-%[1]d", low, high)
	}
	if high > highest {
		return nil, fmt.Errorf("the %s are numbered 0 to %d, so there is no %d", what, highest, high)
	}
	return func(s site) bool { return low <= number(s) && number(s) <= high && among(s) }, nil
}
