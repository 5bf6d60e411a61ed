package meter

import (
	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/results"
)

// Tally is what a meter has counted, in a form that can be sent to another.
type Tally struct {
	Digest           uint64
	Deliveries, Sent int64
	TagBytes         units.Bytes
	Latency          *hdrhistogram.Snapshot
	Timeline         []results.Bin
}

// Tally returns the counts so far.
func (m *Meter) Tally() Tally {
	return Tally{m.digest, m.deliveries, m.sent, m.tagBytes, m.latency.Export(), m.timeline}
}

// Merge adds the tally of a meter that was made for the same span.
func (m *Meter) Merge(t Tally) {
	m.digest += t.Digest
	m.deliveries += t.Deliveries
	m.sent += t.Sent
	m.tagBytes += t.TagBytes
	m.latency.Merge(hdrhistogram.Import(t.Latency))
	for i, bin := range t.Timeline {
		m.timeline[i].Finished += bin.Finished
	}
}
