package checker

import "math/bits"

// Processes are deterministic and share nothing. So the sequence of inputs that
// each has had fixes its state and all that it has sent, and together they fix
// every queue: what was sent and has not yet been an input. Two schedules that
// differ only in the order of steps at different processes thus have one key.

// Key identifies the world's state.
func (w *World) Key() uint64 { return w.key(-1, 0) }

// KeyAfter identifies the state that a possible step leads to, without taking it.
// If the step turns out to complete a snapshot, Key will differ from it. Either
// way, steps with the same KeyAfter lead to the same state.
func (w *World) KeyAfter(s Step) uint64 { return w.key(w.input(s)) }

func (w *World) key(who int, input uint64) (key uint64) {
	for i, history := range w.histories {
		if i == who {
			history = mix(history, input)
		}
		key = mix(key, history)
	}
	return key
}

// input says whose history a possible step adds to, and what it adds.
func (w *World) input(s Step) (who int, input uint64) {
	who = int(s.To)
	var which uint64
	switch s.Kind {
	case Send:
		who, which = int(s.From), uint64(s.Amount)<<32|uint64(s.Count)
	case Credit:
		who = int(s.From)
	case Deliver, Arrive:
		c := w.channel(s)
		if _, queued := w.runtime.Head(c); s.Kind == Arrive || !queued {
			which = w.wires[c][s.Place].name
		}
	case Control:
		which = w.controls[w.findControl(s)].name
	case Timer:
		which = w.timers[s.To][s.Place].name
	case Snapshot, Abort, Crash:
		who, which = len(w.histories)-1, uint64(s.Snapshot)
	}
	return who, mix(uint64(s.Kind)<<48|uint64(s.From)<<24|uint64(s.To), which)
}

// coordinatorLearns adds to the coordinator's history what no step of its own did.
func (w *World) coordinatorLearns(fact uint64) {
	history := &w.histories[len(w.histories)-1]
	*history = mix(*history, fact)
}

// mix adds a word to a hash, by two rounds of multiplying and folding.
func mix(hash, word uint64) uint64 {
	const a, b, c = 0x9e3779b97f4a7c15, 0xd1342543de82ef95, 0xbf58476d1ce4e5b9
	high, low := bits.Mul64(hash^a, b)
	high, low = bits.Mul64(high^low^word, c)
	return high ^ low
}
