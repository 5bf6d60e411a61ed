package run

import (
	"time"

	"github.com/montanaflynn/stats"

	"github.com/snapbench/snapbench/harness/internal/engine/fault"
	"github.com/snapbench/snapbench/harness/internal/engine/node"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/state"
	"github.com/snapbench/snapbench/harness/internal/engine/weight"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// recovery follows a run through its crashes.
type recovery struct {
	inputs       []int64 // by process: the most that it has ever taken
	mostFinished int64
	newWork      int64 // finished in the measured span, and not merely done again

	system  *workloads.System
	weights *weight.Weights
	storage scenario.Storage
	account results.Failures
	behind  int // the first recovery that has not caught up
	// The backlog, sampled while no recovery was behind.
	overdue, inFlight stats.Float64Data
}

func newRecovery(system *workloads.System, weights *weight.Weights, settings scenario.Storage) *recovery {
	return &recovery{inputs: make([]int64, system.Graph.Processes()), system: system, weights: weights, storage: settings}
}

// noteProgress notes how far the sources have come, and returns the work finished.
func (r *recovery) noteProgress(processes []part.Progress) (finished int64) {
	for p, progress := range processes {
		r.inputs[p] = max(r.inputs[p], progress.Inputs)
		finished += progress.Finished
	}
	r.mostFinished = max(r.mostFinished, finished)
	return finished
}

// sample learns the usual backlog.
func (r *recovery) sample(b node.Backlog) {
	if r.caughtUp() {
		r.overdue, r.inFlight = append(r.overdue, b.Overdue.Seconds()), append(r.inFlight, float64(b.InFlight))
	}
}

// usual is a little over the median of the later half of the samples. The earlier
// ones saw the system fill from empty, and a steady system would stay above any
// average of those for ever.
func usual(samples stats.Float64Data) float64 {
	const slack = 1.05
	median, _ := samples[len(samples)/2:].Median() // a crash takes a sample, so there is one
	return slack * median
}

// begin opens the account of a recovery from a cut, given how things stood as the
// processes stopped. It moves on the cut's sources that cannot replay. The caller fills
// in Detect and Restart, and may lengthen Read, before the next crash.
func (r *recovery) begin(now time.Duration, backlog node.Backlog, progress []part.Progress, from part.Cut) (*results.Recovery, error) {
	account := results.Recovery{Crashed: now, Redone: r.noteProgress(progress)}
	r.sample(backlog)
	sizes := make([]units.Bytes, len(from.Parts))
	for i, p := range from.Parts {
		account.Redone -= p.Progress.Finished
		account.Rollback = max(account.Rollback, now-p.Saved)
		if p.Initial {
			p.StateSize = r.system.Start(p.Process).Size()
		}
		sizes[i] = p.StateSize
		for _, m := range p.Unsent {
			sizes[i] += m.Size * units.Bytes(r.weights.Bundle(m.Channel).Outputs)
		}
		if r.system.Roles[i].NotReplayable {
			if err := r.skipInput(p); err != nil {
				return nil, fault.Failed("%v", err)
			}
		}
	}
	account.Read = state.RestoreTime(r.storage, sizes, r.weights)
	r.account.Recoveries = append(r.account.Recoveries, account)
	return &r.account.Recoveries[len(r.account.Recoveries)-1], nil
}

// skipInput moves a source that cannot replay on to where it was at the crash.
func (r *recovery) skipInput(p *part.Part) error {
	source := r.system.Start(p.Process).(workloads.Skipper)
	if !p.Initial {
		if err := source.Restore(p.State); err != nil {
			return err
		}
	}
	for ; p.Progress.Inputs < r.inputs[p.Process]; p.Progress.Inputs++ {
		source.SkipInput()
	}
	p.Initial, p.State = false, source.Save(nil)
	return nil
}

// caughtUp reports whether every recovery so far has ended.
func (r *recovery) caughtUp() bool { return r.behind == len(r.account.Recoveries) }

// checkCatchUp ends the recoveries under way if the undone work has been done
// again, and, unless the system is saturated, no more is waiting than usual.
func (r *recovery) checkCatchUp(b node.Backlog, progress []part.Progress) (caughtUp bool) {
	calm := b.Saturated || r.system.SelfSustaining ||
		b.Overdue.Seconds() <= usual(r.overdue) && float64(b.InFlight) <= usual(r.inFlight)+1
	if most := r.mostFinished; r.noteProgress(progress) >= most && calm {
		for ; !r.caughtUp(); r.behind++ {
			r.account.Recoveries[r.behind].CaughtUp = b.At
		}
	}
	return r.caughtUp()
}
