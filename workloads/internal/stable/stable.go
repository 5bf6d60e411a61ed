// Package stable is the frame of the computations that have a stable property.
//
// Each process takes evenly paced steps, which are its external input, and sends
// only in a step. So nothing circulates by itself, and a saturated run is the
// same computation made faster. Every so many steps a new episode begins, so
// that a run has many chances to detect something.
package stable

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/workloads"
	"github.com/snapbench/snapbench/workloads/internal/arrival"
	"github.com/snapbench/snapbench/workloads/internal/check"
	"github.com/snapbench/snapbench/workloads/internal/ledger"
	"github.com/snapbench/snapbench/workloads/internal/topology"
)

const (
	defaultRate    = 1000
	defaultEpisode = 200
	maxWork        = math.MaxUint16 // a budget travels in a record's Round
)

// Frame is what all the processes of a computation have in common.
type Frame struct {
	*topology.Network
	Episode, Work int

	config   workloads.Config
	schedule arrival.Schedule
	seed     uint64
}

func newFrame(c workloads.Config, seed uint64, stepsPerWork int) (*Frame, error) {
	c.RecordSize = check.RecordSize(c)
	f := &Frame{Episode: cmp.Or(c.Episode, defaultEpisode), config: c, schedule: arrival.Schedule{Rate: cmp.Or(c.Rate, defaultRate)}, seed: seed}
	f.Work = cmp.Or(c.Work, min(max(f.Episode/stepsPerWork, 1), maxWork))
	if err := check.Rate("rate", f.schedule.Rate); err != nil {
		return nil, err
	}
	if f.Episode < 1 {
		return nil, check.Fault("episode", "must be 1 or more")
	}
	if f.Work > maxWork {
		return nil, check.Fault("work", "must be at most %d", maxWork)
	}
	if f.Work < 1 || f.Work > f.Episode {
		return nil, check.Fault("work", "a process does one piece a step, so it could pile up; use 1 to the episode's %d, or a longer episode", f.Episode)
	}
	var err error
	f.Network, err = topology.Build(c, seed)
	return f, err
}

// Computation is what sets one such workload apart. P is its process.
type Computation[P workloads.Process] interface {
	// Start makes a process that nobody observes.
	Start(p algorithms.ProcessID) P
	// Claims returns all that a global state supports.
	Claims(processes []P, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) []workloads.Claim
	// Observe makes the ground truth for one run.
	Observe() workloads.Observer
}

// Spec describes a computation. An episode's work, if left out, is one for every
// stepsPerWork of its steps.
func Spec[P workloads.Process](name, summary string, stepsPerWork int, build func(*Frame) (Computation[P], error)) workloads.Spec {
	return workloads.Spec{
		Name:    name,
		Summary: summary,
		Keys:    topology.Keys("rate", "episode", "work", "record_size", "service", "state"),
		New: func(c workloads.Config, seed uint64) (*workloads.System, error) {
			f, err := newFrame(c, seed, stepsPerWork)
			if err != nil {
				return nil, err
			}
			computation, err := build(f)
			if err != nil {
				return nil, err
			}
			return &workloads.System{
				Graph:     f.Graph,
				Roles:     f.Roles(workloads.Role{Service: c.Service, Absorbs: true}),
				Start:     func(p algorithms.ProcessID) workloads.Process { return computation.Start(p) },
				Invariant: ledger.Balances,
				Property:  propertyOf(computation),
				Load:      workloads.Load{Cycle: arrival.At(float64(f.Episode) / float64(f.schedule.Rate))},
			}, nil
		},
	}
}

func propertyOf[P workloads.Process](c Computation[P]) *workloads.Property {
	return &workloads.Property{
		Observe: c.Observe,
		Inspect: func(states [][]byte, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) ([]workloads.Claim, error) {
			processes := make([]P, len(states))
			for p, state := range states {
				processes[p] = c.Start(algorithms.ProcessID(p))
				if err := processes[p].Restore(state); err != nil {
					return nil, fmt.Errorf("process %d: %w", p, err)
				}
			}
			return c.Claims(processes, inFlight), nil
		},
	}
}

// Truth is when each claim became true.
type Truth map[workloads.Claim]time.Duration

// Since implements that part of [workloads.Observer].
func (t Truth) Since(c workloads.Claim) (time.Duration, bool) {
	at, ok := t[c]
	return at, ok
}
