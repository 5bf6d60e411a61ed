package pace

import "time"

// Clock is real time since the start of a run.
type Clock struct{ origin time.Time }

// Reading is a clock's time at some instant of the wall clock, by which another
// process can set its own. Only that depends on the wall clock, which may jump;
// from then on both clocks are monotonic.
type Reading struct {
	Wall int64 // Unix nanoseconds
	Run  time.Duration
}

// StartingIn returns a clock that reaches 0 after d.
func StartingIn(d time.Duration) Clock { return Clock{instant().Add(d)} }

// Now returns the time.
func (c Clock) Now() time.Duration { return time.Since(c.origin) }

// Reading reads the clock.
func (c Clock) Reading() Reading {
	now := instant()
	return Reading{now.UnixNano(), now.Sub(c.origin)}
}

// Clock returns a clock that agrees with the one that was read.
func (r Reading) Clock() Clock {
	now := instant()
	return Clock{now.Add(time.Duration(r.Wall-now.UnixNano()) - r.Run)}
}

// instant is [time.Now], which reads the wall clock and the monotonic one in
// turn, taken again if the process may have been descheduled in between.
func instant() time.Time {
	for {
		before, now := time.Now(), time.Now()
		if time.Since(before) < 20*time.Microsecond {
			return now
		}
	}
}
