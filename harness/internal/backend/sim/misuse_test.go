package sim_test

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/algorithms/barrier"
	"github.com/snapbench/snapbench/harness/internal/backend/sim"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/run"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// rogue does one thing in Initiate, at the source, or as the sink reads.
type rogue struct {
	algorithms.Base
	initiate, send, deliver func(algorithms.Host)
	echoes                  bool
}

func (r rogue) Initiate(h algorithms.Host, _ algorithms.SnapshotID) {
	if r.initiate != nil {
		r.initiate(h)
	}
}

func (r rogue) OnSend(h algorithms.Host, _ algorithms.Message, tag []byte) []byte {
	if r.send != nil {
		r.send(h)
	}
	return tag
}

func (r rogue) OnDeliver(h algorithms.Host, _ algorithms.Message, _ []byte) {
	if r.deliver != nil {
		r.deliver(h)
	}
}

func (r rogue) OnControl(h algorithms.Host, _ algorithms.ProcessID, _ algorithms.SnapshotID, _ []byte) {
	if r.echoes {
		r.initiate(h)
	}
}

func (r rogue) spec() algorithms.Spec {
	return algorithms.Spec{Name: "rogue", New: func(algorithms.Setup) algorithms.Process { return r }}
}

func TestMisuseEndsTheRunAndNamesTheRule(t *testing.T) {
	type host = algorithms.Host
	for rule, r := range map[string]rogue{
		"source[0] called Save in OnSend":       {send: func(h host) { h.Save(1) }},
		"called Save twice for snapshot 1":      {initiate: func(h host) { h.Save(1); h.Save(1) }},
		"without a Save":                        {initiate: func(h host) { h.Seal(1, nil) }},
		"after sealing it":                      {initiate: func(h host) { h.Save(1); h.Seal(1, nil); h.Seal(1, nil) }},
		"numbered from 1":                       {initiate: func(h host) { h.Save(0) }},
		"not a message of the current call":     {deliver: func(h host) { h.Record(1, algorithms.Message{Seq: 7}) }},
		"sink[0] called SendMarker on channel ": {deliver: func(h host) { h.SendMarker(0, algorithms.Marker{}) }},
		"not one of its inputs":                 {initiate: func(h host) { h.Block(0, true) }},
		"for snapshot 0, but each is charged":   {initiate: func(h host) { h.SendControl(1, 0, nil) }},
		"for process 9":                         {initiate: func(h host) { h.SendControl(9, 1, nil) }},
		"has not been triggered":                {initiate: func(h host) { h.SetTimer(2, 0) }},
		"went round without end":                {initiate: func(h host) { h.SendControl(0, 1, nil) }, echoes: true},
		"panic at misuse_test.go":               {initiate: func(host) { panic("oops") }},
	} {
		seen := observe(t, r.spec())
		assert.Equal(t, results.Failed, seen.Status, rule)
		assert.Contains(t, seen.Reason, rule)
	}
}

func TestAPanicOutsideAPlugInIsNotBlamedOnOne(t *testing.T) {
	c := configure(t, barrier.Aligned())
	c.WatchCut = func(part.Cut) { panic("the harness's own") }
	assert.PanicsWithValue(t, "the harness's own", func() { _, _ = sim.Run(t.Context(), c) })
}

func TestAPanicInResolveOrAnInvariantIsAFault(t *testing.T) {
	resolves, checks := configure(t, barrier.Aligned()), configure(t, barrier.Aligned())
	resolves.Algorithm.Resolve = func(algorithms.Durable) algorithms.Cut { panic("oops") }
	checks.System.Invariant = func([][]byte, iter.Seq2[algorithms.ChannelID, workloads.Record]) error { panic("oops") }
	for _, c := range []run.Config{resolves, checks} {
		seen, err := sim.Run(t.Context(), c)
		require.NoError(t, err)
		assert.Equal(t, results.Failed, seen.Status)
		assert.Contains(t, seen.Reason, "panic at misuse_test.go")
	}
}

func TestANilProcessIsBlamedOnNew(t *testing.T) {
	seen := observe(t, algorithms.Spec{Name: "void", New: func(algorithms.Setup) algorithms.Process { return nil }})
	assert.Equal(t, results.Failed, seen.Status)
	assert.Contains(t, seen.Reason, "New returned nil for source[0]")
}

func TestAStallSaysWhoWaitsForWhom(t *testing.T) {
	for waits, r := range map[string]rogue{
		"source[0] waits for sink[0], which keeps their channel blocked": {deliver: func(h algorithms.Host) { h.Block(0, true) }},
		"source[0] keeps its input paused":                               {initiate: func(h algorithms.Host) { h.PauseInput(true) }},
	} {
		seen := observe(t, r.spec())
		assert.Equal(t, results.Stalled, seen.Status, waits)
		assert.Contains(t, seen.Reason, waits)
	}
}

func TestASnapshotThatNeverCompletesNamesWhoIsMissing(t *testing.T) {
	seen := observe(t, rogue{initiate: func(h algorithms.Host) { h.Save(1); h.Seal(1, nil) }}.spec())
	assert.Equal(t, results.Unfinished, seen.Snapshots[0].Outcome)
	assert.Equal(t, "sink[0]", seen.Snapshots[0].Missing)
}
