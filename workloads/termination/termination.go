// Package termination is a diffusing computation whose end is to be detected.
// Each episode starts with one task, and a task may send more to other
// processes. It has terminated when no process has one and none is in flight.
package termination

import (
	"iter"
	"time"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/workloads"
	"github.com/snapbench/snapbench/workloads/internal/stable"
	"github.com/snapbench/snapbench/workloads/internal/words"
)

const stepsPerTask = 5

// Spec describes the termination workload.
func Spec() workloads.Spec {
	const summary = "Tasks spread from process to process; a snapshot tells when they have died out."
	return stable.Spec("termination", summary, stepsPerTask, func(f *stable.Frame) (stable.Computation[*process], error) {
		return computation{f}, nil
	})
}

// computation claims that an episode has terminated by its opener and its number.
type computation struct{ *stable.Frame }

func (c computation) Start(p algorithms.ProcessID) *process {
	return &process{Worker: stable.Worker{Node: c.Node(p)}}
}

func (c computation) Observe() workloads.Observer {
	return &observer{Truth: stable.Truth{}, job: c, tasks: map[workloads.Claim]int{}}
}

// Claims finds the episodes that have been opened and have no task left.
func (c computation) Claims(processes []*process, inFlight iter.Seq2[algorithms.ChannelID, workloads.Record]) []workloads.Claim {
	active := map[workloads.Claim]bool{}
	for _, p := range processes {
		for _, t := range p.Tasks {
			active[t.Subject] = true
		}
	}
	for _, r := range inFlight {
		active[stable.TaskIn(r).Subject] = true
	}
	var claims []workloads.Claim
	for _, p := range processes {
		for episode := int(p.Self); episode < p.Entered(); episode += len(processes) {
			if claim := (workloads.Claim{Process: p.Self, Number: episode}); !active[claim] {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

type process struct {
	stable.Worker
	observer *observer // nil if none
}

func (p *process) Input(s workloads.Step, due time.Duration) {
	if episode, opens := p.Step(s, due); opens {
		first := stable.Task{Subject: workloads.Claim{Process: p.Self, Number: episode}, Budget: p.Work}
		p.Tasks = append(p.Tasks, first)
		p.observer.count(s, first.Subject, +1)
	}
	if t, ok := p.Next(); ok {
		p.observer.count(s, t.Subject, p.PassOn(s, t)-1)
	}
}

func (p *process) Restore(state []byte) error {
	r := words.Read(state)
	p.Read(&r)
	return r.Close()
}

// observer counts each episode's tasks as they are made and done.
type observer struct {
	stable.Truth
	job   computation
	tasks map[workloads.Claim]int
}

func (o *observer) Start(id algorithms.ProcessID) workloads.Process {
	p := o.job.Start(id)
	p.observer = o
	return p
}

func (o *observer) count(s workloads.Step, episode workloads.Claim, change int) {
	if o == nil {
		return
	}
	if o.tasks[episode] += change; o.tasks[episode] == 0 {
		o.Truth[episode] = s.Now()
		delete(o.tasks, episode)
	}
}
