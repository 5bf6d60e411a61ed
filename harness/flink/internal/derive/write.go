package derive

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/scenario"
)

const maxFanOut = 1000

func (j *job) write() []byte {
	d := &document{}
	d.line("version: 1", "")
	d.line("name: "+format(cmp.Or(strings.TrimSpace(fmt.Sprintf("%.100s", oneLine(j.capture.About().Name))), "flink-job")), "")
	j.writeNotes(d)
	put(d, "algorithms", restate(j.schedule.algorithm, verbatim("["+j.schedule.algorithm.value+"]")))

	d.section("workload")
	d.line("kind: pipeline", "")
	d.line("stages:", "")
	for i, st := range j.stages {
		j.writeStage(d, st, j.stages[:i])
	}
	j.writeNetwork(d)

	d.section("storage")
	put(d, "capture", j.storage.capture)
	put(d, "latency", j.storage.latency)
	put(d, "bandwidth", j.storage.bandwidth)

	d.section("snapshot")
	put(d, "interval", j.schedule.interval)
	put(d, "min_pause", j.schedule.minPause)
	put(d, "timeout", j.schedule.timeout)
	put(d, "concurrent", j.schedule.concurrent)
	put(d, "aligned_timeout", j.schedule.alignedTimeout)

	d.section("run")
	put(d, "warmup", j.extent.warmup)
	put(d, "duration", j.extent.duration)
	put(d, "seeds", j.extent.seeds)

	j.writeObserved(d)
	return []byte(j.preamble() + d.String())
}

func (j *job) preamble() string {
	text := comment(fmt.Sprintf("Imported from %s. Each value is measured (from the job's counters), configured (from its settings or graph) or assumed.",
		strings.TrimSpace(fmt.Sprintf("Flink %.20s", j.version))))
	return text + comment("Never modelled: subtasks that compete for a CPU or a network card, and garbage collection.")
}

// writeNotes puts the caveats where the scenario's results repeat them.
func (j *job) writeNotes(d *document) {
	if len(j.caveats) > 0 {
		d.line("notes:", "not modelled, or not known, in this job; remove each as you settle it")
	}
	for _, caveat := range j.caveats {
		d.line("  - "+format(caveat), "")
	}
}

func (j *job) writeStage(d *document, st *stage, earlier []*stage) {
	d.indent = 4
	d.line("- name: "+format(st.name), fmt.Sprintf("%.80s", st.title))
	d.indent = 6
	put(d, "parallelism", st.parallelism)
	batch := float64(st.batchIn())
	if st.saturated {
		put(d, "rate", restate(st.rate, "max"))
	} else {
		put(d, "rate", batched(st.rate, 1/batch, batch))
	}
	if senders := st.senders(); len(senders) > 0 && !slices.Equal(senders, earlier[len(earlier)-1:]) {
		names := each(senders, func(from *stage) string { return format(from.name) })
		put(d, "from", configured(verbatim("["+strings.Join(names, ", ")+"]"), "the job's graph"))
	}
	put(d, "input", st.spread)
	put(d, "hot_share", st.hotShare)
	service := batched(st.service, batch, batch)
	put(d, "service", restate(service, max(fromSeconds(significant(service.value)), time.Nanosecond)))
	var factors []string
	for _, i := range slices.Sorted(maps.Keys(st.slow.value)) {
		factors = append(factors, fmt.Sprintf("%d: %s", i, format(st.slow.value[i])))
	}
	put(d, "slow", restate(st.slow, verbatim("{"+strings.Join(factors, ", ")+"}")))
	if len(st.readers) > 0 {
		j.writeOutput(d, st)
	}
	if st.state.value > 0 {
		put(d, "state", st.state)
		put(d, "increment", st.increment)
	}
}

// writeOutput states selectivity as a filter followed by a whole fan-out.
func (j *job) writeOutput(d *document, st *stage) {
	yield := cmp.Or(st.selectivity, assumed(1.0, "its records are batched differently from those that it reads"))
	yield.value = significant(yield.value * float64(st.batchIn()) / float64(st.batch))
	yield = within(j, "The fan-out of "+st.name, yield, 0, maxFanOut)
	fanOut := max(math.Ceil(yield.value), 1)
	if kept := significant(yield.value / fanOut); kept < 1 {
		// It is what is kept that needs the digits: 0.99999 is not 1.
		put(d, "drop", restate(yield, verbatim(fmt.Sprintf("%.12g", 1-kept))))
	}
	if fanOut > 1 {
		put(d, "fan_out", restate(yield, fanOut))
	}
	size := batched(st.recordSize, float64(st.batch), float64(st.batch))
	put(d, "record_size", restate(size, max(toBytes(size.value), 1)))
}

// batched scales a figure of one record of Flink's to a batch of them.
func batched(f fact[float64], factor, batch float64) fact[float64] {
	if f.known() && batch > 1 {
		f.value, f.basis = f.value*factor, fmt.Sprintf("%s; for batches of %.0f", f.basis, batch)
	}
	return f
}

func (j *job) writeNetwork(d *document) {
	d.section("network")
	placement := j.placement()
	put(d, "placement", placement)
	if placement.value != scenario.Single {
		put(d, "netem", assumed(verbatim("delay 100us"), "one data centre; Flink does not report it"))
	}
	d.line("flow:", "")
	d.indent = 4
	d.line("kind: flink", "")
	put(d, "segment", j.flow.segment)
	put(d, "exclusive", j.flow.exclusive)
	put(d, "floating", j.flow.floating)
	put(d, "max_per_channel", j.flow.maxPerChannel)
	put(d, "flush", j.flow.flush)
	put(d, "debloat", j.flow.debloat)
	put(d, "debloat_start", j.flow.debloatStart)
}
