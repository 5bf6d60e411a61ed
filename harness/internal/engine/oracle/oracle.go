// Package oracle judges snapshots. It shares no logic with any algorithm: its
// evidence is the harness's own record of which messages each process had sent
// and been handed when it saved. It works on the identity of messages, since
// totals would let a lost one and a repeated one cancel out.
package oracle

import (
	"fmt"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/workloads"
)

// Check returns why cut falls short of the guarantee, or nil. An algorithm that
// guarantees nothing is measured against exactly-once.
func Check(system *workloads.System, cut part.Cut, guarantee algorithms.Guarantee) error {
	exact := guarantee != algorithms.AtLeastOnce
	if err := checkChannels(system, cut, exact); err != nil || !exact || system.Invariant == nil {
		return err
	}
	if err := system.Invariant(cut.States(system), cut.Payloads()); err != nil {
		return fmt.Errorf("the workload's invariant is broken: %w", err)
	}
	return nil
}

// CheckFresh returns an error if a state in cut was saved before the trigger.
// Without this rule, the initial state would do for every snapshot.
func CheckFresh(system *workloads.System, cut part.Cut, triggered time.Duration) error {
	for _, p := range cut.Parts {
		if p.ID == 0 || p.Saved < triggered {
			return fmt.Errorf("%v saved its state before the snapshot was triggered", system.Roles[p.Process])
		}
	}
	return nil
}

// span is one channel as the cut divides it.
type span struct {
	sent      uint32
	delivered part.SeqSet
	offset    int // of message delivered.Next, among the messages that may be in flight
}

func (s *span) position(seq uint32) int { return s.offset + int(seq-s.delivered.Next) }

func checkChannels(system *workloads.System, cut part.Cut, exact bool) error {
	g := system.Graph
	fault := func(c algorithms.ChannelID, seq uint32, what string) error {
		ends := g.Channel(c)
		return fmt.Errorf("message %d on %v→%v %s", seq, system.Roles[ends.From], system.Roles[ends.To], what)
	}
	spans := make([]span, g.Channels())
	candidates := 0
	for c := range algorithms.ChannelID(len(spans)) {
		ends := g.Channel(c)
		s := span{cut.Parts[ends.From].SentOn(g, c), cut.Parts[ends.To].DeliveredOn(g, c), candidates}
		if end := s.delivered.End(); exact && end > s.sent {
			return fault(c, end-1, "was delivered before the cut but sent after it, so a recovery would repeat it")
		}
		spans[c] = s
		candidates += int(s.sent - min(s.sent, s.delivered.Next))
	}

	recorded := make([]bool, candidates)
	for m := range cut.Messages() {
		s := &spans[m.Channel]
		var excess string
		switch {
		case m.Seq >= s.sent:
			excess = "is in the channel state but was sent after the cut"
		case s.delivered.Has(m.Seq):
			excess = "is in the channel state but was delivered before the cut"
		case recorded[s.position(m.Seq)]:
			excess = "is in the channel state twice"
		default:
			recorded[s.position(m.Seq)] = true
		}
		if excess != "" && exact {
			return fault(m.Channel, m.Seq, excess+", so a recovery would repeat it")
		}
	}

	for c := range spans {
		s := &spans[c]
		for seq := s.delivered.Next; seq < s.sent; seq++ {
			if !recorded[s.position(seq)] && !s.delivered.Has(seq) {
				return fault(algorithms.ChannelID(c), seq,
					"was in flight at the cut but is not in the channel state, so a recovery would lose it")
			}
		}
	}
	return nil
}
