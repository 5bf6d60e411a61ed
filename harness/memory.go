package harness

import (
	"github.com/snapbench/snapbench/harness/internal/memory"
	"github.com/snapbench/snapbench/harness/units"
)

// ErrOutOfMemory is a simulated run that does not fit in [AvailableMemory], even alone.
// That depends on the machine, so it ends the call and is never a run's result.
var ErrOutOfMemory = memory.ErrExhausted

// AvailableMemory is the least of the machine's memory, the container's limit,
// GOMEMLIMIT and what ulimit -v leaves for the heap.
func AvailableMemory() units.Bytes { return memory.Available().Size }
