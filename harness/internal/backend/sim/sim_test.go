package sim_test

import (
	"context"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/algorithms/barrier"
	"github.com/snapbench/snapbench/algorithms/chandylamport"
	"github.com/snapbench/snapbench/algorithms/mattern"
	"github.com/snapbench/snapbench/harness/internal/backend/sim"
	"github.com/snapbench/snapbench/harness/internal/engine/run"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/results"
)

// link is a saturated source and a sink, with nothing to store.
const link = `
workload:
  kind: pipeline
  record_size: 1KiB
  stages:
    - {name: source, rate: max}
    - {name: sink, service: 1ms}
network: {netem: delay 1ms, flow: {kind: window, size: 16KiB}}
snapshot: {interval: 1s}
run: {warmup: 500ms, duration: 10s}
`

func configure(t *testing.T, algorithm algorithms.Spec, set ...string) run.Config {
	t.Helper()
	s, err := scenario.Parse("link.yaml", []byte(link), scenario.LoadOptions{Set: set})
	require.NoError(t, err)
	system, err := s.Build(1)
	require.NoError(t, err)
	return run.Config{Scenario: s, System: system, Algorithm: algorithm, Seed: 1}
}

func observe(t *testing.T, algorithm algorithms.Spec, set ...string) results.Observation {
	t.Helper()
	seen, err := sim.Run(t.Context(), configure(t, algorithm, set...))
	require.NoError(t, err)
	return seen
}

func throughput(o results.Observation) float64 { return float64(o.Finished) / o.Duration.Seconds() }

func TestALongRoundTripCapsThroughput(t *testing.T) {
	for flow, inFlight := range map[string]float64{
		"{kind: window, size: 64KiB}": 64,
		// The floating buffers are borrowed too, since the sender has a backlog.
		"{kind: flink, segment: 4KiB, exclusive: 2, floating: 6}": 8 * 4,
	} {
		seen := observe(t, algorithms.None(), "network.flow="+flow, "network.netem=delay 50ms", "workload.stages.sink.service=1us")
		assert.InEpsilon(t, inFlight/0.1, throughput(seen), 0.02, flow)
	}
}

func TestTheLinkRateCapsThroughputAndOneHostHasNoLink(t *testing.T) {
	const slow = "network.netem=delay 1ms rate 819200bit"
	assert.InEpsilon(t, 100, throughput(observe(t, algorithms.None(), slow)), 0.01)
	assert.InEpsilon(t, 1000, throughput(observe(t, algorithms.None(), slow, "network.placement=single")), 0.01)
}

func TestAWindowAdmitsAMessageLargerThanItself(t *testing.T) {
	seen := observe(t, barrier.Aligned(), "network.flow.size=10B")
	assert.InEpsilon(t, 500, throughput(seen), 0.01, "one message for each round trip")
}

func TestFlinkRecordsWaitForTheFlushTimer(t *testing.T) {
	for flush, median := range map[string]time.Duration{"100ms": 52 * time.Millisecond, "0": 2 * time.Millisecond} {
		seen := observe(t, algorithms.None(), "network.flow={kind: flink, flush: "+flush+"}", "workload.stages.source.rate=37")
		require.InDelta(t, 0.5, seen.Latency[2].Q, 0)
		assert.InEpsilon(t, median, seen.Latency[2].Latency, 0.05, flush)
	}
}

func TestTheBreakdownAccountsForEachCost(t *testing.T) {
	c := configure(t, barrier.Aligned(), "workload.stages.source.rate=1", "workload.stages.sink.service=0",
		"workload.stages.sink.state=10MB", "storage={capture: 1GB/s, bandwidth: 100MB/s, latency: 7ms}")
	c.KeepParts = true
	seen, err := sim.Run(t.Context(), c)
	require.NoError(t, err)
	s := seen.Snapshots[0]
	want := results.Breakdown{StartDelay: time.Millisecond, Sync: 10 * time.Millisecond, Async: 107 * time.Millisecond}
	assert.Equal(t, results.Part{Process: "sink[0]", Breakdown: want}, s.Parts[1])
	assert.Equal(t, want, s.Worst)
	assert.Equal(t, 119*time.Millisecond, s.Ended-s.Triggered, "those three and the acknowledgement")
}

func TestTheScheduleHoldsTriggersBack(t *testing.T) {
	const slow = "storage.latency=1500ms"
	for name, c := range map[string]struct {
		set     []string
		gap     time.Duration
		outcome results.Outcome
	}{
		"on time":       {nil, time.Second, results.Completed},
		"one at a time": {[]string{slow}, 1502 * time.Millisecond, results.Completed},
		"overlapping":   {[]string{slow, "snapshot.concurrent=2"}, time.Second, results.Completed},
		"minimum pause": {[]string{slow, "snapshot.min_pause=1s"}, 2502 * time.Millisecond, results.Completed},
		"expiring":      {[]string{slow, "snapshot.timeout=1200ms"}, 1200 * time.Millisecond, results.Expired},
	} {
		seen := observe(t, barrier.Aligned(), append(c.set, "workload.stages.source.rate=1", "workload.stages.sink.service=0")...)
		assert.Equal(t, time.Second, seen.Snapshots[0].Triggered, name)
		assert.Equal(t, c.gap, seen.Snapshots[2].Triggered-seen.Snapshots[1].Triggered, name)
		assert.Equal(t, c.outcome, seen.Snapshots[len(seen.Snapshots)-1].Outcome, name)
	}
}

func TestIncrementalSnapshotsStoreTheKeysTouchedSinceTheLastCompletedOne(t *testing.T) {
	const keys, state = 4000.0, 4e6
	incremental := []string{"workload.stages.sink.keys=4000", "workload.stages.sink.state=4MB", "workload.stages.sink.input=hash", "storage.incremental=true"}
	dirtyAfter := func(records float64) float64 { return state * (1 - math.Exp(-records/keys)) }

	assert.InEpsilon(t, dirtyAfter(1000), float64(observe(t, barrier.Aligned(), incremental...).Snapshots[5].StateBytes), 0.03)
	// With three open at once, the last completed snapshot is three intervals old.
	overlapping := observe(t, barrier.Aligned(), append(incremental, "storage.latency=2500ms", "snapshot.concurrent=3")...)
	assert.InEpsilon(t, dirtyAfter(3000), float64(overlapping.Snapshots[5].StateBytes), 0.03)
	assert.Equal(t, units.Bytes(state), observe(t, barrier.Aligned(), incremental[:3]...).Snapshots[5].StateBytes)
}

func TestMarkersDoNotShiftTheRandomDrawsOfData(t *testing.T) {
	bank := []string{"workload={kind: bank, nodes: 4, rate: 500}", "network={netem: delay 5ms 4ms loss 1%, order: any}", "run.duration=2s"}
	assert.Equal(t, observe(t, algorithms.None(), bank...).Digest, observe(t, chandylamport.Spec(), bank...).Digest)
}

func TestTheMessagePathAllocatesNothing(t *testing.T) {
	for _, flow := range []string{"window", "flink"} {
		for _, algorithm := range []algorithms.Spec{chandylamport.Spec(), mattern.Spec(), barrier.Aligned()} {
			measure := func(duration string) (allocations uint64, deliveries int64) {
				c := configure(t, algorithm, "network={netem: delay 1ms 200us rate 1gbit, flow: {kind: "+flow+"}}", "snapshot.interval=1h",
					"workload.stages.sink.parallelism=3", "workload.stages.sink.service=100us", "run.duration="+duration)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				seen, err := sim.Run(t.Context(), c)
				runtime.ReadMemStats(&after)
				require.NoError(t, err)
				return after.Mallocs - before.Mallocs, seen.Deliveries
			}
			shortAllocations, shortDeliveries := measure("1s")
			allocations, deliveries := measure("4s")
			// Queues and timers still reach the odd new high-water mark.
			assert.Less(t, int64(allocations-shortAllocations), (deliveries-shortDeliveries)/200, "%s on %s", algorithm.Name, flow)
		}
	}
}

func TestARunThatCannotEndIsRefused(t *testing.T) {
	_, err := sim.Run(t.Context(), configure(t, algorithms.None(), "network.placement=single", "workload.stages.sink.service=0"))
	assert.ErrorIs(t, err, run.ErrTimeless)

	c := configure(t, algorithms.None(), "run.duration=1d")
	c.MaxSteps = 100_000
	_, err = sim.Run(t.Context(), c)
	assert.ErrorIs(t, err, sim.ErrTooLarge)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = sim.Run(ctx, c)
	assert.ErrorIs(t, err, context.Canceled)
}
