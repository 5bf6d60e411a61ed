package harness

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/snapbench/snapbench/harness/internal/memory"
	"github.com/snapbench/snapbench/harness/internal/store"
)

const advanceEvery = 100 * time.Millisecond

// attempt is a job in progress, and then how it ended.
type attempt struct {
	job    *job
	done   atomic.Value // a float64: the share of its virtual time
	record store.Record
	err    error
}

// run empties the queue. After an error it starts nothing more, but still keeps
// the runs that end.
func (w *work) run(ctx context.Context, keep func(store.Record) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tick := time.Tick(advanceEvery)
	ended := make(chan *attempt)
	var running []*attempt
	jobs, keeping := cmp.Or(w.options.Jobs, runtime.GOMAXPROCS(0)), true
	gate := memory.NewGate(jobs)

	for w.report(); ; {
		for len(running) < jobs && len(w.queue) > 0 && ctx.Err() == nil {
			running = append(running, w.startNext(ctx, gate, ended))
		}
		w.advance(running)
		if len(running) == 0 {
			return context.Cause(ctx)
		}
		select {
		case <-tick:
		case a := <-ended:
			running = slices.DeleteFunc(running, func(other *attempt) bool { return other == a })
			if a.err == nil && keeping {
				w.accept(a.job, a.record)
				a.err = keep(a.record)
				keeping = a.err == nil
			}
			if a.err != nil {
				stop(a.err)
			}
			w.report()
		}
	}
}

func (w *work) startNext(ctx context.Context, gate *memory.Gate, ended chan<- *attempt) *attempt {
	last := len(w.queue) - 1
	a := &attempt{job: w.queue[last]}
	w.queue = w.queue[:last]
	budget := w.budget(a.job)
	go func() {
		a.err = gate.Do(ctx, func(ctx context.Context) (err error) {
			a.record, err = w.execute(ctx, a.job, budget, func(done float64) { a.done.Store(done) })
			return err
		})
		ended <- a
	}()
	return a
}

func (w *work) report() {
	if w.options.Progress != nil {
		w.options.Progress(w.progress)
	}
}

// advance reports the share of the work that is done, if it has grown. It stands
// still while a run that was put back makes up its ground.
func (w *work) advance(running []*attempt) {
	if w.options.Advance == nil {
		return
	}
	cost := w.costDone
	for _, a := range running {
		done, _ := a.done.Load().(float64)
		cost += done * a.job.cost
	}
	share := 1.0
	if p := w.progress; p.Stored+p.Done < p.Runs {
		share = min(cost/w.cost, 1)
	}
	if share > w.shareDone {
		w.shareDone = share
		w.options.Advance(share)
	}
}
