// Package scenario reads, checks and writes the description of an experiment:
// a workload, a network, storage, and when snapshots are taken.
//
// [Load] reads a file or a preset, [Scenario.With] varies one, and
// [Scenario.Validate] checks one that was built in Go.
//
// The struct tags are the one definition of each key. Loading, --set, the
// JSON Schema and the reference in the manual all follow from them.
package scenario

import (
	"time"

	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
)

// Scenario is one experiment. A cost that is left out is zero or unlimited.
type Scenario struct {
	Version    int              `key:"version" min:"1" default:"1" doc:"Version of this format."`
	Name       string           `key:"name" doc:"Title in tables and plots."`
	Notes      []string         `key:"notes" prose:"true" doc:"Remarks that compare, sweep and tune repeat under their results, such as what the scenario leaves out."`
	Algorithms []string         `key:"algorithms" default:"[chandy-lamport, lai-yang, mattern, barrier]" doc:"The algorithms to compare. The baseline, none, is always added."`
	Workload   workloads.Config `key:"workload" doc:"The application that snapshots are taken of."`
	Network    Network          `key:"network" doc:"The links and their flow control."`
	Storage    Storage          `key:"storage" doc:"What saving and writing a snapshot costs."`
	Costs      Costs            `key:"costs" doc:"Process time that an algorithm's own traffic takes."`
	Snapshot   Snapshot         `key:"snapshot" doc:"When snapshots are triggered and given up."`
	Failures   *Failures        `key:"failures" doc:"Crashes, and how long a restart takes. Baselines and the runs that measure overhead have none."`
	Run        Run              `key:"run" doc:"How long and how often to measure."`
	Sweep      []Axis           `key:"sweep" doc:"The keys that the sweep command varies. Other commands ignore it."`
	Observed   *Observed        `key:"observed" doc:"What the real system showed. The compare command prints it beside its prediction, which it never affects."`

	origin origin
}

// Storage is where snapshots go.
type Storage struct {
	Capture         units.ByteRate `key:"capture" omitted:"unlimited" doc:"Speed at which a process copies its state or a message, doing nothing else."`
	Latency         time.Duration  `key:"latency" omitted:"zero" max:"1d" doc:"Median time to close a write, once its bytes are sent."`
	LatencyP99      time.Duration  `key:"latency_p99" max:"1d" doc:"Gives latency a log-normal tail with this 99th percentile."`
	Bandwidth       units.ByteRate `key:"bandwidth" omitted:"unlimited" doc:"Write and read speed of each process."`
	SharedBandwidth units.ByteRate `key:"shared_bandwidth" omitted:"unlimited" doc:"Speed of all processes together, shared equally."`
	Incremental     bool           `key:"incremental" doc:"Store only the keys touched since the last completed snapshot."`
}

// Costs are the process time that an algorithm's own traffic takes.
type Costs struct {
	Tag     time.Duration `key:"tag" omitted:"zero" max:"1h" doc:"The sender's time for each message that is tagged."`
	Control time.Duration `key:"control" omitted:"zero" max:"1h" doc:"The receiver's time for each marker and control message."`
}

// Snapshot is the coordinator's schedule.
type Snapshot struct {
	Interval       time.Duration `key:"interval" min:"1us" max:"1y" default:"1s" doc:"Time from one trigger to the next."`
	MinPause       time.Duration `key:"min_pause" max:"1y" doc:"Least time from the end of one snapshot to the next trigger."`
	Timeout        time.Duration `key:"timeout" min:"1us" max:"1y" default:"10m" doc:"A snapshot still open this long after its trigger is aborted."`
	Concurrent     int           `key:"concurrent" max:"1000" default:"1" min:"1" doc:"Most snapshots open at once."`
	AlignedTimeout time.Duration `key:"aligned_timeout" max:"1y" default:"500ms" doc:"Time after the trigger at which barrier-hybrid stops aligning."`
	Initiators     int           `key:"initiators" default:"1" min:"1" doc:"Processes that start each snapshot at once, for the algorithms that allow several."`

	Params map[string]string `key:"params" doc:"Settings of plug-in algorithms. The built-in ones have none."`
}
