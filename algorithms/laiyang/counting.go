package laiyang

import (
	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/algorithms/internal/epoch"
	"github.com/snapbench/snapbench/algorithms/internal/track"
)

// Counting describes lai-yang-counting. On saving, a process tells each
// neighbour how many messages it has sent to it, and records old messages
// until the counts that it is told are met.
func Counting() algorithms.Spec {
	return algorithms.Spec{
		Name:           "lai-yang-counting",
		Summary:        "Epoch tags and a count for each channel; old messages are recorded until it is met.",
		ByChannel:      true,
		ManyInitiators: true,
		New: func(s algorithms.Setup) algorithms.Process {
			return &counter{self: s.Self, graph: s.Graph, sent: make([]uint32, len(s.Graph.Outputs(s.Self)))}
		},
	}
}

// counter counts from the start of the run, so an abort loses nothing.
type counter struct {
	algorithms.Base
	epoch    algorithms.SnapshotID
	received uint32
	sent     []uint32 // by output
	graph    *algorithms.Graph
	open     track.Snapshots[tally]
	self     algorithms.ProcessID
}

// tally covers all inputs at once. No input brings more old messages than its
// count, so with every count in, the total is met only when each one is.
type tally struct {
	countsDue          int
	announced, arrived uint32 // old messages
}

func (p *counter) Initiate(h algorithms.Host, id algorithms.SnapshotID) { p.advance(h, id) }

func (p *counter) OnSend(_ algorithms.Host, m algorithms.Message, tag []byte) []byte {
	p.sent[p.graph.OutputIndex(m.Channel)]++
	return epoch.Tag(tag, p.epoch)
}

func (p *counter) OnDeliver(h algorithms.Host, m algorithms.Message, tag []byte) {
	sentIn := epoch.Of(tag)
	p.advance(h, sentIn)
	p.received++
	for id, t := range p.open.All() {
		if sentIn < id {
			h.Record(id, m)
			t.arrived++
			p.sealIfMet(h, id, t)
		}
	}
}

func (p *counter) OnMarker(h algorithms.Host, _ algorithms.ChannelID, m algorithms.Marker, _ []algorithms.Message) {
	p.advance(h, m.Snapshot)
	if t := p.open.Get(m.Snapshot); t != nil {
		t.countsDue--
		t.announced += track.Word(m.Body, 0)
		p.sealIfMet(h, m.Snapshot, t)
	}
}

func (p *counter) OnEnd(h algorithms.Host, id algorithms.SnapshotID, _ bool) {
	h.Discard(id)
	p.open.Close(id)
}

// advance takes every snapshot up to id that has not been aborted.
func (p *counter) advance(h algorithms.Host, id algorithms.SnapshotID) {
	for p.epoch < id {
		p.epoch++
		if t := p.open.Open(p.epoch); t != nil {
			*t = tally{countsDue: len(p.graph.Inputs(p.self)), arrived: p.received}
			h.Save(p.epoch)
			var count []byte
			for i, c := range p.graph.Outputs(p.self) {
				count = track.AppendWords(count[:0], p.sent[i])
				h.SendMarker(c, algorithms.Marker{Snapshot: p.epoch, Body: count})
			}
			p.sealIfMet(h, p.epoch, t)
		}
	}
}

func (p *counter) sealIfMet(h algorithms.Host, id algorithms.SnapshotID, t *tally) {
	if t.countsDue == 0 && t.arrived == t.announced {
		h.Seal(id, nil)
		p.open.Close(id)
	}
}
