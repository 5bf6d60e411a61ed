package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// explainConflict finds the fewest constraints that no interval meets, and the
// interval that oversteps its worst limit by the least factor.
func explainConflict(grid []Prediction, constraints []constraint) choice {
	fewest := constraints
	for set := uint(1); set < 1<<len(constraints); set++ {
		var some []constraint
		for i, c := range constraints {
			if set>>i&1 == 1 {
				some = append(some, c)
			}
		}
		if len(some) < len(fewest) && mostUseful(grid, some...) < 0 {
			fewest = some
		}
	}
	c := choice{Prediction: slices.MinFunc(grid, func(a, b Prediction) int {
		return cmp.Or(cmp.Compare(strain(a, constraints...), strain(b, constraints...)), cmp.Compare(b.Useful, a.Useful))
	})}
	var needs, gives []string
	for _, one := range fewest {
		c.conflict, needs = append(c.conflict, one.name), append(needs, one.needs(grid))
	}
	for _, one := range constraints {
		gives = append(gives, strings.TrimPrefix(string(one.name), "max-")+" "+one.show(one.value(c.Prediction)))
	}
	c.reason = fmt.Sprintf("%s. The closest is %s, with %s", strings.Join(needs, ", but "), c.Interval, strings.Join(gives, ", "))
	if math.IsInf(strain(c.Prediction, constraints...), 1) {
		c.reason = strings.Join(needs, ", but ") + ", since the job does not keep up with its input"
	}
	return c
}

// needs says which intervals meet c alone.
func (c constraint) needs(grid []Prediction) string {
	allowed := slices.DeleteFunc(slices.Clone(grid), func(p Prediction) bool { return !meets(p, c) })
	if len(allowed) == 0 {
		return "no interval meets " + c.String()
	}
	from, to := allowed[0].Interval, allowed[len(allowed)-1].Interval
	switch {
	case to == grid[len(grid)-1].Interval:
		return fmt.Sprintf("%s needs an interval of at least %s", c, from)
	case from == grid[0].Interval:
		return fmt.Sprintf("%s needs an interval of at most %s", c, to)
	}
	return fmt.Sprintf("%s needs an interval from %s to %s", c, from, to)
}
