package derive

import (
	"slices"
	"time"

	"github.com/snapbench/snapbench/harness/units"
)

// turnaround is about what the JobManager takes to commit one checkpoint and trigger an overdue one.
// It was chosen after a prediction without it had missed, as was [controlDelay].
const turnaround = 40 * time.Millisecond

// allowTurnaround matters when checkpoints follow one another at once. Alignment
// leaves the receivers' buffers empty, and a barrier sent before they have
// refilled would have less data ahead of it than Flink's has.
func (j *job) allowTurnaround() {
	s := &j.schedule
	backlogged := slices.ContainsFunc(j.stages, func(st *stage) bool { return st.saturated })
	backToBack := j.drain()+j.writeTime() > 0.8*s.interval.value.Seconds()
	if backlogged && backToBack && s.algorithm.value == aligned && s.concurrent.value == 1 && s.minPause.value < turnaround {
		s.minPause = assumed(turnaround, "the JobManager's time between two checkpoints; the job sets %s", units.FormatDuration(s.minPause.value))
	}
}

func (j *job) writeTime() float64 {
	largest := slices.Max(each(j.stages, (*stage).written))
	return largest/float64(j.storage.capture.value) + largest/float64(j.storage.bandwidth.value) + j.storage.latency.value.Seconds()
}

// drain is roughly the seconds that full buffers take to empty. It takes each
// source as if it had the job to itself, which errs on the high side.
func (j *job) drain() (longest float64) {
	for _, source := range j.stages {
		if !source.isSource() {
			continue
		}
		sent, queued := map[*stage]float64{}, map[*stage]float64{} // for each record of the source; in such records
		var slowest, drain float64
		for _, st := range j.stages {
			inflow := st.inflow(sent)
			if st == source {
				inflow = 1
			}
			for _, from := range st.senders() {
				if sent[from] > 0 {
					queued[st] = max(queued[st], queued[from]+j.capacity(from, st)/(sent[from]*st.copies()))
				}
			}
			sent[st] = inflow * st.yield()
			if cost := inflow * st.busiestShare() * st.slowestService(); cost > slowest {
				slowest, drain = cost, queued[st]*cost // buffers are full only up to the bottleneck
			}
		}
		longest = max(longest, drain)
	}
	return longest
}

// capacity is the records that the buffers of an edge hold, on both sides.
func (j *job) capacity(from, to *stage) float64 {
	f := j.flow
	buffers := 2*from.instances()*to.width()*float64(f.exclusive.value) + (from.instances()+to.instances())*float64(f.floating.value)
	return buffers * float64(f.segment.value) / from.recordSize.value
}

func (st *stage) slowestService() float64 {
	factor := 1.0
	for _, f := range st.slow.value {
		factor = max(factor, f)
	}
	return st.service.value * factor
}
