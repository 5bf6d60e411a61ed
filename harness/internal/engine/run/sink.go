package run

import (
	"cmp"
	"slices"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/workloads"
)

// Sink is a transactional sink. What a process wrote before its part in the
// latest cut is committed, and a crash takes back the rest.
type Sink struct {
	written [][]Output // by process
	// released is what had been committed when a recovery went back beyond it. It
	// cannot be taken back, so the sink lets the replay repeat it, once, unseen.
	released []Output
}

// Output is one result of a workload.
type Output struct {
	ID    uint64
	Value int64
}

// NewSink returns an empty sink.
func NewSink(system *workloads.System) *Sink {
	return &Sink{written: make([][]Output, system.Graph.Processes())}
}

// Write adds to what a process has written.
func (k *Sink) Write(p algorithms.ProcessID, outputs ...Output) {
	k.written[p] = append(k.written[p], outputs...)
}

// rollBack takes back what was written after a cut.
func (k *Sink) rollBack(to part.Cut) {
	for i, p := range to.Parts {
		k.written[i] = k.written[i][:p.Progress.Outputs]
	}
}

// fallBack is rollBack to a cut older than the one that last committed.
func (k *Sink) fallBack(committed, to part.Cut) {
	k.rollBack(committed)
	k.released = k.sorted()
	k.rollBack(to)
}

// committedBy reports whether a cut commits all that has been written.
func (k *Sink) committedBy(cut part.Cut) bool {
	return !slices.ContainsFunc(cut.Parts, func(p *part.Part) bool {
		return p.Progress.Outputs < int64(len(k.written[p.Process]))
	})
}

// sorted returns all the output.
func (k *Sink) sorted() []Output {
	all := slices.Concat(k.written...)
	slices.SortFunc(all, compareOutputs)
	all = append(all, without(k.released, all)...)
	slices.SortFunc(all, compareOutputs)
	return all
}

func compareOutputs(a, b Output) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Compare(a.Value, b.Value)
}

// without returns what is left of a when each of b has cancelled one equal output.
// Both are sorted.
func without(a, b []Output) (left []Output) {
	for _, output := range a {
		for len(b) > 0 && compareOutputs(b[0], output) < 0 {
			b = b[1:]
		}
		if len(b) > 0 && b[0] == output {
			b = b[1:]
		} else {
			left = append(left, output)
		}
	}
	return left
}
