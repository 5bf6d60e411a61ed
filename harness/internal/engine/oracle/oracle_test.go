package oracle_test

import (
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/oracle"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/workloads"
)

// pair is p[0] and p[1], with channel 0 from the first and channel 1 back.
func pair(t *testing.T) *workloads.System {
	g, err := algorithms.NewGraph(2, []algorithms.Channel{{From: 0, To: 1}, {From: 1, To: 0}})
	require.NoError(t, err)
	return &workloads.System{Graph: g, Roles: []workloads.Role{{Stage: "p"}, {Stage: "p", Instance: 1}}}
}

func saved(p algorithms.ProcessID, sent uint32, delivered ...uint32) *part.Part {
	var set part.SeqSet
	for _, seq := range delivered {
		set.Add(seq)
	}
	return &part.Part{Process: p, ID: 1, Sent: []uint32{sent}, Delivered: []part.SeqSet{set}}
}

func TestChannelStateMustBeExactlyWhatWasSentAndNotDelivered(t *testing.T) {
	for name, c := range map[string]struct {
		delivered, recorded []uint32 // of three sent
		fault               string
		loses               bool
	}{
		"all delivered":             {delivered: []uint32{0, 1, 2}},
		"a gap recorded":            {delivered: []uint32{0, 2}, recorded: []uint32{1}},
		"lost":                      {delivered: []uint32{0}, recorded: []uint32{2}, fault: "message 1 on p[0]→p[1] was in flight", loses: true},
		"orphan":                    {delivered: []uint32{0, 1, 2, 3}, fault: "message 3 on p[0]→p[1] was delivered before the cut but sent after"},
		"recorded and delivered":    {delivered: []uint32{0, 1, 2}, recorded: []uint32{2}, fault: "but was delivered before the cut"},
		"recorded too late":         {delivered: []uint32{0, 1, 2}, recorded: []uint32{3}, fault: "but was sent after the cut"},
		"twice, with a right total": {delivered: []uint32{0}, recorded: []uint32{1, 1}, fault: "twice", loses: true},
		"orphan, with a right total": {
			delivered: []uint32{0, 1, 3}, fault: "message 3", loses: true,
		},
	} {
		cut := part.Cut{Parts: []*part.Part{saved(0, 3), saved(1, 0, c.delivered...)}}
		for _, seq := range c.recorded {
			cut.InFlight = append(cut.InFlight, []part.Message{{Message: algorithms.Message{Seq: seq}}})
		}
		if err := oracle.Check(pair(t), cut, algorithms.ExactlyOnce); c.fault == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.fault, name)
		}
		assert.Equal(t, c.loses, oracle.Check(pair(t), cut, algorithms.AtLeastOnce) != nil, "at least once: %s", name)
	}
}

func TestTheInvariantAndTheTriggerAreChecked(t *testing.T) {
	system, cut := pair(t), part.Cut{Parts: []*part.Part{saved(0, 0), saved(1, 0)}}
	system.Invariant = func([][]byte, iter.Seq2[algorithms.ChannelID, workloads.Record]) error {
		return errors.New("10 is missing")
	}
	assert.ErrorContains(t, oracle.Check(system, cut, algorithms.ExactlyOnce), "10 is missing")

	cut.Parts[0].Saved, cut.Parts[1].Saved = 2*time.Second, time.Second
	assert.NoError(t, oracle.CheckFresh(system, cut, time.Second))
	assert.ErrorContains(t, oracle.CheckFresh(system, cut, time.Second+1), "p[1] saved its state before")
}

// p[1] gets a message, saves, and answers. If p[0] sent the one and got the other
// between two of its own parts, the earlier makes the message an orphan and the
// later the answer.
func TestAPartOnAZigzagCycleIsUseless(t *testing.T) {
	g, start := pair(t).Graph, part.Beginning(2).Parts
	answerer := []*part.Part{start[1], saved(1, 0, 0)}
	assert.Equal(t, 1, oracle.Useless(g, [][]*part.Part{{start[0], saved(0, 1, 0)}, answerer}))
	assert.Equal(t, 0, oracle.Useless(g, [][]*part.Part{{start[0], saved(0, 1), saved(0, 1, 0)}, answerer}))
}
