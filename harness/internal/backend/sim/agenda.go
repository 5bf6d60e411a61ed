package sim

import (
	"time"

	"github.com/snapbench/snapbench/harness/internal/engine/node"
	"github.com/snapbench/snapbench/netem"
)

// agenda is the virtual clock. The runtime's events go on it as they are; the
// rarer ones of the simulator are functions.
type agenda struct {
	clock  netem.Clock
	tasks  []func() // by their events' subject
	spare  []int32
	timers int
}

const (
	// A taskEvent is work under way, such as a write or a control message.
	taskEvent = node.Events + iota
	// A timerEvent comes whether or not anything is under way.
	timerEvent
)

// Now returns the virtual time.
func (a *agenda) Now() time.Duration { return a.clock.Now() }

// At calls do at time t, as work under way.
func (a *agenda) At(t time.Duration, do func()) { a.add(t, taskEvent, do) }

// SetTimer calls do at time t.
func (a *agenda) SetTimer(t time.Duration, do func()) {
	a.timers++
	a.add(t, timerEvent, do)
}

func (a *agenda) add(t time.Duration, kind uint32, do func()) {
	if len(a.spare) == 0 {
		a.spare, a.tasks = append(a.spare, int32(len(a.tasks))), append(a.tasks, nil)
	}
	slot := a.spare[len(a.spare)-1]
	a.spare, a.tasks[slot] = a.spare[:len(a.spare)-1], do
	a.clock.Schedule(max(t, a.Now()), netem.Event{Kind: kind, Subject: slot})
}

// take returns the function that an event from the clock stands for.
func (a *agenda) take(e netem.Event) func() {
	if e.Kind == timerEvent {
		a.timers--
	}
	do := a.tasks[e.Subject]
	a.tasks[e.Subject], a.spare = nil, append(a.spare, e.Subject)
	return do
}

// quiet reports whether only timers are left.
func (a *agenda) quiet() bool { return a.clock.Len() == a.timers }

// moveTo sets the time of an empty agenda.
func (a *agenda) moveTo(t time.Duration) {
	a.clock.Schedule(t, netem.Event{})
	a.clock.Next()
}
