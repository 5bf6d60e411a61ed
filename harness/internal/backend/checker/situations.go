package checker

import (
	"math"

	"github.com/snapbench/snapbench/harness/internal/engine/trace"
)

// Situations is a set of things that happened in a run. A check that never saw the
// thing that it is about has passed for nothing.
type Situations uint16

// The situations.
const (
	Completed Situations = 1 << iota
	HeldMessages
	Inconsistent
	Reordered
	Overlapped
	Aborted
	Discarded
	Blocked
	Paused
	Stalled
	TimerFired
	PassedSender
	PassedReceiver
)

var situationNames = []string{
	"completed", "channel-state", "inconsistent", "reordered", "overlapped", "aborted", "discarded",
	"blocked", "paused", "window-full", "timer", "overtook-sender", "overtook-receiver",
}

// Names returns the name of each situation in the set.
func (s Situations) Names() (names []string) {
	for i, name := range situationNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// situationOf has the situations that a single event shows, by its kind.
var situationOf = [math.MaxUint8 + 1]Situations{
	trace.Committed: Completed, trace.Aborted: Aborted, trace.Discarded: Discarded, trace.TimerFired: TimerFired,
	trace.Blocked: Blocked, trace.Paused: Paused, trace.Stalled: Stalled,
}

func (w *World) note(e trace.Event) {
	w.Digest = mix(w.Digest, uint64(e.Kind)<<56^uint64(e.Peer)<<48^uint64(e.Channel)<<40^uint64(e.Snapshot)<<24^uint64(e.Seq))
	w.Seen |= situationOf[e.Kind]
	if e.Kind == trace.Recorded {
		w.Seen |= w.passed(e)
	}
	if w.Watch != nil {
		w.Watch(e)
	}
}

// passed says in which queue a message was recorded, if a marker passed it there.
func (w *World) passed(recorded trace.Event) Situations {
	switch {
	case !w.runtime.Overtook():
		return 0
	case w.system.Channels[recorded.Channel].From == recorded.Process:
		return PassedSender
	}
	return PassedReceiver
}
