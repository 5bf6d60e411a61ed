package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/checker"
	"github.com/snapbench/snapbench/harness/internal/engine/coordinator"
)

// The bounds of the random systems.
const (
	fewestProcesses, mostProcesses = 3, 6
	randomSends                    = 16
	randomSnapshots                = 3
	randomSteps                    = 1000 // after which a run is settled
)

// randomSystem draws a system that mixes the features of the small ones.
func randomSystem(random *rand.Rand, a algorithms.Spec, unordered, force bool) bounds {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	b := bounds{sends: randomSends, burst: 2, snapshots: randomSnapshots}
	n := fewestProcesses + random.IntN(mostProcesses-fewestProcesses+1)
	addProcesses(&b.System, n)
	b.Unordered = unordered

	acyclic := oneIn(3) || a.Needs.Acyclic && !force
	for from := range algorithms.ProcessID(n) {
		for to := range algorithms.ProcessID(n) {
			if from < to && oneIn(2) || from > to && !acyclic && oneIn(3) {
				b.Channels = append(b.Channels, algorithms.Channel{From: from, To: to, KeepsAligned: oneIn(8)})
			}
		}
	}
	for range 2 {
		p := &b.Processes[1+random.IntN(n-1)]
		if p.Relays = oneIn(2); b.RelaysForEver() {
			p.Relays = false
		}
	}
	if oneIn(2) {
		b.Window = 1 + random.IntN(2)
	}
	if oneIn(2) && a.ManyInitiators {
		b.Initiators = 2 + random.IntN(n-1)
	}
	if oneIn(2) && (force || !a.Needs.OneAtATime) {
		b.concurrent = randomSnapshots
	}
	if oneIn(2) && coordinator.RulesOf(a).Announced {
		b.aborts = 2
	}
	return b
}

// wander takes random steps until none is left. Each run has its own odds for each
// kind of step at each process: with equal odds, nothing is ever held up for long.
func (w *walker) wander(random *rand.Rand) {
	var odds [checker.Settle][checker.MaxProcesses]int
	for kind := range odds {
		for p := range odds[kind] {
			odds[kind][p] = 1 << random.IntN(7)
		}
	}
	w.replay(nil)
	for steps := w.next(); len(steps) > 0 && len(w.path) < randomSteps; steps = w.next() {
		total := 0
		for _, s := range steps {
			total += odds[s.Kind][s.To]
		}
		draw := random.IntN(total)
		w.walk(steps[slices.IndexFunc(steps, func(s checker.Step) bool {
			draw -= odds[s.Kind][s.To]
			return draw < 0
		})])
	}
	w.snapshotAtRest()
}
