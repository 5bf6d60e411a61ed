package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/snapbench/snapbench/harness/flink/internal/conf"
	"github.com/snapbench/snapbench/harness/flink/internal/rest"
	"github.com/snapbench/snapbench/harness/units"
)

// From checkpoints this file takes only the size of the state, and the times
// that subtasks spent copying and writing it. Those describe the storage, and
// leave the barriers' travel and the data in flight to be predicted.

// bulkState is the size from which a write's time shows a speed rather than a latency.
const bulkState = float64(units.MiB)

// controlDelay is the least that the JobManager's call to a source and a subtask's
// acknowledgement take together. They are part of each checkpoint's duration, and
// could be measured only from that, so this is assumed.
const controlDelay = 5 * time.Millisecond

type storage struct {
	capture, bandwidth fact[units.ByteRate]
	latency            fact[time.Duration]
}

func (j *job) deriveState() {
	detailed := slices.DeleteFunc(slices.Clone(j.capture.Checkpoints), func(c rest.Checkpoint) bool { return !c.Completed() || len(c.Tasks) == 0 })
	for _, st := range j.stages {
		var whole, written []float64
		for _, c := range detailed {
			if part, ok := c.Tasks[st.id]; ok {
				whole = append(whole, j.largest(rest.Sizes.WholeState, c.ID, part, st))
				written = append(written, j.largest(rest.Sizes.State, c.ID, part, st))
			}
		}
		if len(whole) > 0 {
			st.setState(measured(toBytes(median(whole)), "the most that a subtask holds, less in-flight data"),
				measured(toBytes(median(written)), "the most that a subtask uploads, less in-flight data"))
		}
	}
	if !slices.ContainsFunc(j.stages, func(st *stage) bool { return st.state.known() }) {
		j.shareOutState()
	}
	incremental := setting(j, conf.Switch, false, checkpointing+"incremental", "state.backend.incremental").value
	if incremental || slices.ContainsFunc(j.completed(), func(c rest.Checkpoint) bool { return c.Written() < float64(c.Full) }) {
		j.caveat("Checkpoints are incremental, and each is taken to upload what it does now. At a longer interval it would upload more. A recovery is taken to read as fast as checkpoints write.")
	}
}

func (st *stage) setState(whole, written fact[units.Bytes]) {
	if st.state = whole; written.value < whole.value {
		st.increment = restate(written, max(written.value, 1)) // 0 would mean all of it
	}
}

// written is what each checkpoint stores of an instance's state.
func (st *stage) written() float64 { return float64(cmp.Or(st.increment.value, st.state.value)) }

// completed lists the recent checkpoints that completed.
func (j *job) completed() []rest.Checkpoint {
	if j.capture.History == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.capture.History.Recent), func(c rest.Checkpoint) bool { return !c.Completed() })
}

// largest is a size of the subtask that the others will wait for. A reply about
// subtasks names no vertex, so it is known by its sizes.
func (j *job) largest(size func(rest.Sizes) float64, checkpoint rest.Count, sizes rest.Sizes, st *stage) float64 {
	largest := size(sizes) / st.instances()
	for _, part := range j.capture.Parts {
		if part.ID == checkpoint && part.Sizes == sizes && len(part.Subtasks) == st.parallelism.value {
			largest = max(largest, slices.Max(each(part.Subtasks, func(s rest.SubtaskCheckpoint) float64 { return size(s.Sizes()) })))
		}
	}
	return largest
}

// shareOutState gives the job's total to the stages most likely to hold it.
func (j *job) shareOutState() {
	completed := j.completed()
	if len(completed) == 0 {
		j.caveat("No completed checkpoint shows the size of the state, so none is charged. Add the replies to GET /jobs/ID/checkpoints and /jobs/ID/checkpoints/details/N, or set each stage's state.")
		return
	}
	holders := slices.DeleteFunc(slices.Clone(j.stages), func(st *stage) bool { return st.spread.value != "hash" })
	if len(holders) == 0 {
		holders = j.stages
	}
	instances, _ := stats.Sum(each(holders, (*stage).instances)) // it fails only for none
	share := func(size func(rest.Checkpoint) float64) units.Bytes {
		return toBytes(median(each(completed, size)) / instances)
	}
	for _, st := range holders {
		st.setState(assumed(share(rest.Checkpoint.WholeState), "an even share of the job's state"),
			assumed(share(rest.Checkpoint.State), "an even share of what the job uploads"))
	}
	j.caveat("Only the job's total state is known. For each vertex's, add the reply to GET /jobs/ID/checkpoints/details/N.")
}

func (j *job) deriveStorage() {
	closing := 5 * time.Millisecond
	j.storage = storage{
		capture:   assumed[units.ByteRate](4e9, "a copy in memory; no large state was timed"),
		latency:   assumed(closing+controlDelay, "a local disk, the trigger and the acknowledgement"),
		bandwidth: assumed[units.ByteRate](200e6, "a local disk; no large state was timed"),
	}
	var small, bulk []rest.SubtaskCheckpoint
	for _, part := range j.capture.Parts {
		if j.isSavepoint(part.ID) {
			continue // it is written in another way, and often to another place
		}
		for _, s := range part.Subtasks {
			// With an aligned timeout, a subtask that stays aligned also counts as
			// async the time that its barrier queues for output.
			queues := j.schedule.algorithm.value == hybrid && !s.Unaligned
			if s.Sizes().State() >= bulkState {
				bulk = append(bulk, s)
			} else if s.Sizes().Written() > 0 && !queues {
				small = append(small, s)
			}
		}
	}
	async := func(s rest.SubtaskCheckpoint) float64 { return float64(s.Times.Async) / 1000 }
	if len(small) > 0 {
		closing = fromSeconds(median(each(small, async)))
		j.storage.latency = measured(min(closing+controlDelay, day), "async time of %d small writes, plus %v assumed to trigger and acknowledge", len(small), controlDelay)
	}
	if len(bulk) == 0 {
		if slices.ContainsFunc(j.stages, func(st *stage) bool { return float64(st.state.value) >= bulkState }) {
			j.caveat("The speed of storage is a placeholder. To measure it, add the replies to GET /jobs/ID/checkpoints/details/N/subtasks/VERTEX.")
		}
		return
	}
	// The largest states decide how long a checkpoint takes, so the speeds should be theirs.
	largest := slices.MaxFunc(bulk, func(a, b rest.SubtaskCheckpoint) int { return cmp.Compare(a.Sizes().State(), b.Sizes().State()) })
	bulk = slices.DeleteFunc(bulk, func(s rest.SubtaskCheckpoint) bool { return s.Sizes().State() < largest.Sizes().State()/2 })
	const tick = 0.001 // of Flink's clock
	j.storage.capture = measured(medianSpeed(bulk, func(s rest.SubtaskCheckpoint) float64 {
		return s.Sizes().State() / max(float64(s.Times.Sync)/1000, tick)
	}), "state ÷ sync time, median of %d", len(bulk))
	j.storage.bandwidth = measured(medianSpeed(bulk, func(s rest.SubtaskCheckpoint) float64 {
		return s.Sizes().Written() / max(async(s)-closing.Seconds(), tick)
	}), "bytes written ÷ async time, median of %d", len(bulk))
}

func (j *job) isSavepoint(id rest.Count) bool {
	return slices.ContainsFunc(j.capture.Checkpoints, func(c rest.Checkpoint) bool { return c.ID == id && c.Savepoint })
}

func medianSpeed(writes []rest.SubtaskCheckpoint, speed func(rest.SubtaskCheckpoint) float64) units.ByteRate {
	return units.ByteRate(significant(median(each(writes, speed))))
}
