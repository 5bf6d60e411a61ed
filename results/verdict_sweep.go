package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/snapbench/snapbench/harness/text"
	"github.com/snapbench/snapbench/results/internal/prose"
)

// mostListed bounds the points, values and outcomes that one sentence names.
const mostListed = 4

// territory is the points of a sweep that came out the same way.
type territory struct {
	outcome    string
	points     []Params
	least, top float64 // the runner-up's ratio to the best
	unbounded  bool    // some point has no such ratio
}

func whoWinsWhere(m Metric, rankings []Ranking) string {
	if !slices.ContainsFunc(rankings, Ranking.Contested) {
		return ""
	}
	var territories []*territory
	all := make([]Params, len(rankings))
	for i, k := range rankings {
		all[i] = k.Params
		outcome := k.outcome()
		at := slices.IndexFunc(territories, func(t *territory) bool { return t.outcome == outcome })
		if at < 0 {
			at = len(territories)
			territories = append(territories, &territory{outcome: outcome, least: math.Inf(1)})
		}
		territories[at].add(m, k)
	}
	slices.SortStableFunc(territories, func(a, b *territory) int { return cmp.Compare(len(b.points), len(a.points)) })
	var clauses []string
	others := 0
	for i, t := range territories {
		if i < mostListed {
			clauses = append(clauses, t.outcome+t.margin()+" "+where(t.points, all))
		} else {
			others += len(t.points)
		}
	}
	if others > 0 {
		clauses = append(clauses, "it is otherwise at "+text.Plural(others, "point"))
	}
	return strings.Join(clauses, "; ") + "."
}

func (k Ranking) outcome() string {
	names := titles(k.Leaders)
	slices.Sort(names)
	switch {
	case !k.Contested():
		return "too few to rank"
	case len(k.Rest) == 0:
		return "no clear difference"
	case len(names) == 1:
		return names[0] + " wins"
	default:
		return prose.List(names, "and") + " lead"
	}
}

func (t *territory) add(m Metric, k Ranking) {
	t.points = append(t.points, k.Params)
	if len(k.Rest) == 0 {
		t.unbounded = true
		return
	}
	ratio, ok := pair(m, k.Leaders[0], k.Rest[0]).ratio()
	t.least, t.top, t.unbounded = min(t.least, ratio.Mean), max(t.top, ratio.Mean), t.unbounded || !ok
}

func (t *territory) margin() string {
	if t.unbounded {
		return ""
	}
	ends := slices.Compact([]string{threeDigits(t.least) + "×", threeDigits(t.top) + "×"})
	return " by " + strings.Join(ends, " to ")
}

// where describes some of all the points: by the values of their keys, if those
// pick out exactly these points, and otherwise by an example.
func where(some, all []Params) string {
	if len(some) == len(all) {
		return "at every point"
	}
	var conditions []string
	picked, brief := slices.Clone(all), true
	for _, param := range some[0] {
		var values []string
		chosen := map[string]bool{}
		for _, p := range some {
			if v := p.Get(param.Key); !chosen[v] {
				chosen[v] = true
				values = append(values, v)
			}
		}
		before := len(picked)
		picked = slices.DeleteFunc(picked, func(p Params) bool { return !chosen[p.Get(param.Key)] })
		if len(picked) < before {
			conditions = append(conditions, param.Key+" is "+prose.List(values, "or"))
			brief = brief && len(values) <= 2*mostListed
		}
	}
	if brief && len(picked) == len(some) {
		return "where " + prose.List(conditions, "and")
	}
	return fmt.Sprintf("at %d of %d points, such as %s", len(some), len(all), some[0])
}
