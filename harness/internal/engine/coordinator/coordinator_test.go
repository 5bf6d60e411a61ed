package coordinator_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/coordinator"
	"github.com/snapbench/snapbench/harness/internal/engine/frame"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/results"
)

// Each file in testdata drives the coordinator of a source, 0, and a sink, 1, and shows
// what it does. Rewrite what they show with -rewrite.
//
//	start [own-timers]                      the input is the snapshot section
//	wait for=D
//	ack from=P part=N [round=R] [messages=M] [recorded=M]
//	crash
//
// An acknowledged part was saved just now, having sent or been handed so many messages.
func TestCoordinator(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var w *world
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var err error
			switch d.Cmd {
			case "start":
				w = start(t, d)
			case "wait":
				var wait time.Duration
				d.ScanArgs(t, "for", &wait)
				w.runTo(w.now + wait)
			case "ack":
				err = w.Acknowledge(w.part(t, d))
			case "crash":
				err = w.Crash()
				snapshots, _ := w.Close(results.Crashed, nil, 0)
				for _, s := range snapshots {
					w.say("snapshot %d %s, missing %q", s.ID, s.Outcome, s.Missing)
				}
				w.say("recover from parts %d and %d", w.Latest().Parts[0].ID, w.Latest().Parts[1].ID)
			default:
				d.Fatalf(t, "unknown command %s", d.Cmd)
			}
			if err != nil {
				w.say("fault: %v", err)
			}
			log := w.log
			w.log = nil
			return strings.Join(log, "\n")
		})
	})
}

type world struct {
	*coordinator.Coordinator
	now    time.Duration
	timers []timer
	log    []string
}

type timer struct {
	at time.Duration
	do func()
}

// newestParts resolves a line without asking whether it is consistent.
func newestParts(d algorithms.Durable) algorithms.Cut {
	line := slices.Clone(d.Previous.Parts)
	for p, parts := range d.Parts {
		if len(parts) > 0 {
			line[p] = parts[len(parts)-1].ID
		}
	}
	return algorithms.Cut{Parts: line}
}

func start(t *testing.T, d *datadriven.TestData) *world {
	s, err := scenario.Parse("test", []byte("{workload: {kind: pipeline, stages: [{name: source, rate: 1}, {name: sink}]}, snapshot: "+d.Input+"}"), scenario.LoadOptions{})
	require.NoError(t, err)
	system, err := s.Build(1)
	require.NoError(t, err)
	system.Invariant = nil // the parts here have no state
	var spec algorithms.Spec
	if d.HasArg("own-timers") {
		spec.Trigger, spec.Resolve = algorithms.OnOwnTimer, newestParts
	}
	w := &world{}
	w.Coordinator, err = coordinator.New(coordinator.Config{
		System: system, Algorithm: spec, Initiators: coordinator.Initiators(system.Graph, spec, 1), From: part.Beginning(2), World: w,
	})
	require.NoError(t, err)
	coordinator.NewSchedule(w.Coordinator, s.Snapshot, time.Hour, w).Start()
	return w
}

func (w *world) part(t *testing.T, d *datadriven.TestData) *part.Part {
	var from, id, round, messages, recorded int
	d.ScanArgs(t, "from", &from)
	d.ScanArgs(t, "part", &id)
	d.MaybeScanArgs(t, "round", &round)
	d.MaybeScanArgs(t, "messages", &messages)
	d.MaybeScanArgs(t, "recorded", &recorded)
	p := &part.Part{
		Process: algorithms.ProcessID(from), ID: algorithms.SnapshotID(id), Round: algorithms.SnapshotID(round), Saved: w.now,
		Sent: []uint32{uint32(messages)}, Delivered: []part.SeqSet{{Next: uint32(messages)}},
	}
	for i := range recorded {
		p.Recorded = append(p.Recorded, part.Message{Message: algorithms.Message{Seq: uint32(messages + i)}, Size: 100})
	}
	return p
}

func (w *world) runTo(end time.Duration) {
	for len(w.timers) > 0 && w.timers[0].at <= end {
		next := w.timers[0]
		w.now, w.timers = next.at, w.timers[1:]
		next.do()
	}
	w.now = end
}

func (w *world) say(format string, arguments ...any) {
	w.log = append(w.log, fmt.Sprintf("%v: ", w.now)+fmt.Sprintf(format, arguments...))
}

func (w *world) Now() time.Duration { return w.now }

func (w *world) SetTimer(at time.Duration, do func()) {
	w.timers = append(w.timers, timer{at, do})
	slices.SortStableFunc(w.timers, func(a, b timer) int { return cmp.Compare(a.at, b.at) })
}

func (w *world) Tell(m frame.Control) {
	w.say("%s %d to %d", []string{frame.Trigger: "trigger", frame.Commit: "commit", frame.Abort: "abort"}[m.Kind], m.Snapshot, m.To)
}

func (w *world) Wake(_ time.Duration, m frame.Control) {
	w.say("round %d at %d's own timer", m.Snapshot, m.To)
}

func (w *world) Completed(done coordinator.Completion) {
	s := done.Account
	w.say("snapshot %d took %v, holds %v: %s", s.ID, s.Ended-s.Triggered, s.ChannelBytes, cmp.Or(s.Violation, "consistent"))
}
