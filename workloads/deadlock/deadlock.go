// Package deadlock is processes that call each other and wait for the reply,
// whose deadlocks are to be found. A process that waits answers nobody, so a
// cycle of waits lasts for ever. Each episode is a separate set of calls.
package deadlock

import (
	"iter"
	"slices"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/workloads"
	"github.com/snapbench/snapbench/workloads/internal/stable"
)

const stepsPerCall = 25

// Spec describes the deadlock workload.
func Spec() workloads.Spec {
	const summary = "Processes call each other and wait for replies; a snapshot tells which wait in a cycle."
	return stable.Spec("deadlock", summary, stepsPerCall, func(f *stable.Frame) (stable.Computation[*process], error) {
		n := &network{Frame: f}
		return n, n.pairChannels()
	})
}

// party is a process in one episode. It is also the claim that it is on a cycle.
type party = workloads.Claim

type network struct {
	*stable.Frame
	reverse []algorithms.ChannelID // by channel: the one that its replies take
}

func (n *network) pairChannels() error {
	type ends [2]algorithms.ProcessID
	channels := make(map[ends]algorithms.ChannelID, n.Channels())
	for id := range algorithms.ChannelID(n.Channels()) {
		channels[ends{n.Channel(id).From, n.Channel(id).To}] = id
	}
	for id := range algorithms.ChannelID(n.Channels()) {
		c := n.Channel(id)
		back, ok := channels[ends{c.To, c.From}]
		if !ok {
			return n.Fault("process %s has no link on which to reply to %s; use two-way links, as complete, star and grid have", n.Name(c.To), n.Name(c.From))
		}
		n.reverse = append(n.reverse, back)
	}
	return nil
}

func (n *network) Start(p algorithms.ProcessID) *process {
	return &process{Node: n.Node(p), reverse: n.reverse}
}

func (n *network) Observe() workloads.Observer {
	return &observer{Truth: stable.Truth{}, network: n, waitsFor: map[party]algorithms.ProcessID{}}
}

// Claims finds the cycles of the wait-for graph, by removing parties that
// nobody waits for until none is left. A wait whose reply is in flight is over.
func (n *network) Claims(processes []*process, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) []workloads.Claim {
	answered := map[party]bool{}
	for c, r := range inFlight {
		if r.Kind == reply {
			answered[party{Process: n.Channel(c).To, Number: int(r.Value)}] = true
		}
	}
	var waiting []party
	waitsFor, waiters := map[party]party{}, map[party]int{}
	for _, p := range processes {
		for _, w := range p.waits {
			if caller := (party{Process: p.Self, Number: w.episode}); !answered[caller] {
				callee := party{Process: n.Channel(w.on).To, Number: w.episode}
				waiting, waitsFor[caller] = append(waiting, caller), callee
				waiters[callee]++
			}
		}
	}
	for _, caller := range waiting {
		for waiters[caller] == 0 {
			callee, waits := waitsFor[caller]
			if !waits {
				break
			}
			delete(waitsFor, caller)
			waiters[callee]--
			caller = callee
		}
	}
	return slices.DeleteFunc(waiting, func(p party) bool { return waiters[p] == 0 })
}

// observer keeps the true wait-for graph: an edge lasts from the sending of a
// request to the sending of its reply.
type observer struct {
	stable.Truth
	network  *network
	waitsFor map[party]algorithms.ProcessID
}

func (o *observer) Start(id algorithms.ProcessID) workloads.Process {
	p := o.network.Start(id)
	p.observer = o
	return p
}

func (o *observer) released(caller party) {
	if o != nil {
		delete(o.waitsFor, caller)
	}
}

// blocked adds an edge, and follows the waits from it to see if they lead back.
func (o *observer) blocked(s workloads.Step, caller party, callee algorithms.ProcessID) {
	if o == nil {
		return
	}
	o.waitsFor[caller] = callee
	path := []party{caller}
	for callee != caller.Process {
		next := party{Process: callee, Number: caller.Number}
		_, onOlderCycle := o.Truth[next]
		var waits bool
		if callee, waits = o.waitsFor[next]; !waits || onOlderCycle {
			return
		}
		path = append(path, next)
	}
	for _, p := range path {
		o.Truth[p] = s.Now()
	}
}
