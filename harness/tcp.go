package harness

import (
	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/tcp"
	"github.com/snapbench/snapbench/harness/internal/backend/tcp/worker"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/workloads"
)

// ServeWorker lets this program use the tcp backend, which starts it again for
// each worker. Call it first thing in main or TestMain, with every algorithm that
// will be run, and with every kind of workload unless they are the built-in ones.
// In a worker it never returns.
func ServeWorker(specs []algorithms.Spec, kinds ...workloads.Spec) {
	tcp.Serve(worker.PlugIns{Algorithms: specs, Workloads: kinds})
}

// ErrWorker is a worker of the tcp backend that died, or whose disk or connections
// failed.
var ErrWorker = tcp.ErrWorker

// checkRealTime refuses a scenario that is too large for the tcp backend.
func checkRealTime(s *scenario.Scenario, seed uint64) error {
	system, err := s.Build(seed)
	if err != nil {
		return err
	}
	return tcp.Check(s, system)
}
