// Package diagram draws the events around one snapshot: as a space-time diagram,
// and as a trace for Perfetto.
package diagram

import (
	"io"
	"slices"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/trace"
	"github.com/snapbench/snapbench/workloads"
)

// Options says what to draw. Only Snapshot is needed.
type Options struct {
	Title    string
	Captions []string // under the title
	Snapshot algorithms.SnapshotID

	// Steps says that Event.At counts steps. Events are then spaced evenly, and
	// messages are labelled with their numbers.
	Steps bool
	// BareNames leaves out instance numbers, where each process is a stage of its own.
	BareNames bool

	// Cut is the snapshot as it was completed. Without it, the cut runs through
	// the saves of Snapshot and holds what was recorded for it, which is wrong for
	// an algorithm that resolves its cuts from logs.
	Cut *part.Cut
	// Abandoned says that the snapshot never completed, so that it lost nothing.
	Abandoned bool

	// Trigger is the time that the axis counts from.
	Trigger time.Duration
	// From and To are the span to show; by default, that of the events.
	From, To time.Duration
	// Knee, if set, gives most of the width to the time before it.
	Knee time.Duration

	// Path is the critical path.
	Path []Leg
	// Focus lists the processes that most deserve a lane, the foremost first.
	Focus []algorithms.ProcessID
	// Sampled says that the events leave out some messages between those processes.
	Sampled bool
}

// Leg is one step of a critical path, within a process or between two.
type Leg struct {
	From, To   algorithms.ProcessID
	Start, End time.Duration
	Name       string
	Text       string
}

// SVG writes a space-time diagram. Where there is too much to draw, it chooses
// lanes and samples arrows, and says so on the picture.
func SVG(w io.Writer, events []trace.Event, system *workloads.System, o Options) error {
	var steps []band
	if o.Steps {
		events, steps = spread(events)
		o.From, o.To, o.Knee, o.Path = 0, 0, 0, nil
		if len(steps) > 0 {
			o.To = steps[len(steps)-1].end
		}
	}
	s := newScene(events, system, o, maxLanes)
	s.thin()
	_, err := w.Write(newPicture(s, steps).draw())
	return err
}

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
