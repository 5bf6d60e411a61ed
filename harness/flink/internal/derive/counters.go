package derive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/snapbench/snapbench/harness/flink/internal/rest"
)

// youngJob is the age in seconds below which start-up weighs on the counters.
const youngJob = 10

// task is what a subtask has done since it started. Times are in seconds.
type task struct {
	recordsIn, recordsOut, bytesIn, bytesOut float64
	busy, idle, backpressured, elapsed       float64

	timed bool // Flink knows its busy time, which it does not for an old-style source
	host  string
}

// newTask takes one of n equal shares of the counters.
func newTask(c rest.Counters, n float64, runningMillis rest.Count) task {
	t := task{
		recordsIn: float64(c.RecordsIn) / n, recordsOut: float64(c.RecordsOut) / n,
		bytesIn: float64(c.BytesIn) / n, bytesOut: float64(c.BytesOut) / n,
		busy: c.Busy.Value / 1000 / n, idle: c.Idle.Value / 1000 / n, backpressured: c.Backpressured.Value / 1000 / n,
	}
	// The three times are sampled with the counts, whereas a duration runs from
	// deployment until the reply, which can be many seconds after the sample.
	t.elapsed = t.busy + t.idle + t.backpressured
	if t.timed = c.Busy.Known && t.elapsed > 0; !t.timed {
		t.elapsed = max(float64(runningMillis)/1000, t.elapsed)
	}
	return t
}

// handled counts the records that a task's busy time was spent on.
func (st *stage) handled(t task) float64 {
	if st.isSource() {
		return t.recordsOut
	}
	return t.recordsIn
}

// total adds up the stage's tasks.
func (st *stage) total() task {
	sum := task{timed: len(st.tasks) > 0}
	for _, t := range st.tasks {
		sum.recordsIn += t.recordsIn
		sum.recordsOut += t.recordsOut
		sum.bytesIn += t.bytesIn
		sum.bytesOut += t.bytesOut
		sum.busy += t.busy
		sum.idle += t.idle
		sum.backpressured += t.backpressured
		sum.elapsed += t.elapsed
		sum.timed = sum.timed && t.timed
	}
	return sum
}

// counted reports whether any record has been seen to cross an edge.
func (j *job) counted() bool {
	return slices.ContainsFunc(j.stages, func(st *stage) bool { return st.total().recordsOut > 0 })
}

func (j *job) readCounters() error {
	for _, id := range slices.Sorted(maps.Keys(j.capture.Vertices)) {
		if !slices.ContainsFunc(j.stages, func(st *stage) bool { return st.id == id }) {
			return fmt.Errorf("vertex %.60q is not in the plan; give the files of one job, with the reply to GET /jobs/ID", j.capture.Vertices[id].Name)
		}
	}
	for _, st := range j.stages {
		j.readTasks(st)
	}
	if state := j.capture.About().State; state != "" && state != "RUNNING" {
		j.caveat("The job is %.20s, so the counters are those of its last attempt.", state)
	}
	if !j.counted() {
		j.caveat("Rates, record sizes and service times are placeholders, so the results say nothing about this job until they are edited. %s", j.whyUncounted())
		return nil
	}
	var age float64
	for _, st := range j.stages {
		age = max(age, st.total().elapsed/st.instances())
		if !st.perTask && st.instances() > 1 {
			j.caveat("Skew and slow subtasks are unknown. For those, add the reply to GET /jobs/ID/vertices/VERTEX for each vertex.")
		}
	}
	if age < youngJob {
		j.caveat("The counters cover only %.1f s, in which start-up weighs heavily. Import again once the job has run for a minute.", age)
	}
	return nil
}

func (j *job) whyUncounted() string {
	switch {
	case j.capture.Job == nil:
		return "To measure them, add the reply to GET /jobs/ID."
	case !slices.ContainsFunc(j.stages, func(st *stage) bool { return !st.isSource() }):
		return "Flink counts only the records between vertices, and this job has no edge."
	}
	return "The counters are all zero: Flink fetches them lazily, so ask twice, while records flow."
}

func (j *job) readTasks(st *stage) {
	if subtasks := j.capture.Vertices[st.id].Subtasks; len(subtasks) == st.parallelism.value {
		for _, s := range subtasks {
			t := newTask(s.Metrics, 1, cmp.Or(s.TimeIn.Running, s.Duration))
			t.host = s.TaskManager
			st.tasks = append(st.tasks, t)
		}
		if st.perTask = st.handled(st.total()) > 0; st.perTask {
			return
		}
	}
	v, ok := j.vertex(st.id)
	if !ok {
		return
	}
	if v.Metrics.Pending() && v.Metrics.RecordsIn+v.Metrics.RecordsOut > 0 {
		j.caveat("Flink had the counters of only some subtasks of %s. Import again.", st.name)
	}
	hosts := st.tasks
	st.tasks = slices.Repeat([]task{newTask(v.Metrics, st.instances(), v.Duration)}, st.parallelism.value)
	for i, t := range hosts {
		st.tasks[i].host = t.host
	}
}
