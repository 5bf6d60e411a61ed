// Package pace runs events in real time.
package pace

import (
	"sync"
	"time"

	"github.com/snapbench/snapbench/netem"
)

const (
	// Slack is how late an event may be handled and still count as on time. Without
	// it, each timer's overshoot would be added to the service time or the link that
	// it stands for. Beyond it, the loop's time follows the real clock.
	Slack = time.Millisecond

	longestTurn  = 200 * time.Microsecond
	shortestRest = 50 * time.Microsecond // events closer than this share a wake-up
)

// Loop handles events in order of time, and none before the clock has reached it.
// Only Post may be called from another goroutine.
type Loop struct {
	// Handle takes the events given to Schedule.
	Handle func(now time.Duration, e netem.Event)
	// AfterTurn, if set, follows each stretch of events, and precedes any rest.
	AfterTurn func()
	Punctuality

	clock  Clock
	now    time.Duration
	agenda agenda
	timers int

	alarm  *alarm
	wake   chan struct{}
	mu     sync.Mutex
	posted []func()
}

// Punctuality counts events, and those of them that were more than [Slack] late.
type Punctuality struct{ Events, Late int64 }

// Count counts an event.
func (p *Punctuality) Count(lateness time.Duration) {
	p.Events++
	if lateness > Slack {
		p.Late++
	}
}

// NewLoop returns an empty loop, which must be closed.
func NewLoop(clock Clock) (*Loop, error) {
	l := &Loop{wake: make(chan struct{}, 1)}
	l.SetClock(clock)
	var err error
	l.alarm, err = newAlarm(l.wakeUp)
	return l, err
}

// Close frees the loop's timer.
func (l *Loop) Close() { l.alarm.close() }

// SetClock puts the loop on another clock.
func (l *Loop) SetClock(clock Clock) { l.clock, l.now = clock, clock.Now() }

// Now returns the time of the event being handled, which is at most [Slack]
// before the clock's time when it began.
func (l *Loop) Now() time.Duration { return l.now }

// Schedule has Handle called with e at the given time.
func (l *Loop) Schedule(at time.Duration, e netem.Event) {
	l.agenda.add(entry{at: max(at, l.now), event: e})
}

// At calls do at time t, as work under way.
func (l *Loop) At(t time.Duration, do func()) { l.agenda.add(entry{at: max(t, l.now), do: do}) }

// SetTimer calls do at time t, which does not make the loop busy.
func (l *Loop) SetTimer(t time.Duration, do func()) {
	l.timers++
	l.At(t, func() {
		l.timers--
		do()
	})
}

// Busy reports whether anything but timers is scheduled.
func (l *Loop) Busy() bool { return l.agenda.len() > l.timers }

// Post calls do on the loop, after what is due already. It never blocks.
func (l *Loop) Post(do func()) {
	l.mu.Lock()
	l.posted = append(l.posted, do)
	l.mu.Unlock()
	l.wakeUp()
}

func (l *Loop) wakeUp() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Run handles events until done says so, or reports false at the deadline.
func (l *Loop) Run(deadline time.Duration, done func() bool) bool {
	for {
		l.turn()
		if l.AfterTurn != nil {
			l.AfterTurn()
		}
		if done() {
			return true
		}
		now := l.clock.Now()
		if now >= deadline {
			return false
		}
		if rest := min(l.agenda.next(), deadline) - now; rest > 0 {
			l.alarm.set(max(rest, shortestRest))
			<-l.wake
		}
	}
}

func (l *Loop) turn() {
	l.mu.Lock()
	began := l.clock.Now()
	for _, do := range l.posted {
		l.At(began, do)
	}
	clear(l.posted)
	l.posted = l.posted[:0]
	l.mu.Unlock()

	for now := began; l.agenda.next() <= now && now-began < longestTurn; now = l.clock.Now() {
		e := l.agenda.take()
		l.now = max(l.now, e.at, now-Slack)
		l.Count(now - e.at)
		if e.do != nil {
			e.do()
		} else {
			l.Handle(l.now, e.event)
		}
	}
}
