package trial

import (
	"fmt"

	"github.com/snapbench/snapbench/harness/internal/memory"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
)

// What it takes to lay out a workload. Past their limits, the workload refuses by itself.
const (
	buildBytesPerProcess = 300
	mostProcesses        = 1_000_000
)

// build is [scenario.Scenario.Build], if there is memory for it.
func build(s *scenario.Scenario, seed uint64) (*workloads.System, error) {
	processes := s.Workload.Nodes
	for _, stage := range s.Workload.Stages {
		processes += stage.Parallelism
	}
	if processes > mostProcesses {
		return s.Build(seed)
	}
	release, err := memory.Claim(units.Bytes(processes) * buildBytesPerProcess)
	if err != nil {
		return nil, fmt.Errorf("laying out %d processes: %w", processes, err)
	}
	defer release()
	return s.Build(seed)
}
