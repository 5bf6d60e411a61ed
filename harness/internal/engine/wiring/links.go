package wiring

import (
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/bulk"
	"github.com/snapbench/snapbench/harness/internal/engine/frame"
	"github.com/snapbench/snapbench/netem"
)

// Links has a link for each use, so that none shifts another's random draws.
// All but the data links are made when first used.
type Links struct {
	Data []netem.Link // by channel

	graph    *algorithms.Graph
	wiring   *Wiring
	seed     uint64
	feedback []*netem.Link // by channel
	peers    map[[2]algorithms.ProcessID]*netem.Link
	orders   []orderedLink // by process, from the coordinator
	acks     []orderedLink // by process, to the coordinator
}

// use is what a link carries.
type use uint64

const (
	dataUse use = iota
	feedbackUse
	peerUse
	orderUse
	ackUse
)

// orderedLink keeps the order of its messages even when channels do not.
type orderedLink struct {
	link   *netem.Link
	latest time.Duration
}

// NewLinks returns the idle links of processes that start together.
func NewLinks(g *algorithms.Graph, wires *Wiring, seed uint64) *Links {
	n := &Links{
		graph: g, wiring: wires, seed: seed,
		Data: bulk.Make[netem.Link](g.Channels()), feedback: make([]*netem.Link, g.Channels()),
		peers:  map[[2]algorithms.ProcessID]*netem.Link{},
		orders: make([]orderedLink, g.Processes()), acks: make([]orderedLink, g.Processes()),
	}
	for c := range n.Data {
		ends := g.Channel(algorithms.ChannelID(c))
		n.Data[c] = n.newLink(dataUse, uint64(c), ends.From, ends.To)
	}
	return n
}

func (n *Links) newLink(u use, number uint64, from, to algorithms.ProcessID) netem.Link {
	const odd = 0xd1342543de82ef95 // spreads neighbouring seeds far apart
	return netem.NewLink(n.wiring.Model(from, to), n.seed*odd+uint64(u)<<60+number)
}

// Local reports whether both ends of a channel are on one host.
func (n *Links) Local(c algorithms.ChannelID) bool {
	ends := n.graph.Channel(c)
	return n.wiring.Host(ends.From) == n.wiring.Host(ends.To)
}

// SendFeedback returns when a packet of flow control, sent now, arrives.
func (n *Links) SendFeedback(now time.Duration, c algorithms.ChannelID) time.Duration {
	if n.feedback[c] == nil {
		ends := n.graph.Channel(c)
		n.feedback[c] = new(n.newLink(feedbackUse, uint64(c), ends.To, ends.From))
	}
	_, arrives := n.feedback[c].Send(now, frame.HeaderSize, netem.Data)
	return arrives
}

// SendToPeer returns when an algorithm's control message, sent now, arrives.
func (n *Links) SendToPeer(now time.Duration, m frame.Control) time.Duration {
	pair := [2]algorithms.ProcessID{m.From, m.To}
	link := n.peers[pair]
	if link == nil {
		link = new(n.newLink(peerUse, uint64(m.From)<<30|uint64(m.To), m.From, m.To))
		n.peers[pair] = link
	}
	_, arrives := link.Send(now, m.Size(), netem.Control)
	return arrives
}

// SendOrder returns when a message from the coordinator, sent now, arrives.
func (n *Links) SendOrder(now time.Duration, to algorithms.ProcessID) time.Duration {
	return n.sendInOrder(now, &n.orders[to], orderUse, 0, to)
}

// SendAck returns when a message to the coordinator, sent now, arrives.
func (n *Links) SendAck(now time.Duration, from algorithms.ProcessID) time.Duration {
	return n.sendInOrder(now, &n.acks[from], ackUse, from, 0)
}

func (n *Links) sendInOrder(now time.Duration, l *orderedLink, u use, from, to algorithms.ProcessID) time.Duration {
	if l.link == nil {
		l.link = new(n.newLink(u, uint64(from+to), from, to))
	}
	_, arrives := l.link.Send(now, frame.HeaderSize, netem.Control)
	l.latest = max(l.latest, arrives)
	return l.latest
}
