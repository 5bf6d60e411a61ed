package pace

import (
	"container/heap"
	"math"
	"time"

	"github.com/snapbench/snapbench/netem"
)

// Never is a time that no clock reaches.
const Never time.Duration = math.MaxInt64 / 2

// entry is an event, or a function if do is set.
type entry struct {
	at     time.Duration
	serial uint64
	event  netem.Event
	do     func()
}

func (e *entry) before(other *entry) bool {
	return e.at < other.at || e.at == other.at && e.serial < other.serial
}

// agenda is entries in order of time, with ties in the order they were added.
// Unlike a [netem.Clock], it can tell the next time without moving to it.
type agenda struct {
	added uint64
	rest  entries
	// run holds entries that came in order, as a batch of packets does, which spares
	// them the heap.
	run   []entry
	taken int // from run
}

func (a *agenda) len() int { return len(a.rest) + len(a.run) - a.taken }

func (a *agenda) add(e entry) {
	a.added++
	e.serial = a.added
	if last := len(a.run) - 1; last >= a.taken && e.at < a.run[last].at {
		// Moving the later one aside keeps a distant timer from blocking the run.
		a.rest.add(a.run[last])
		if a.run = a.run[:last]; last > a.taken && e.at < a.run[last-1].at {
			a.rest.add(e)
			return
		}
	}
	if 2*a.taken >= len(a.run) {
		a.run, a.taken = a.run[:copy(a.run, a.run[a.taken:])], 0
	}
	a.run = append(a.run, e)
}

func (a *agenda) runIsFirst() bool {
	return a.taken < len(a.run) && (len(a.rest) == 0 || a.run[a.taken].before(&a.rest[0]))
}

func (a *agenda) next() time.Duration {
	switch {
	case a.runIsFirst():
		return a.run[a.taken].at
	case len(a.rest) > 0:
		return a.rest[0].at
	}
	return Never
}

func (a *agenda) take() entry {
	if a.runIsFirst() {
		a.taken++
		return a.run[a.taken-1]
	}
	first := a.rest[0]
	heap.Pop(&a.rest)
	return first
}

// entries is a heap. Its values bypass Push and Pop, which would allocate them.
type entries []entry

func (h *entries) add(e entry) {
	*h = append(*h, e)
	heap.Push(h, nil)
}

func (h entries) Len() int           { return len(h) }
func (h entries) Less(i, j int) bool { return h[i].before(&h[j]) }
func (h entries) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h entries) Push(any)           {}

func (h *entries) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
