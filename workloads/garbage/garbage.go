// Package garbage is a heap spread over processes, whose unreachable objects are
// to be found. Each episode makes an object and hands a reference to it from
// process to process. On the way the reference is copied, stored in new objects
// and at last dropped. The roots are the references held and those in flight.
package garbage

import (
	"iter"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/workloads"
	"github.com/snapbench/snapbench/workloads/internal/stable"
	"github.com/snapbench/snapbench/workloads/internal/words"
)

const (
	stepsPerMove = 5
	wrapOdds     = 4 // against a process's storing a reference in a new object
)

// Spec describes the garbage workload.
func Spec() workloads.Spec {
	const summary = "References to objects move between processes; a snapshot tells which objects are unreachable."
	return stable.Spec("garbage", summary, stepsPerMove, func(f *stable.Frame) (stable.Computation[*mutator], error) {
		return heap{f}, nil
	})
}

// reference names an object by its process and its place there. It is also the
// claim that the object is garbage.
type reference = workloads.Claim

var null = reference{Number: -1}

type heap struct{ *stable.Frame }

func (h heap) Start(p algorithms.ProcessID) *mutator {
	return &mutator{Worker: stable.Worker{Node: h.Node(p)}}
}

func (h heap) Observe() workloads.Observer {
	return &observer{Truth: stable.Truth{}, heap: h, live: map[reference]*liveObject{}}
}

// Claims marks from the roots, and sweeps.
func (h heap) Claims(mutators []*mutator, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) []workloads.Claim {
	marked := map[reference]bool{}
	mark := func(r reference) {
		// In an inconsistent cut, a reference may name an object that its process has yet to make.
		for r.Number >= 0 && !marked[r] && r.Number < len(mutators[r.Process].objects) {
			marked[r] = true
			r = mutators[r.Process].objects[r.Number]
		}
	}
	for _, m := range mutators {
		for _, t := range m.Tasks {
			mark(t.Subject)
		}
	}
	for _, r := range inFlight {
		mark(stable.TaskIn(r).Subject)
	}
	var garbage []reference
	for _, m := range mutators {
		for i := range m.objects {
			if r := (reference{Process: m.Self, Number: i}); !marked[r] {
				garbage = append(garbage, r)
			}
		}
	}
	return garbage
}

// mutator is a process. Its tasks are the references that it holds.
type mutator struct {
	stable.Worker
	objects  []reference // each is the one reference that the object holds
	observer *observer   // nil if none
}

func (m *mutator) Input(s workloads.Step, due time.Duration) {
	if _, opens := m.Step(s, due); opens {
		m.Tasks = append(m.Tasks, stable.Task{Subject: m.allocate(null), Budget: m.Work})
	}
	t, ok := m.Next()
	if !ok {
		return
	}
	if m.Draws.Below(wrapOdds) == 0 {
		t.Subject = m.allocate(t.Subject)
	}
	m.observer.count(s, t.Subject, m.PassOn(s, t)-1)
}

// allocate moves a held reference into a new object, and returns one to that object.
func (m *mutator) allocate(field reference) reference {
	made := reference{Process: m.Self, Number: len(m.objects)}
	m.objects = append(m.objects, field)
	if m.observer != nil {
		m.observer.live[made] = &liveObject{references: 1, field: field}
	}
	return made
}

func (m *mutator) Save(state []byte) []byte {
	state = words.Append(m.Worker.Save(state), uint64(len(m.objects)))
	for _, field := range m.objects {
		state = words.Append(state, uint64(field.Process), uint64(field.Number))
	}
	return state
}

func (m *mutator) Restore(state []byte) error {
	r := words.Read(state)
	m.Read(&r)
	m.objects = make([]reference, r.Len())
	for i := range m.objects {
		m.objects[i] = reference{Process: algorithms.ProcessID(r.Below(m.Processes())), Number: int(r.Word())}
	}
	return r.Close()
}

// observer counts references. That is exact here, because an object only ever
// refers to an older one.
type observer struct {
	stable.Truth
	heap heap
	live map[reference]*liveObject
}

type liveObject struct {
	references int
	field      reference
}

func (o *observer) Start(p algorithms.ProcessID) workloads.Process {
	m := o.heap.Start(p)
	m.observer = o
	return m
}

// count notes that the references to r have changed in number.
func (o *observer) count(s workloads.Step, r reference, change int) {
	for o != nil && r != null {
		object := o.live[r]
		if object.references += change; object.references > 0 {
			return
		}
		o.Truth[r] = s.Now()
		delete(o.live, r)
		r, change = object.field, -1
	}
}
