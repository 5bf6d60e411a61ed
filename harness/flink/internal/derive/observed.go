package derive

import (
	"time"

	"github.com/snapbench/snapbench/harness/flink/internal/rest"
)

// writeObserved records how the job's checkpoints went, for compare to check
// its prediction against. Nothing else in the scenario depends on these figures.
func (j *job) writeObserved(d *document) {
	if j.capture.History == nil {
		j.caveat("There are no observed checkpoints to check the prediction against. Add the reply to GET /jobs/ID/checkpoints.")
		return
	}
	completed, expired := j.completed(), 0
	for _, c := range j.capture.History.Recent {
		if c.Expired() {
			expired++
		}
	}
	if len(completed)+expired == 0 {
		j.caveat("The job's history has no completed checkpoint to check the prediction against.")
		return
	}
	const history = "in the job's recent history"
	d.section("observed")
	put(d, "algorithm", j.schedule.algorithm)
	put(d, "completed", measured(len(completed), history))
	if expired > 0 {
		put(d, "expired", measured(expired, history))
	}
	if len(completed) > 0 {
		duration := median(each(completed, func(c rest.Checkpoint) float64 { return float64(c.Duration) / 1000 }))
		put(d, "duration", measured(fromSeconds(duration).Round(time.Microsecond), "median end-to-end duration"))
		put(d, "in_flight", measured(toBytes(median(each(completed, func(c rest.Checkpoint) float64 { return float64(c.Persisted) }))), "median persisted in-flight data"))
	}
	put(d, "throughput", j.throughput())
}

// throughput is left out while much of what the sources have sent only filled the buffers.
func (j *job) throughput() fact[float64] {
	var records float64
	filled := 10 * j.drain()
	for _, st := range j.stages {
		if !j.counted() || st.saturated && st.total().elapsed/st.instances() < filled {
			return fact[float64]{}
		}
		records += st.rate.value * st.instances()
	}
	return measured(records, "records a second, over all sources")
}
