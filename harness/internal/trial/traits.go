package trial

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/wiring"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// Traits is what planning needs to know of a workload on its network.
type Traits struct {
	processes      int
	size           int // processes and channels
	cyclic         bool
	selfSustaining bool
	Paced          bool // some source waits for its input
	Endless        bool // some work never waits for input
	Detects        bool // snapshots are inspected for a stable property
	serviceTime    bool // some process has one
	linkTime       bool // some link is not instant
	linkRate       bool // some link has one
}

// TraitsOf builds the scenario's workload and network to find their traits.
func TraitsOf(s *scenario.Scenario, seed uint64) (Traits, error) {
	system, err := build(s, seed)
	if err != nil {
		return Traits{}, err
	}
	wires, err := wiring.New(s.Network, system)
	if err != nil {
		return Traits{}, err
	}
	g := system.Graph
	t := Traits{
		processes: g.Processes(), size: g.Processes() + g.Channels(), cyclic: g.Cyclic(),
		selfSustaining: system.SelfSustaining, Endless: system.SelfSustaining, Detects: system.Property != nil,
		serviceTime: slices.ContainsFunc(system.Roles, func(r workloads.Role) bool { return r.Service > 0 }),
	}
	t.linkTime, t.linkRate = wires.Costs(g)
	if system.SelfSustaining {
		return t, nil
	}
	for p := range algorithms.ProcessID(g.Processes()) {
		if source, ok := system.Start(p).(workloads.Source); ok {
			due, more := source.NextInput()
			t.Paced = t.Paced || more && due != workloads.Whenever
			t.Endless = t.Endless || more && due == workloads.Whenever
		}
	}
	return t, nil
}

// Timeless reports whether work would go on for ever without time passing.
func (t Traits) Timeless() bool { return t.Endless && !t.serviceTime && !t.linkTime }

// Unlimited reports whether only flow control would limit saturated sources.
func (t Traits) Unlimited() bool { return !t.serviceTime && !t.linkRate }

// Cost guesses at the steps of a run. It only decides which runs start first.
func (t Traits) Cost(s *scenario.Scenario) float64 {
	const busyRate = 10_000 // steps a second on each process and channel
	rate := busyRate * float64(t.size)
	if w := s.Workload; !t.Endless {
		rate = float64(t.size) + float64(w.Rate)*float64(w.Nodes)
		for _, stage := range w.Stages {
			rate += float64(stage.Rate) * float64(cmp.Or(stage.Parallelism, 1)*len(w.Stages))
		}
	}
	return rate * (s.Run.Warmup + s.Run.Duration).Seconds()
}

// Unmet says which of an algorithm's needs the scenario does not meet, if any.
func (t Traits) Unmet(needs algorithms.Needs, s *scenario.Scenario) string {
	const mostTraffic = float64(16 * units.GiB) // some half a minute of copying
	switch traffic := float64(needs.PairBytes) * float64(t.processes) * float64(t.processes); {
	case needs.FIFO && s.Network.Order != scenario.FIFO:
		return "needs FIFO channels, and network.order is " + string(s.Network.Order)
	case needs.Acyclic && t.cyclic:
		return "needs an acyclic graph, and this one has a cycle"
	case needs.Drainable && t.selfSustaining:
		return "needs a workload that comes to rest when its input is paused, and this one never does"
	case needs.OneAtATime && s.Snapshot.Concurrent > 1:
		return "takes one snapshot at a time, and snapshot.concurrent allows more"
	case traffic > mostTraffic:
		return fmt.Sprintf("would send about %s of control traffic for each snapshot of %d processes, and the limit is %s",
			results.Bytes.Format(traffic), t.processes, results.Bytes.Format(mostTraffic))
	}
	return ""
}
