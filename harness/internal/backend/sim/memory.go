package sim

import (
	"cmp"
	"fmt"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/node"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/memory"
	"github.com/snapbench/snapbench/harness/units"
)

const (
	// What the engine allocates before the first step, with the leanest plug-ins.
	bytesPerProcess = 800
	bytesPerChannel = 150

	// Each message in flight may come to be an event on the clock, whose arrays grow
	// without asking.
	bytesPerEvent = 32

	growthPerCheck = units.MiB
)

// claimMemory sets aside what the processes and channels of g take when idle.
func claimMemory(g *algorithms.Graph) (release func(), err error) {
	size := units.Bytes(g.Processes())*bytesPerProcess + units.Bytes(g.Channels())*bytesPerChannel
	if release, err = memory.Claim(size); err != nil {
		err = fmt.Errorf("%d processes and %d channels need about %s: %w", g.Processes(), g.Channels(), memory.Format(size), err)
	}
	return release, err
}

// grow comes before the runtime allocates, and so can end a run in the middle of a step.
func (l *limits) grow(size units.Bytes, now time.Duration, counts node.Counts, latest part.Cut) error {
	if l.grown += size; l.grown >= growthPerCheck {
		l.grown = 0
		l.run.Fail(cmp.Or(l.ctx.Err(), l.checkSize(now, counts, latest)))
		l.checkMemory(size, now, counts)
	}
	return l.run.Err()
}

// checkMemory comes after the other limits, which end a run alike on every machine.
func (l *limits) checkMemory(more units.Bytes, now time.Duration, counts node.Counts) {
	if l.run.Err() != nil {
		return
	}
	if err := memory.Check(more + units.Bytes(counts.InFlight)*bytesPerEvent); err != nil {
		held := fmt.Sprintf("%d processes had %d messages in flight", l.run.System.Graph.Processes(), counts.InFlight)
		if recorded := counts.Recorded - l.recordedBefore; recorded > 0 {
			held += fmt.Sprintf(" and %d recorded", recorded)
		}
		l.run.Fail(fmt.Errorf("by %v %s: %w", now.Round(time.Microsecond), held, err))
	}
}
