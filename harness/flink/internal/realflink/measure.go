package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/snapbench/snapbench/harness/flink/internal/rest"
)

// validationCase is a job, the scenario that describes it, and what Flink did.
type validationCase struct {
	Flink    string          `json:"flink"`
	Flags    string          `json:"flags"`
	Scenario json.RawMessage `json:"scenario"`
	Measured measurement     `json:"measured"`
}

type measurement struct {
	Checkpoints int     `json:"checkpoints"`
	Throughput  float64 `json:"throughput_per_s"`
	Duration    spread  `json:"duration_ms"`
	InFlight    spread  `json:"inflight_bytes"`
	StartDelay  spread  `json:"start_delay_ms"` // of the worst subtask
	Alignment   spread  `json:"alignment_ms"`   // likewise
}

type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spreadOf(figures []float64) spread {
	median, _ := stats.Median(figures) // it fails only for none
	return spread{median, slices.Min(figures), slices.Max(figures)}
}

// captureFlags only chose which replies to save when a case was first measured.
var captureFlags = regexp.MustCompile(`--rest \S+|--in-progress`)

// measureCases writes a copy of each case with new figures, and prints them beside the old.
func measureCases(ctx context.Context, out string, paths []string) error {
	const row = "%-28v %22v %26v %20v\n"
	fmt.Printf(row, "case (stored → now)", "duration, ms", "in flight, B", "records/s")
	for _, path := range paths {
		var c validationCase
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &c)
		}
		stored := c.Measured
		if err == nil {
			c.Measured, err = measure(ctx, c.Flink, strings.Fields(captureFlags.ReplaceAllString(c.Flags, "")))
		}
		if err == nil {
			data, err = json.Marshal(c)
		}
		if err == nil {
			err = save(filepath.Join(out, filepath.Base(path)), append(data, '\n'))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		change := func(from, to float64) string { return fmt.Sprintf("%.0f → %.0f", from, to) }
		fmt.Printf(row, strings.TrimSuffix(filepath.Base(path), ".json"), change(stored.Duration.Median, c.Measured.Duration.Median),
			change(stored.InFlight.Median, c.Measured.InFlight.Median), change(stored.Throughput, c.Measured.Throughput))
	}
	return nil
}

func measure(ctx context.Context, version string, flags []string) (measurement, error) {
	c, err := start(ctx, version, flags)
	if err != nil {
		return measurement{}, err
	}
	defer c.stop()
	// There are no requests meanwhile, which would take CPU time from the job.
	var counts [2]float64
	var times [2]time.Time
	for i, span := range []float64{c.job.warmup, c.job.measure} {
		if err := wait(ctx, seconds(span)); err != nil {
			return measurement{}, err
		}
		if counts[i], err = c.finished(); err != nil {
			return measurement{}, err
		}
		times[i] = time.Now()
	}
	m, err := c.checkpointsSince(ctx, times[0])
	m.Throughput = math.Round(10*(counts[1]-counts[0])/times[1].Sub(times[0]).Seconds()) / 10
	return m, err
}

func (c *cluster) checkpointsSince(ctx context.Context, warm time.Time) (measurement, error) {
	var job rest.Job
	var history rest.History
	if err := errors.Join(c.api.Get(ctx, c.jobPath+"/checkpoints", &history), c.api.Get(ctx, c.jobPath, &job)); err != nil {
		return measurement{}, err
	}
	var durations, inFlight, startDelays, alignments []float64
	for _, checkpoint := range history.Recent {
		if !checkpoint.Completed() || int64(checkpoint.Triggered) < warm.UnixMilli() {
			continue
		}
		startDelay, alignment, err := c.worstWaits(ctx, checkpoint.ID, job.Vertices)
		if err != nil {
			return measurement{}, err
		}
		durations, inFlight = append(durations, float64(checkpoint.Duration)), append(inFlight, float64(checkpoint.Persisted))
		startDelays, alignments = append(startDelays, startDelay), append(alignments, alignment)
	}
	if len(durations) == 0 {
		return measurement{}, errors.New("no checkpoint completed after the warm-up")
	}
	return measurement{
		Checkpoints: len(durations), Duration: spreadOf(durations), InFlight: spreadOf(inFlight),
		StartDelay: spreadOf(startDelays), Alignment: spreadOf(alignments),
	}, nil
}

func (c *cluster) worstWaits(ctx context.Context, checkpoint rest.Count, vertices []rest.Vertex) (startDelay, alignment float64, err error) {
	for _, v := range vertices {
		var reply struct {
			Subtasks []struct {
				StartDelay float64 `json:"start_delay"`
				Alignment  struct{ Duration float64 }
			}
		}
		if err := c.api.Get(ctx, fmt.Sprintf("%s/checkpoints/details/%.0f/subtasks/%s", c.jobPath, checkpoint, v.ID), &reply); err != nil {
			return 0, 0, err
		}
		for _, s := range reply.Subtasks {
			startDelay, alignment = max(startDelay, s.StartDelay), max(alignment, s.Alignment.Duration)
		}
	}
	return startDelay, alignment, nil
}
