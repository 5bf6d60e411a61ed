package run

import (
	"time"

	"github.com/snapbench/snapbench/harness/internal/engine/fault"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/results"
)

// Failures are the crashes of one run. A crash stops every process, as Flink's
// global failover does, and a recovery is a fresh attempt from the last cut.
type Failures struct {
	At              []time.Duration // rising, and before the end of the measured span
	Detect, Restart time.Duration
	// JudgeOutput drains the run at its end, and compares what was committed with
	// the output of a run without failures.
	JudgeOutput bool
}

// FailuresOf returns the failures that a scenario asks for, or nil.
func FailuresOf(s *scenario.Scenario, seed uint64) *Failures {
	if s.Failures == nil {
		return nil
	}
	return &Failures{At: s.Crashes(seed), Detect: s.Failures.Detect, Restart: s.Failures.Restart, JudgeOutput: true}
}

// Restored is what a backend has read back after a crash.
type Restored struct {
	Cut     part.Cut      // as [part.Cut.Restart] gives it
	Damaged int           // newer cuts that could not be read
	Took    time.Duration // of real time
}

// runThroughCrashes runs to the end of the measured span.
func (r *Run) runThroughCrashes() error {
	if r.Failures == nil {
		return r.runTo(r.Until)
	}
	crashes := r.Failures.At
	var finished [2]int64
	for i, to := range []time.Duration{r.Scenario.Run.Warmup, r.Until} {
		// In real time, a restart can last until the measured span is over.
		for ; len(crashes) > 0 && crashes[0] < to && r.attempt.site.Now() < r.Until; crashes = crashes[1:] {
			if err := r.crash(crashes[0]); err != nil {
				return err
			}
		}
		if err := r.runTo(to); err != nil {
			return err
		}
		r.recovery.noteProgress(r.backend.Progress())
		finished[i] = r.recovery.mostFinished
	}
	r.recovery.newWork = finished[1] - finished[0]
	return nil
}

// crash stops the processes at the given time, and starts them again. Each stage of
// the recovery takes the time that the scenario gives it, or else the time it really took.
func (r *Run) crash(at time.Duration) error {
	if err := r.runTo(at); err != nil {
		return err
	}
	if err := r.endAttempt(results.Crashed); err != nil {
		return err
	}
	crashed := r.attempt.site.Now()
	restored, err := r.backend.ReadBack()
	if err != nil {
		return err
	}
	var stages *results.Recovery
	err = fault.Guard(func() (err error) { // it asks the workload for sizes, and to skip input
		stages, err = r.recovery.begin(crashed, r.backend.Backlog(), r.backend.Progress(), restored.Cut)
		return err
	})
	if err != nil {
		return err
	}
	stages.Damaged, stages.Detect, stages.Restart = restored.Damaged, r.Failures.Detect, r.Failures.Restart
	if r.Sink != nil && restored.Damaged > 0 {
		r.Sink.fallBack(r.attempt.Coordinator.Latest(), restored.Cut)
	} else if r.Sink != nil {
		r.Sink.rollBack(restored.Cut)
	}

	if err := r.beginAttempt(restored.Cut, crashed); err != nil {
		return err
	}
	stages.Restart = max(stages.Restart, r.attempt.site.Now()-crashed-restored.Took)
	stages.Read = max(stages.Read, restored.Took)
	resumed := crashed + stages.Detect + stages.Restart + stages.Read
	r.backend.Start(resumed)
	r.awaitCatchUp(resumed, resumed)
	return nil
}

// awaitCatchUp watches for the end of a recovery, often enough to know its length to
// within half a percent.
func (r *Run) awaitCatchUp(resumed, next time.Duration) {
	r.backend.Poll(next, func() {
		if r.cutOff > 0 {
			return
		}
		if backlog := r.backend.Backlog(); !r.recovery.checkCatchUp(backlog, r.backend.Progress()) {
			r.awaitCatchUp(resumed, backlog.At+max((backlog.At-resumed)/200, 100*time.Microsecond))
		}
	})
}
