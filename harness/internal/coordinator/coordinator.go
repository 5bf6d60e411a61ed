// Package coordinator triggers, completes and aborts snapshots, the same way for
// every algorithm. It sits with process 0.
package coordinator

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/node"
	"github.com/snapbench/snapbench/harness/internal/part"
	"github.com/snapbench/snapbench/harness/internal/trace"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// World is what a coordinator lives in.
type World interface {
	Now() time.Duration
	// SetTimer calls do at time t.
	SetTimer(t time.Duration, do func())
	// Tell sends m from the coordinator. A process gets such messages in order.
	Tell(m node.Control)
	// Completed is told of each snapshot that completes.
	Completed(Completion)
}

// Config is what a coordinator is made from.
type Config struct {
	Schedule  scenario.Snapshot
	Until     time.Duration // when triggering stops
	System    *workloads.System
	Algorithm algorithms.Spec
	Seed      uint64
	From      part.Cut
	KeepParts bool // keep each process's share of each snapshot
	World     World
	Watch     trace.Watcher
}

// Coordinator runs the snapshots from one start of the processes to their end.
type Coordinator struct {
	*Collector
	config     Config
	world      World
	initiators []algorithms.ProcessID
	phases     []time.Duration // by process, of its own timer

	snapshots   []results.Snapshot // by id, less one
	inProgress  int
	due, rested time.Duration // the next trigger waits for both
}

// timerPhaseStream keeps the own timers' random draws apart from the seed's others.
const timerPhaseStream = 2

// New returns a coordinator that does nothing until Start.
func New(c Config) *Coordinator {
	co := &Coordinator{
		Collector: NewCollector(c.System, c.Algorithm, c.From),
		config:    c, world: c.World,
		initiators: Initiators(c.System.Graph, c.Algorithm, c.Schedule.Initiators),
	}
	if c.Algorithm.Trigger == algorithms.OnOwnTimer {
		random := rand.New(rand.NewPCG(c.Seed, timerPhaseStream))
		for range co.initiators {
			co.phases = append(co.phases, time.Duration(random.Int64N(int64(c.Schedule.Interval))))
		}
	}
	return co
}

// Initiators returns the processes that a trigger goes to. If the algorithm
// allows the wanted number, they are spread evenly.
func Initiators(g *algorithms.Graph, algorithm algorithms.Spec, wanted int) []algorithms.ProcessID {
	var initiators []algorithms.ProcessID
	switch algorithm.Trigger {
	case algorithms.Never:
		return nil
	case algorithms.AtRoots:
		initiators = slices.Clone(g.Roots())
	case algorithms.AtLeader:
		initiators = []algorithms.ProcessID{0}
	case algorithms.OnOwnTimer:
		wanted = g.Processes()
	}
	wanted = min(wanted, g.Processes())
	if algorithm.Trigger == algorithms.OnOwnTimer || algorithm.ManyInitiators && wanted > len(initiators) {
		for i := range wanted {
			initiators = append(initiators, algorithms.ProcessID(i*g.Processes()/wanted))
		}
	}
	slices.Sort(initiators)
	return slices.Compact(initiators)
}

// Start has the first snapshot triggered one interval from now.
func (c *Coordinator) Start() {
	if len(c.initiators) > 0 {
		c.due = c.world.Now() + c.config.Schedule.Interval
		c.world.SetTimer(c.due, c.triggerIfDue)
	}
}

func (c *Coordinator) ownTimers() bool { return c.phases != nil }

// triggerIfDue may run more often than needed. A trigger that has to wait goes
// as soon as it may, and the interval then counts from there.
func (c *Coordinator) triggerIfDue() {
	now, schedule := c.world.Now(), c.config.Schedule
	held := !c.ownTimers() && (now < c.rested || c.inProgress >= schedule.Concurrent)
	if now < c.due || now >= c.config.Until || held {
		return
	}
	c.Trigger()
	c.due = now + schedule.Interval
	c.world.SetTimer(c.due, c.triggerIfDue)
}

// Trigger begins a snapshot now, whatever the schedule says.
func (c *Coordinator) Trigger() {
	now := c.world.Now()
	id := c.Open(now)
	c.inProgress++
	c.snapshots = append(c.snapshots, results.Snapshot{ID: id, Outcome: results.Unfinished, Triggered: now})
	c.note(trace.Event{Kind: trace.Triggered, Snapshot: id})
	for _, p := range c.initiators {
		m := node.Control{Kind: node.Trigger, To: p, Snapshot: id}
		if c.ownTimers() {
			c.world.SetTimer(now+c.phases[p], func() { c.world.Tell(m) })
		} else {
			c.world.Tell(m)
		}
	}
	c.world.SetTimer(now+c.config.Schedule.Timeout, func() {
		if c.snapshots[id-1].Outcome == results.Unfinished {
			c.giveUp(id, results.Expired)
			c.ended(id, node.Abort, trace.Aborted)
		}
	})
}

// Acknowledge takes word that a part is durable.
func (c *Coordinator) Acknowledge(p *part.Part) {
	c.note(trace.Event{Kind: trace.Acknowledged, Process: p.Process, Snapshot: p.ID})
	c.commit(c.Add(c.world.Now(), p))
}

func (c *Coordinator) commit(completions []Completion) {
	for _, done := range completions {
		account := done.Account
		if c.config.KeepParts {
			for i, p := range done.Cut.Parts {
				account.Parts = append(account.Parts,
					results.Part{Process: c.config.System.Roles[i].String(), Breakdown: Breakdown(p, account.Triggered)})
			}
		}
		c.snapshots[account.ID-1] = account
		c.ended(account.ID, node.Commit, trace.Committed)
		c.world.Completed(done)
	}
}

func (c *Coordinator) giveUp(id algorithms.SnapshotID, outcome results.Outcome) {
	s := &c.snapshots[id-1]
	s.Outcome, s.Ended, s.Missing = outcome, c.world.Now(), c.Abort(id)
}

func (c *Coordinator) ended(id algorithms.SnapshotID, word node.ControlKind, event trace.Kind) {
	c.inProgress--
	c.note(trace.Event{Kind: event, Snapshot: id})
	if c.ownTimers() {
		return
	}
	for p := range algorithms.ProcessID(c.config.System.Graph.Processes()) {
		c.world.Tell(node.Control{Kind: word, To: p, Snapshot: id})
	}
	c.rested = c.world.Now() + c.config.Schedule.MinPause
	c.world.SetTimer(c.rested, c.triggerIfDue)
}

// Close gives the snapshots that are still open an outcome, either Crashed or
// Unfinished, and returns the account of all.
func (c *Coordinator) Close(outcome results.Outcome) []results.Snapshot {
	if outcome == results.Crashed {
		c.commit(c.Crash(c.world.Now()))
		c.note(trace.Event{Kind: trace.Crashed})
	}
	for _, s := range c.snapshots {
		if s.Outcome == results.Unfinished {
			c.giveUp(s.ID, outcome)
		}
	}
	return c.snapshots
}

func (c *Coordinator) note(e trace.Event) {
	if c.config.Watch != nil {
		e.At = c.world.Now()
		c.config.Watch(e)
	}
}
