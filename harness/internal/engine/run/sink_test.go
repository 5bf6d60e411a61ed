package run

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snapbench/snapbench/harness/internal/engine/part"
)

func TestCommittedOutputIsNeverTakenBackAndItsReplayIsAbsorbedOnce(t *testing.T) {
	after := func(outputs int64) part.Cut {
		return part.Cut{Parts: []*part.Part{{Progress: part.Progress{Outputs: outputs}}}}
	}
	k := &Sink{written: make([][]Output, 1)}
	k.Write(0, Output{ID: 1}, Output{ID: 2}, Output{ID: 3}, Output{ID: 4}, Output{ID: 5})
	k.fallBack(after(4), after(1))
	assert.Equal(t, []Output{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}, k.sorted())

	k.Write(0, Output{ID: 2}, Output{ID: 3}, Output{ID: 3}, Output{ID: 4, Value: 9}, Output{ID: 5})
	assert.Equal(t, []Output{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 3}, {ID: 4}, {ID: 4, Value: 9}, {ID: 5}}, k.sorted())
}
