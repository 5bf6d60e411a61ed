package derive

import (
	"math"
	"slices"
	"strings"
)

const (
	assumedRate       = 1000
	assumedRecordSize = 100
	silentRate        = 0.01 // for a source that has sent nothing, since a rate cannot be 0

	// A source that waits for input less than this share of its time has a backlog.
	backloggedIdleShare = 0.05
	// Backpressure for less of the time is put down to checkpoints and start-up.
	heldShare = 0.1
	// Smaller differences between counters are put down to the records in flight.
	countNoise = 0.01
)

func (j *job) deriveTraffic() {
	for _, st := range j.stages {
		if !st.isSource() {
			j.chooseSpread(st)
		}
	}
	sent := map[*stage]float64{} // records a second
	for _, st := range j.stages {
		inflow := st.inflow(sent)
		if st.isSource() {
			j.deriveRate(st)
			inflow = st.rate.value * st.instances()
		}
		j.deriveService(st, inflow)
		if len(st.readers) > 0 {
			j.deriveRecordSize(st)
			st.deriveSelectivity()
		}
		j.keepLoad(st)
		sent[st] = inflow * st.yield()
		if strings.Contains(strings.ToLower(st.title), "window") {
			j.caveat("%s seems to have windows. Their results are modelled as a steady flow, without the bursts when they fire.", st.name)
		}
	}
	j.checkBottleneck()
}

// copies is how many instances of st get each record sent to it.
func (st *stage) copies() float64 {
	if st.spread.value == "broadcast" {
		return st.instances()
	}
	return 1
}

// inflow is what reaches st in the model, given what each stage sends.
func (st *stage) inflow(sent map[*stage]float64) float64 {
	var records float64
	for _, from := range st.senders() {
		records += sent[from] * st.copies()
	}
	return records
}

func (st *stage) yield() float64 {
	if st.selectivity.known() {
		return st.selectivity.value
	}
	return 1
}

// deriveRate divides counters, because Flink's per-second metrics are averages
// over a minute that read low in a younger job.
func (j *job) deriveRate(st *stage) {
	all := st.total()
	switch {
	case !j.counted():
		st.rate = assumed[float64](assumedRate, "a placeholder")
		return
	case all.recordsOut == 0 || all.elapsed == 0:
		st.rate = assumed(silentRate, "no record of it was counted")
		j.caveat("No record of %s was counted, so it is modelled as all but silent.", st.name)
		return
	}
	st.rate = measured(all.recordsOut/all.elapsed, "records sent ÷ time")

	active := stage{tasks: slices.DeleteFunc(slices.Clone(st.tasks), func(t task) bool { return t.recordsOut == 0 })}
	times := active.total()
	held, idle := times.backpressured/times.elapsed, times.idle/times.elapsed
	// Input just above capacity leaves a source idle for as long as the buffers take to fill.
	overloads := held > heldShare && j.busiestFrom(st) > 0.9
	st.saturated = all.timed && idle < backloggedIdleShare || !all.timed && held > 0.5 || overloads
	if st.saturated {
		st.rate = measured(st.rate.value, "backpressured %.0f%% of the time, idle %.0f%%", 100*held, 100*idle)
	} else if held > heldShare {
		j.caveat("%s is backpressured %.0f%% of the time. At its mean rate it will not be, so set its rate to max to see those spells.", st.name, 100*held)
	}
	most := slices.Max(each(st.tasks, func(t task) float64 { return t.recordsOut }))
	if ratio := most * st.instances() / all.recordsOut; ratio > 1.25 && !st.saturated || len(active.tasks) < len(st.tasks) {
		j.caveat("The busiest subtask of %s sends %.1f times the mean, but all are modelled alike.", st.name, ratio)
	}
}

// deriveRecordSize prefers a reader's counters, since a sender's bytes cover every copy on every edge.
func (j *job) deriveRecordSize(st *stage) {
	var copies float64
	for _, reader := range st.readers {
		if got := reader.total(); len(reader.inputs) == 1 && got.recordsIn > 0 && got.bytesIn > 0 {
			st.recordSize = measured(got.bytesIn/got.recordsIn, "bytes ÷ records, as read")
			return
		}
		copies += reader.copies()
	}
	if all := st.total(); all.recordsOut > 0 && all.bytesOut > 0 {
		st.recordSize = measured(all.bytesOut/all.recordsOut/copies, "bytes ÷ records, as sent")
		return
	}
	st.recordSize = assumed[float64](assumedRecordSize, "a placeholder")
}

func (st *stage) deriveSelectivity() {
	if all := st.total(); all.recordsIn > 0 && !st.isSource() && math.Abs(all.recordsOut/all.recordsIn-1) > countNoise {
		st.selectivity = measured(all.recordsOut/all.recordsIn, "%.3g records out for each one in", all.recordsOut/all.recordsIn)
	}
}

// keepLoad corrects for a stage that gets more or fewer records in the model
// than in Flink, as with side outputs: here every reader gets every record.
func (j *job) keepLoad(st *stage) {
	var modelled float64
	branches := len(st.inputs) > 1
	for _, from := range st.senders() {
		modelled += from.total().recordsOut * st.copies()
		branches = branches || len(from.readers) > 1
	}
	share := st.total().recordsIn / modelled
	if !branches || modelled == 0 || math.Abs(share-1) < 0.1 {
		return
	}
	j.caveat("%s reads %.3g records for each one sent to it in the model. Its service time and output are scaled to match, which keeps its load but not its queues.", st.name, share)
	st.service.value *= share
	st.service.basis += ", scaled to its share of the records"
	if len(st.readers) > 0 {
		st.selectivity = measured(st.yield()*share, "records out ÷ records sent to it")
	}
}

// busiestFrom is the largest busy share of any subtask that a source's records reach.
func (j *job) busiestFrom(source *stage) (busiest float64) {
	reached := map[*stage]bool{source: true}
	for _, st := range j.stages {
		if !reached[st] {
			continue
		}
		for _, reader := range st.readers {
			reached[reader] = true
		}
		for _, t := range st.tasks {
			if t.timed {
				busiest = max(busiest, t.busy/t.elapsed)
			}
		}
	}
	return busiest
}

// checkBottleneck looks for backpressure that no service time explains.
func (j *job) checkBottleneck() {
	saturated := slices.DeleteFunc(slices.Clone(j.stages), func(st *stage) bool { return !st.saturated })
	for _, source := range saturated {
		if busiest := j.busiestFrom(source); busiest < 0.8 {
			j.caveat("%s is saturated, but no subtask is busy over %.0f%% of the time. The limit is something not modelled, such as the network or asynchronous I/O, or it moves between subtasks.", source.name, 100*busiest)
		}
	}
	if len(saturated) > 1 {
		j.caveat("Several sources are saturated, and the ratio of their rates is not kept.")
	}
}
