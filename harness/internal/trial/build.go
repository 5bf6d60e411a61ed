package trial

import (
	"cmp"
	"fmt"

	"github.com/snapbench/snapbench/harness/internal/memory"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
)

const (
	// What it takes to lay out a workload and to find its traits. Running it takes more.
	buildBytesPerProcess = 300
	buildBytesPerChannel = 100

	// Past these a workload refuses by itself, which says more and is the same everywhere.
	mostProcesses = 1e6
	mostChannels  = 4e6
)

// build is [scenario.Scenario.Build], if there is memory for it.
func build(s *scenario.Scenario, seed uint64) (*workloads.System, error) {
	if processes, channels := roughSize(s.Workload); processes <= mostProcesses && channels <= mostChannels {
		release, err := memory.Claim(units.Bytes(processes*buildBytesPerProcess + channels*buildBytesPerChannel))
		if err != nil {
			return nil, fmt.Errorf("some %.0f processes and %.0f channels cannot be laid out: %w", processes, channels, err)
		}
		defer release()
	}
	return s.Build(seed)
}

// roughSize counts without building, and leaves out what is small beside the processes.
func roughSize(w workloads.Config) (processes, channels float64) {
	processes = float64(w.Nodes)
	switch w.Topology {
	case "", "complete":
		channels = processes * max(processes-1, 0)
	case "random", "grid":
		channels = processes * float64(cmp.Or(w.Degree, 4))
	}
	widths := map[string]float64{}
	for _, stage := range w.Stages {
		widths[stage.Name] = float64(max(stage.Parallelism, 1))
	}
	for i, stage := range w.Stages {
		processes += widths[stage.Name]
		from := stage.From
		if len(from) == 0 && i > 0 && stage.Rate == 0 {
			from = []string{w.Stages[i-1].Name}
		}
		for _, name := range from {
			if stage.Input != "forward" {
				channels += widths[name] * widths[stage.Name]
			}
		}
	}
	return processes, channels
}
