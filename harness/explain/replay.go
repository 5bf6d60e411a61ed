package explain

import (
	"context"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/sim"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/run"
	"github.com/snapbench/snapbench/harness/internal/engine/trace"
	"github.com/snapbench/snapbench/results"
)

// replay repeats a run as far as the end of one snapshot.
type replay struct {
	run.Config
	snapshot results.Snapshot

	// Processes and snapshot numbers start afresh after each crash.
	crashes int                   // before the snapshot
	born    time.Duration         // the last of those
	id      algorithms.SnapshotID // as the processes know it
}

func latency(s results.Snapshot) time.Duration { return s.Ended - s.Triggered }

func newReplay(c run.Config, seen results.Observation, chosen results.Snapshot) *replay {
	r := &replay{Config: c, snapshot: chosen, id: chosen.ID}
	if seen.Failures != nil {
		for _, recovery := range seen.Failures.Recoveries {
			if recovery.Crashed < chosen.Triggered {
				r.crashes, r.born = r.crashes+1, recovery.Crashed
			}
		}
	}
	for _, earlier := range seen.Snapshots {
		if r.crashes > 0 && earlier.Triggered <= r.born {
			r.id--
		}
	}
	return r
}

// reportTo has the next run tell its progress towards the snapshot's end.
func (r *replay) reportTo(progress func(done float64)) {
	span := r.Scenario.Run.Warmup + r.Scenario.Run.Duration
	r.Progress = func(done float64) { progress(done * float64(span) / float64(max(r.snapshot.Ended, 1))) }
}

// run shows watch every event from the processes' latest start until the
// snapshot's end. It returns the cut, if the snapshot completed.
func (r *replay) run(ctx context.Context, watch trace.Watcher) (cut *part.Cut, err error) {
	short, stop := context.WithCancel(ctx)
	defer stop()
	var crashes int
	var over, committed, faithful bool
	c := r.Config
	c.Watch = func(e trace.Event) {
		switch {
		case over:
		case crashes < r.crashes:
			if e.Kind == trace.Crashed {
				crashes++
			}
		case e.Kind == trace.Crashed, e.Snapshot == r.id && (e.Kind == trace.Committed || e.Kind == trace.Aborted):
			over, committed = true, e.Kind == trace.Committed
			faithful = faithful && e.At == r.snapshot.Ended
			stop()
		case e.At > r.snapshot.Ended && e.Kind != trace.Sent && e.Kind != trace.Sealed: // those two are told early
			over = true
			stop()
		default:
			if e.Kind == trace.Triggered && e.Snapshot == r.id {
				faithful = e.At == r.snapshot.Triggered
			}
			watch(e)
		}
	}
	c.WatchCut = func(completed part.Cut) {
		if committed && cut == nil {
			cut = &completed
		}
	}
	_, err = sim.Run(short, c)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && !over:
		return nil, err
	case !faithful || committed != (r.snapshot.Outcome == results.Completed):
		return nil, errNotRepeatable
	}
	return cut, nil
}
