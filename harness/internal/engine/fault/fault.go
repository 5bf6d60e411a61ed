// Package fault is how a run ends when a plug-in does wrong. Such a run still has
// a result, with a status and a reason, which sets a fault apart from other errors.
package fault

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/snapbench/snapbench/results"
)

// Fault is what an algorithm or a workload did wrong.
type Fault struct {
	Status results.Status // Violated, Stalled or Failed
	Reason string
}

func (f *Fault) Error() string { return f.Reason }

// Failed is the fault of a plug-in that broke a rule.
func Failed(format string, arguments ...any) error {
	return &Fault{results.Failed, fmt.Sprintf(format, arguments...)}
}

// Guard calls a plug-in, and turns its panic into a fault.
func Guard(call func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = Blame(recovered)
		}
	}()
	return call()
}

// Blame turns a recovered panic into a fault. Call it from the deferred function,
// while the stack still shows where the panic was.
func Blame(recovered any) error {
	if f, ok := recovered.(*Fault); ok {
		return f
	}
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	panicked := false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if panicked && !strings.HasPrefix(frame.Function, "runtime.") {
			return Failed("panic at %s:%d: %v", filepath.Base(frame.File), frame.Line, recovered)
		}
		panicked = panicked || frame.Function == "runtime.gopanic"
	}
	return Failed("panic: %v", recovered)
}
