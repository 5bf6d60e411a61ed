//go:build !linux

package pace

import "time"

type alarm struct{ timer *time.Timer }

func newAlarm(ring func()) (*alarm, error) { return &alarm{time.AfterFunc(Never, ring)}, nil }

func (a *alarm) set(d time.Duration) { a.timer.Reset(d) }
func (a *alarm) close()              { a.timer.Stop() }
