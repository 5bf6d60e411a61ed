package derive

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/flink/internal/conf"
	"github.com/snapbench/snapbench/harness/flink/internal/rest"
)

// schedule is how and when the job takes checkpoints.
type schedule struct {
	algorithm                                   fact[string]
	interval, minPause, timeout, alignedTimeout fact[time.Duration]
	concurrent                                  fact[int]
}

// The algorithms that are Flink's modes.
const (
	aligned     = "barrier"
	unaligned   = "barrier-unaligned"
	hybrid      = "barrier-hybrid"
	atLeastOnce = "barrier-at-least-once"
)

const assumedInterval = 10 * time.Second

func (j *job) readSchedule() {
	s := &j.schedule
	switch config := j.capture.CheckpointConfig; {
	case config == nil:
		j.scheduleFromSettings()
	case config.Off():
		j.scheduleFromSettings()
		s.interval = assumed(assumedInterval, "checkpointing is off")
		j.caveat("Checkpointing is off in this job. The scenario shows what a checkpoint every %v would cost.", assumedInterval)
	default:
		j.scheduleFromJob(config)
	}
	if s.interval.value <= 0 {
		s.interval = assumed(assumedInterval, "none is configured")
		j.caveat("No checkpoint interval is configured, though the job's code may set one. Add the reply to GET /jobs/ID/checkpoints/config, or edit snapshot.interval.")
	}
	s.interval = within(j, "interval", s.interval, time.Millisecond, year)
	s.minPause = within(j, "min_pause", s.minPause, 0, year)
	s.timeout = within(j, "timeout", s.timeout, time.Millisecond, year)
	s.concurrent = within(j, "concurrent", s.concurrent, 1, 1000)
	if s.algorithm.value == unaligned && s.alignedTimeout.value > 0 {
		s.algorithm.value = hybrid
		s.alignedTimeout = within(j, "aligned_timeout", s.alignedTimeout, 0, year)
	} else {
		s.alignedTimeout = fact[time.Duration]{}
	}
}

// scheduleFromJob goes before any file, since it includes what the job's code sets.
func (j *job) scheduleFromJob(c *rest.CheckpointConfig) {
	const source = "the job's checkpoint configuration"
	span := func(ms rest.Gauge, byDefault time.Duration) fact[time.Duration] {
		if !ms.Known {
			return assumed(byDefault, "Flink's default")
		}
		return configured(fromSeconds(ms.Value/1000), source)
	}
	exactlyOnce, err := parseMode(c.Mode)
	if err != nil {
		j.err = cmp.Or(j.err, fmt.Errorf("%s: mode: %.40q %w", source, c.Mode, err))
	}
	j.schedule = schedule{
		algorithm: configured(algorithmFor(exactlyOnce, c.Unaligned), source),
		interval:  span(c.Interval, 0), minPause: span(c.MinPause, 0),
		timeout: span(c.Timeout, 10*time.Minute), alignedTimeout: span(c.AlignedTimeout, 0),
		concurrent: assumed(1, "Flink's default"),
	}
	if c.Concurrent.Known {
		j.schedule.concurrent = configured(int(min(c.Concurrent.Value, 1e9)), source)
	}
}

func (j *job) scheduleFromSettings() {
	exactlyOnce := setting(j, parseMode, true, checkpointing+"mode")
	overtakes := setting(j, conf.Switch, false, checkpointing+"unaligned.enabled", checkpointing+"unaligned")
	decisive := overtakes
	if overtakes.isAssumed() || !exactlyOnce.value {
		decisive = exactlyOnce
	}
	j.schedule = schedule{
		algorithm:      restate(decisive, algorithmFor(exactlyOnce.value, overtakes.value)),
		interval:       setting(j, conf.Duration, 0, checkpointing+"interval"),
		minPause:       setting(j, conf.Duration, 0, checkpointing+"min-pause"),
		timeout:        setting(j, conf.Duration, 10*time.Minute, checkpointing+"timeout"),
		alignedTimeout: setting(j, conf.Duration, 0, checkpointing+"aligned-checkpoint-timeout", checkpointing+"alignment-timeout"),
		concurrent:     setting(j, conf.Count, 1, checkpointing+"max-concurrent-checkpoints"),
	}
}

func parseMode(text string) (exactlyOnce bool, err error) {
	if exactlyOnce = strings.EqualFold(text, "EXACTLY_ONCE"); exactlyOnce || strings.EqualFold(text, "AT_LEAST_ONCE") {
		return exactlyOnce, nil
	}
	return false, errors.New("is neither EXACTLY_ONCE nor AT_LEAST_ONCE")
}

func algorithmFor(exactlyOnce, overtakes bool) string {
	switch {
	case !exactlyOnce:
		return atLeastOnce
	case overtakes:
		return unaligned
	}
	return aligned
}
