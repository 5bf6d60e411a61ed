package derive

import (
	"math"
	"slices"
	"time"

	"github.com/snapbench/snapbench/harness/units"
)

// A run must see full buffers and several checkpoints, and should still take
// about a second. Its cost is counted with saturated sources, since overhead is
// measured that way whatever the job's rate.
const (
	easySteps = 1.5e6 // records handled in one run
	mostSteps = 6e6

	fewestCheckpoints, mostCheckpoints = 3, 8
	leastWarmup                        = 10 * time.Second // in which debloating settles

	// A batch stays well below a buffer, and a barrier never waits long for one.
	batchesInSegment = 4
	maxBatchService  = 5e-3
	maxBatch         = 1000
)

type extent struct {
	warmup, duration fact[time.Duration]
	seeds            fact[int]
}

func (j *job) chooseExtent() {
	s := &j.schedule
	drain := j.saturation().drain
	warmup := max(2*drain, leastWarmup.Seconds())
	checkpoint := drain + j.writeTime()
	j.allowTurnaround(checkpoint)
	period := func() float64 {
		return max(s.interval.value.Seconds(), min(checkpoint, s.timeout.value.Seconds())+s.minPause.value.Seconds())
	}
	shortestRun := func() float64 { return j.saturation().steps * (warmup + fewestCheckpoints*period()) }

	if excess := shortestRun() / easySteps; excess > 2 {
		j.batchRecords(int(min(math.Ceil(excess), maxBatch)))
	}
	steps := j.saturation().steps
	if shortestRun() > mostSteps {
		j.shortenInterval(max((mostSteps/steps-warmup)/fewestCheckpoints, 2*checkpoint, 1))
	}
	count := min(max(math.Floor((easySteps/steps-warmup)/period()), fewestCheckpoints), mostCheckpoints)
	j.extent = extent{
		warmup:   assumed(fromSeconds(math.Ceil(warmup)), "long enough for buffers to fill and settle"),
		duration: assumed(fromSeconds(math.Ceil(max(count*period(), 1))), "room for %.0f checkpoints or more", count),
		seeds:    assumed(3, "enough for an interval"),
	}
	if work := shortestRun(); work > 2*mostSteps {
		j.caveat("This is a large job: each run handles up to %.0f million records.", work/1e6)
	}
}

// turnaround is about what the JobManager takes to commit one checkpoint and trigger an overdue one.
// It was chosen after a prediction without it had missed, as was [controlDelay].
const turnaround = 40 * time.Millisecond

// allowTurnaround matters when checkpoints follow one another at once. Alignment
// leaves the receivers' buffers empty, and a barrier sent before they have
// refilled would have less data ahead of it than Flink's has.
func (j *job) allowTurnaround(checkpoint float64) {
	s := &j.schedule
	backlogged := slices.ContainsFunc(j.stages, func(st *stage) bool { return st.saturated })
	if backlogged && s.algorithm.value == aligned && s.concurrent.value == 1 && s.minPause.value < turnaround && checkpoint > 0.8*s.interval.value.Seconds() {
		s.minPause = assumed(turnaround, "the JobManager's time between two checkpoints; the job sets %s", units.FormatDuration(s.minPause.value))
	}
}

func (j *job) writeTime() float64 {
	largest := slices.Max(each(j.stages, (*stage).written))
	return largest/float64(j.storage.capture.value) + largest/float64(j.storage.bandwidth.value) + j.storage.latency.value.Seconds()
}

// saturation is a rough estimate, used only to size the run.
type saturation struct {
	steps float64 // simulated records handled a second
	drain float64 // seconds that full buffers take to empty
}

// saturation takes each source as if it had the job to itself, which errs on the high side.
func (j *job) saturation() (sum saturation) {
	for _, source := range j.stages {
		if !source.isSource() {
			continue
		}
		// Everything is per record of the source.
		sent := map[*stage]float64{}
		var steps, slowest, drain float64
		queued := map[*stage]float64{}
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
			steps += inflow / float64(st.batchIn())
			if cost := inflow * st.busiestShare() * st.slowestService(); cost > slowest {
				slowest, drain = cost, queued[st]*cost // buffers are full only up to the bottleneck
			}
		}
		sum.steps += steps / max(slowest, 1e-9)
		sum.drain = min(max(sum.drain, drain), day.Seconds())
	}
	return sum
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

// batchIn is the number of Flink's records in each one that st handles.
func (st *stage) batchIn() int {
	if st.isSource() {
		return st.batch
	}
	return st.inputs[0].from.batch
}

// batchRecords lets one simulated record stand for up to wanted of Flink's.
// Sizes and service times grow alike, so bytes and queueing times stay as they are.
func (j *job) batchRecords(wanted int) {
	largest := float64(j.flow.segment.value) / batchesInSegment
	if j.flow.debloat.known() {
		largest = min(largest, float64(units.KiB)) // buffers may shrink to less
	}
	for _, st := range j.stages {
		limit := float64(wanted)
		if len(st.readers) > 0 {
			limit = min(limit, largest/st.recordSize.value)
		}
		if st.isSource() {
			limit = min(limit, maxBatchService/st.slowestService())
		}
		for _, reader := range st.readers {
			limit = min(limit, maxBatchService/reader.slowestService())
		}
		st.batch = int(max(limit, 1))
	}
	// A stage has one service time, so all that it reads must be batched alike.
	for changed := true; changed; {
		changed = false
		for _, st := range j.stages {
			for _, in := range st.inputs {
				if first := st.inputs[0].from; first.batch != in.from.batch {
					least := min(first.batch, in.from.batch)
					first.batch, in.from.batch, changed = least, least, true
				}
			}
		}
	}
	if most := slices.Max(each(j.stages, func(st *stage) float64 { return float64(st.batchIn()) })); most > 1 {
		j.caveat("To keep runs short, a record here stands for up to %.0f of Flink's. Bytes and times are unchanged, but counts of records are that much lower, and debloating cannot shrink a buffer below one such record.", most)
	}
}

// shortenInterval is the last resort. What one checkpoint takes and costs does
// not depend on the idle time between two.
func (j *job) shortenInterval(seconds float64) {
	s := &j.schedule
	shorter, was := fromSeconds(math.Ceil(seconds)), units.FormatDuration(s.interval.value)
	if shorter >= s.interval.value {
		return
	}
	j.caveat("To keep runs short, snapshot.interval is %s and not the job's %s. Durations, sizes and the time lost to each checkpoint hold, but throughput overhead is overstated.",
		units.FormatDuration(shorter), was)
	s.interval = assumed(shorter, "shortened from the job's %s", was)
	if s.minPause.value > shorter/2 {
		j.caveat("snapshot.min_pause is left out too. The job's own, %s, must be lowered for any shorter interval to take effect.", units.FormatDuration(s.minPause.value))
		s.minPause = assumed(time.Duration(0), "the job's %s would not fit the interval", units.FormatDuration(s.minPause.value))
	}
}
