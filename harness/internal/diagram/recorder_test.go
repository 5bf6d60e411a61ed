package diagram

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/trace"
)

func TestARecorderKeepsLittleOfALongRunButEveryFault(t *testing.T) {
	const messages, half = 100_000, 50_000
	system, cut := ring(t, "p", 2), part.Beginning(2)
	cut.Parts[0] = &part.Part{ID: 1, Sent: []uint32{half + 1}, Delivered: []part.SeqSet{{}}}
	cut.Parts[1] = &part.Part{ID: 1, Process: 1, Sent: []uint32{0}, Delivered: []part.SeqSet{{Next: half}}}
	r := NewRecorder(system, Options{Snapshot: 1, Cut: &cut, To: 10 * messages})
	for seq := range uint32(messages) {
		at := 10 * time.Duration(seq)
		r.Watch(trace.Event{At: at, Kind: trace.Sent, Seq: seq})
		r.Watch(trace.Event{At: at, Kind: trace.Stalled})
		r.Watch(trace.Event{At: at + 3, Kind: trace.Unstalled})
		r.Watch(trace.Event{At: at + 5, Kind: trace.Delivered, Process: 1, Seq: seq})
	}
	events, o := r.Finish()
	assert.Less(t, len(events), 2*(keptFlights+2*keptStretches)+10)
	assert.True(t, o.Sampled)

	s := newScene(events, system, o, maxLanes)
	var faults []algorithms.Message
	var late int
	for _, a := range s.arrows {
		require.True(t, a.ended)
		if a.look.isFault() {
			faults = append(faults, a.message)
		}
		if a.message.Seq > half {
			late++
		}
	}
	assert.Equal(t, []algorithms.Message{{Seq: half}}, faults)
	assert.InEpsilon(t, len(s.arrows)/2, late, 0.1, "the sample is even")
	var stalledFor time.Duration
	for _, b := range s.bars {
		stalledFor += b.end - b.start
	}
	assert.EqualValues(t, 3*messages, stalledFor)
}

func TestEveryFlowOfATraceBindsToOneSliceAndRunsForward(t *testing.T) {
	var data bytes.Buffer
	o := Options{Snapshot: 1, Path: []Leg{{Start: 5, End: 9, Name: "wire"}, {Start: 9, End: 12, Name: "write"}}}
	require.NoError(t, Perfetto(&data, wrongSnapshot(), ring(t, `"p"`, 2), o))
	type event struct {
		Ph       string
		Ts, Dur  float64
		Pid, Tid int
		ID       int
	}
	var file struct{ TraceEvents []event }
	require.NoError(t, json.Unmarshal(data.Bytes(), &file))

	const rounding = 1e-9
	latest, started, finished := map[track]event{}, map[int]float64{}, 0
	for _, e := range file.TraceEvents {
		on := track{e.Pid, e.Tid}
		switch e.Ph {
		case "X":
			assert.GreaterOrEqual(t, e.Ts+rounding, latest[on].Ts+latest[on].Dur, "slices do not overlap")
			latest[on] = e
		case "s":
			assert.InDelta(t, latest[on].Ts, e.Ts, rounding)
			started[e.ID] = e.Ts
		case "f":
			assert.InDelta(t, latest[on].Ts, e.Ts, rounding)
			require.Contains(t, started, e.ID)
			assert.Greater(t, e.Ts, started[e.ID])
			finished++
		}
	}
	assert.Len(t, started, 6, "four messages that were delivered, and two markers")
	assert.Equal(t, 6, finished)
	assert.InDelta(t, 0.009, latest[pathTrack].Ts, rounding)
}
