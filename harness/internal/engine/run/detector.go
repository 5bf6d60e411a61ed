package run

import (
	"time"

	"github.com/snapbench/snapbench/harness/internal/engine/fault"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// Detector inspects each snapshot for a stable property, and holds what it
// claims against ground truth.
type Detector struct {
	system      *workloads.System
	truth       workloads.Observer
	from, until time.Duration
	judged      map[verdict]bool
	found       results.Detections
}

type verdict struct {
	claim workloads.Claim
	right bool
}

// Observed begins the ground truth, and returns the system whose processes report to it.
func (d *Detector) Observed() (*workloads.System, error) {
	system := *d.system
	d.judged = map[verdict]bool{}
	return &system, fault.Guard(func() error {
		d.truth = system.Property.Observe()
		system.Start = d.truth.Start
		return nil
	})
}

// inspect judges the claims of a snapshot that has just completed. It calls the
// workload, which may panic.
func (d *Detector) inspect(now time.Duration, cut part.Cut) error {
	claims, err := d.system.Property.Inspect(cut.States(d.system), cut.Payloads())
	if err != nil {
		return fault.Failed("the snapshot could not be inspected: %v", err)
	}
	for _, claim := range claims {
		since, right := d.truth.Since(claim)
		if d.judged[verdict{claim, right}] {
			continue
		}
		d.judged[verdict{claim, right}] = true
		switch {
		case !right:
			d.found.False++
		case d.from <= since && since < d.until:
			// A step is worked out as it begins, so since may lie just ahead.
			d.found.Delays = append(d.found.Delays, max(now-since, 0))
		}
	}
	return nil
}
