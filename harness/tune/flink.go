package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/snapbench/snapbench/harness"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/shell"
	"github.com/snapbench/snapbench/harness/units"
)

// FlinkMode is a way in which Flink takes checkpoints.
type FlinkMode string

// Flink's modes.
const (
	Aligned        FlinkMode = "aligned"
	Unaligned      FlinkMode = "unaligned"
	AlignedTimeout FlinkMode = "aligned-timeout" // aligned, and unaligned after a time
	AtLeastOnce    FlinkMode = "at-least-once"
)

// debloatTarget is Flink's default.
const debloatTarget = time.Second

// lines returns the configuration of a mode, with the settings of s that the
// recommendation rests on.
func (mode FlinkMode) lines(s *scenario.Scenario, interval time.Duration) (lines []string) {
	if mode == "" || interval < leastInterval {
		return nil
	}
	set := func(key, value string) { lines = append(lines, key+": "+value) }
	const checkpointing, debloat = "execution.checkpointing.", "taskmanager.network.memory.buffer-debloat."

	set(checkpointing+"interval", flinkDuration(interval))
	// A longer pause in the job would hold the interval back. A very short one here
	// stands for the JobManager's own delay, which is no option to set.
	set(checkpointing+"min-pause", flinkDuration(s.Snapshot.MinPause.Truncate(100*time.Millisecond)))
	if mode == AtLeastOnce {
		set(checkpointing+"mode", "AT_LEAST_ONCE")
	} else {
		set(checkpointing+"mode", "EXACTLY_ONCE")
	}
	set(checkpointing+"unaligned.enabled", fmt.Sprint(mode == Unaligned || mode == AlignedTimeout))
	switch mode {
	case Unaligned:
		set(checkpointing+"aligned-checkpoint-timeout", flinkDuration(0))
	case AlignedTimeout:
		set(checkpointing+"aligned-checkpoint-timeout", flinkDuration(s.Snapshot.AlignedTimeout))
	}
	if s.Snapshot.Concurrent > 1 {
		set(checkpointing+"max-concurrent-checkpoints", fmt.Sprint(s.Snapshot.Concurrent))
	}
	if flow := s.Network.Flow; flow.Kind == scenario.FlinkFlow {
		set(debloat+"enabled", fmt.Sprint(flow.Debloat > 0))
		if flow.Debloat > 0 {
			set(debloat+"target", flinkDuration(flow.Debloat))
		}
	}
	return lines
}

// flinkDuration writes a whole number, as Flink takes no other.
func flinkDuration(d time.Duration) string {
	if d%time.Second == 0 {
		return fmt.Sprintf("%d s", d/time.Second)
	}
	return fmt.Sprintf("%d ms", (d+time.Millisecond-1)/time.Millisecond)
}

// debloating tunes Flink's modes with debloating the other way round.
func (t *tuner) debloating(ctx context.Context, s *scenario.Scenario, modes []harness.Candidate, throughput float64) (*Debloating, error) {
	other, d := *s, &Debloating{Enabled: s.Network.Flow.Debloat == 0}
	other.Network.Flow.Debloat = 0
	if d.Enabled {
		other.Network.Flow.Debloat = debloatTarget
	}
	repeat := t.Repeat
	if repeat != "" {
		repeat += " " + shell.Join("--set", "network.flow.debloat="+units.FormatDuration(other.Network.Flow.Debloat))
	}
	var err error
	d.Ranking, d.Throughput, err = t.rank(ctx, &other, repeat, modes)
	d.Throughput /= throughput
	return d, err
}
