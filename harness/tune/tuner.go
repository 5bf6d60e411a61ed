package tune

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/snapbench/snapbench/harness/internal/memory"
)

// tuner is what the studies of one call share.
type tuner struct {
	Options
	gate *memory.Gate // which every run goes through

	mu       sync.Mutex
	progress float64 // in studies
	studies  int
}

func newTuner(o Options, studies int) *tuner {
	return &tuner{Options: o, gate: memory.NewGate(cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))), studies: studies}
}

// advance reports that a share of one study has been done.
func (t *tuner) advance(share float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress += share; t.Progress != nil {
		t.Progress(min(t.progress/float64(t.studies), 1))
	}
}

// inParallel lets every call end, so that the error does not depend on timing.
func inParallel[T any](n int, do func(int) (T, error)) ([]T, error) {
	values, errs := make([]T, n), make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { values[i], errs[i] = do(i) })
	}
	group.Wait()
	return values, cmp.Or(errs...)
}
