package coordinator

import (
	"time"

	"github.com/snapbench/snapbench/harness/scenario"
)

// Timers calls functions at given times.
type Timers interface {
	Now() time.Duration
	SetTimer(at time.Duration, do func())
}

// Schedule triggers a coordinator's snapshots, and expires those that take too long.
type Schedule struct {
	coordinator *Coordinator
	settings    scenario.Snapshot
	until       time.Duration // when triggering stops
	timers      Timers
	waits       bool          // for earlier snapshots
	due, rested time.Duration // the next trigger comes no sooner than either
}

// NewSchedule returns a schedule that does nothing until Start.
func NewSchedule(c *Coordinator, settings scenario.Snapshot, until time.Duration, timers Timers) *Schedule {
	s := &Schedule{coordinator: c, settings: settings, until: until, timers: timers, waits: RulesOf(c.config.Algorithm).TriggersWait}
	if s.waits {
		c.afterEnd = func() {
			s.rested = timers.Now() + settings.MinPause
			timers.SetTimer(s.rested, s.triggerIfDue)
		}
	}
	return s
}

// Start has the first snapshot triggered one interval from now.
func (s *Schedule) Start() {
	if len(s.coordinator.config.Initiators) > 0 {
		s.awaitInterval()
	}
}

func (s *Schedule) awaitInterval() {
	s.due = s.timers.Now() + s.settings.Interval
	s.timers.SetTimer(s.due, s.triggerIfDue)
}

// triggerIfDue may run more often than needed. A trigger that has to wait goes
// as soon as it may, and the interval then counts from there.
func (s *Schedule) triggerIfDue() {
	now := s.timers.Now()
	held := s.waits && (now < s.rested || len(s.coordinator.open) >= s.settings.Concurrent)
	if now >= s.due && now < s.until && !held {
		s.Trigger()
		s.awaitInterval()
	}
}

// Trigger begins a snapshot now, whatever the schedule says.
func (s *Schedule) Trigger() {
	id := s.coordinator.Trigger()
	s.timers.SetTimer(s.timers.Now()+s.settings.Timeout, func() { s.coordinator.Expire(id) })
}
