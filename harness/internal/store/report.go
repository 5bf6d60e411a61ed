package store

import (
	"fmt"
	"slices"

	"github.com/snapbench/snapbench/harness/shell"
	"github.com/snapbench/snapbench/results"
)

// Report summarises the finished trials.
func (p *Plan) Report(records Records) *results.Report {
	var cells []results.CellRuns
	notes := notebook{points: map[string][]results.Params{}}
	for _, point := range p.Points {
		seeds := slices.DeleteFunc(slices.Clone(point.Seeds), func(seed uint64) bool { return !point.finished(seed, records) })
		if len(seeds) == 0 {
			continue
		}
		notes.add(point.Params, point.Notes...)
		baseline := point.Cells[0]
		for _, cell := range point.Cells {
			runs := results.CellRuns{Params: point.Params, Algorithm: cell.Algorithm, NotApplicable: cell.NotApplicable}
			if runs.NotApplicable == "" {
				runs.NotApplicable = records.givenUp(seeds, cell)
			}
			if runs.NotApplicable == "" {
				refusal := records.refusal(seeds, baseline, cell)
				if refusal != "" {
					notes.add(point.Params, refusal)
				}
				runs.Samples = records.samples(seeds, baseline, cell, refusal == "")
				runs.Reproduce = p.repeater(point.Params)
			}
			cells = append(cells, runs)
		}
	}
	about := p.About
	about.Notes = append(slices.Clone(about.Notes), notes.sentences(len(p.Points))...)
	return results.Summarize(about, cells)
}

// givenUp explains why a cell has no figures, if one of its runs was refused: a mean
// over the other seeds would flatter it. A fault in any seed goes first.
func (rs Records) givenUp(seeds []uint64, cell Cell) (why string) {
	for _, seed := range seeds {
		own := rs[Key{cell.Run, seed}]
		if own.faulty() || rs[Key{cell.Twin, seed}].faulty() {
			return ""
		}
		if why == "" && own.Refused != "" {
			why = fmt.Sprintf("in seed %d, %s; shorten run.duration or lower the load", seed, own.Refused)
		}
	}
	return why
}

func (r Record) faulty() bool { return r.Run != nil && r.Run.Status.Fault() }

// refusal explains why a cell has no overhead. One refused seed is enough: a
// mean over the seeds that were cheap to run would be biased.
func (rs Records) refusal(seeds []uint64, baseline, cell Cell) string {
	for i, c := range []Cell{baseline, cell} {
		for _, seed := range seeds {
			if why := rs[Key{c.Twin, seed}].Refused; why != "" && i == 0 {
				return "Overhead is not measured: " + why
			} else if why != "" {
				return fmt.Sprintf("The overhead of %s is not measured: %s", c.Algorithm, why)
			}
		}
	}
	return ""
}

func (rs Records) samples(seeds []uint64, baseline, cell Cell, withTwins bool) []results.Sample {
	samples := make([]results.Sample, len(seeds))
	for i, seed := range seeds {
		run := func(s Setup) *results.Run { return rs[Key{s, seed}].Run }
		samples[i] = results.Sample{Run: run(cell.Run), Baseline: run(baseline.Run)}
		switch twin := run(cell.Twin); {
		case samples[i].Run == nil && twin != nil && twin.Status.Fault(): // its own run was refused, but the fault counts
			bare := *twin
			bare.Metrics = results.Values{}
			samples[i].Run = &bare
		case withTwins:
			samples[i].SaturatedRun, samples[i].SaturatedBaseline = twin, run(baseline.Twin)
		case twin != nil && twin.Status.Fault():
			samples[i].SaturatedRun = twin // no figure comes of it, but the fault counts
		}
	}
	return samples
}

func (p *Plan) repeater(params results.Params) func(*results.Run) string {
	if p.Repeat == "" {
		return nil
	}
	return func(r *results.Run) string {
		var words []string
		for _, param := range params {
			words = append(words, "--set", param.Key+"="+param.Value)
		}
		return p.Repeat + " " + shell.Join(append(words, "--algorithms", r.Algorithm, "--seed", fmt.Sprint(r.Seed))...)
	}
}
