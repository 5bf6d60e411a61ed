package diagram

import (
	"slices"
	"time"

	"github.com/snapbench/snapbench/harness/internal/engine/trace"
)

// band is the stretch of a diagram that one step takes.
type band struct {
	step       int64
	start, end time.Duration
}

// spread gives the events of a step times of their own, so that a picture shows
// whether a save came before a delivery or after it.
func spread(events []trace.Event) ([]trace.Event, []band) {
	const slot = 2 // so that a band's edges fall between events
	events = slices.Clone(events)
	var bands []band
	var now time.Duration
	var previous trace.Kind
	for i := range events {
		e := &events[i]
		newStep := len(bands) == 0 || bands[len(bands)-1].step != int64(e.At)
		switch e.Kind {
		case trace.MarkerSent, trace.ControlSent:
			if !newStep && e.Kind == previous {
				break
			}
			fallthrough
		case trace.Sent, trace.Delivered, trace.MarkerHandled, trace.ControlHandled,
			trace.Initiated, trace.TimerFired, trace.Saved, trace.Sealed, trace.ToldEnded:
			if newStep {
				bands = append(bands, band{step: int64(e.At), start: now})
			}
			now += slot
			bands[len(bands)-1].end, previous = now, e.Kind
		}
		e.At = max(now-slot/2, 0)
		e.Until = e.At
	}
	return events, bands
}
