package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/sim"
	"github.com/snapbench/snapbench/harness/internal/engine/run"
	"github.com/snapbench/snapbench/harness/shell"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/results"
)

// sameInterval is the share by which intervals may differ and count as one.
const sameInterval = 0.01

// probe measures an algorithm at one interval, or says what trouble it had there.
// If the figures at saturation are already known, it takes them from there.
func (l *lab) probe(ctx context.Context, spec algorithms.Spec, interval time.Duration, known *Probe) (Probe, *Unranked, error) {
	seeds := l.scenario.Run.Seeds
	atLoad := seeds
	if l.paced && l.Limits == (Limits{}) { // Those runs then only inform, and do not decide.
		atLoad = min(seeds, 2)
	}
	samples, err := inParallel(seeds, func(i int) (s sample, err error) {
		if known == nil {
			err = l.sampleSaturated(ctx, spec, l.setting(interval, uint64(i)+1, true), &s)
		}
		if err == nil && s.trouble == nil && l.paced && i < atLoad {
			err = l.sampleAtLoad(ctx, spec, l.setting(interval, uint64(i)+1, false), &s)
		}
		return s, err
	})
	if errors.Is(err, sim.ErrTooLarge) { // The first baseline was not, so the algorithm or the interval is the cause.
		samples, err = append(samples, sample{trouble: &Unranked{Status: results.NotApplicable, Reason: err.Error()}}), nil
	}
	if err != nil {
		return Probe{}, nil, fmt.Errorf("running %s every %s: %w", spec.Name, units.FormatDuration(interval), err)
	}
	var trouble *Unranked
	for _, s := range samples {
		if s.trouble != nil && (trouble == nil || s.trouble.Fault != nil && trouble.Fault == nil) {
			trouble = s.trouble
		}
	}
	if trouble != nil {
		trouble.Algorithm, trouble.Reason = spec.Name, fmt.Sprintf("at an interval of %s, %s", Seconds(interval.Seconds()), trouble.Reason)
		return Probe{}, trouble, nil
	}
	return summarize(Seconds(interval.Seconds()), samples, atLoad, known), nil, nil
}

// summarize takes the figures at the scenario's load from the first atLoad samples.
func summarize(interval Seconds, samples []sample, atLoad int, known *Probe) Probe {
	each := func(figure func(sample) float64) []float64 {
		values := make([]float64, len(samples))
		for i, s := range samples {
			values[i] = figure(s)
		}
		return values
	}
	mean := func(figure func(sample) float64) results.Estimate { return results.NewEstimate(each(figure)) }
	worst := func(figure func(sample) float64) results.Estimate {
		e, most := mean(figure), slices.Max(each(figure))
		return results.Estimate{Mean: most, Low: e.Low, High: max(e.High, most), N: e.N}
	}
	stretched := func(figure func(sample) float64) Seconds {
		if achieved := Seconds(mean(figure).Mean); achieved > interval*(1+sameInterval) {
			return Seconds(roundUp(achieved.Duration()).Seconds())
		}
		return interval
	}
	p := Probe{
		Achieved:  stretched(func(s sample) float64 { return s.achieved }),
		Cost:      mean(func(s sample) float64 { return s.cost }),
		Duration:  mean(func(s sample) float64 { return s.duration }),
		Read:      mean(func(s sample) float64 { return s.read }),
		lead:      mean(func(s sample) float64 { return s.lead }),
		untouched: mean(func(s sample) float64 { return s.untouched }).Mean,
	}
	if known != nil {
		p = *known
	}
	samples = samples[:atLoad]
	p.Interval, p.AchievedAtLoad = interval, stretched(func(s sample) float64 { return s.achievedAtLoad })
	p.P99 = Seconds(floats.Sum(each(func(s sample) float64 { return s.p99 })) / float64(len(samples))) // which may be infinite
	p.slowest = worst(func(s sample) float64 { return s.slowest })
	p.commitLag = worst(func(s sample) float64 { return s.commitLag })
	return p
}

func (l *lab) sampleSaturated(ctx context.Context, spec algorithms.Spec, with setting, s *sample) error {
	var cuts cutWatcher
	// The crash comes too late to disturb the other figures, and the run ends before
	// the work is redone: the pace of that is known.
	crash := &run.Failures{At: []time.Duration{with.end() - 1}, Restart: 2 * with.duration}
	seen, err := l.run(ctx, with, run.Config{Algorithm: spec, Failures: crash, WatchCut: cuts.watch})
	if err != nil {
		return err
	}
	run := results.NewRun(spec, with.seed, l.paced, seen)
	if s.trouble = l.trouble(run, seen, with); s.trouble != nil {
		return nil
	}
	baseline, err := l.baseline(ctx, with)
	if err != nil {
		return err
	}
	s.atSaturation(seen, baseline, cuts)
	s.atLoad(run, seen)
	return nil
}

func (l *lab) sampleAtLoad(ctx context.Context, spec algorithms.Spec, with setting, s *sample) error {
	seen, err := l.run(ctx, with, run.Config{Algorithm: spec})
	if err != nil {
		return err
	}
	run := results.NewRun(spec, with.seed, false, seen)
	if s.trouble = l.trouble(run, seen, with); s.trouble == nil {
		s.atLoad(run, seen)
	}
	return nil
}

// trouble says why a run's figures cannot be used, if they cannot. A growing backlog
// is no such reason: it is a figure.
func (l *lab) trouble(run results.Run, seen results.Observation, with setting) *Unranked {
	expired := slices.ContainsFunc(seen.Snapshots, func(s results.Snapshot) bool { return s.Outcome == results.Expired })
	switch {
	case run.Status.Fault():
		fault := &results.Fault{Seed: run.Seed, Saturated: run.Saturated}
		if l.repeat != "" {
			fault.Command = l.repeat + " " + shell.Join(
				"--set", "snapshot.interval="+units.FormatDuration(with.interval), "--set", "run.warmup="+units.FormatDuration(with.warmup),
				"--set", "run.duration="+units.FormatDuration(with.duration), "--algorithms", run.Algorithm, "--seed", fmt.Sprint(run.Seed))
		}
		return &Unranked{Status: run.Status, Reason: run.Reason, Fault: fault}
	case expired:
		return &Unranked{Status: results.NoSnapshots, Reason: "snapshots reach snapshot.timeout, which is " + units.FormatDuration(l.scenario.Snapshot.Timeout)}
	case run.Status == results.NoSnapshots:
		return &Unranked{Status: run.Status, Reason: fmt.Sprintf("none completed in %s; lengthen run.duration", Seconds(with.duration.Seconds()))}
	case newRhythm(seen).periods < 2:
		return &Unranked{Status: results.NoSnapshots, Reason: "too few complete to be measured; lengthen run.duration"}
	case slices.Contains(run.Growing, results.Durations):
		return &Unranked{Status: results.Diverging, Reason: run.Reason}
	}
	return nil
}
