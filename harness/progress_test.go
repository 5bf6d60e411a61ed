package harness_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms/all"
	"github.com/snapbench/snapbench/harness"
)

func TestTheShareDoneGrowsDuringTheFirstRun(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var last harness.Progress
	var share float64
	_, err := harness.Compare(ctx, quickWith(t, "run.duration=10h"), harness.Options{
		Algorithms: all.Specs(), Jobs: 1,
		Progress: func(p harness.Progress) { last = p },
		Advance:  func(done float64) { share = done; stop() },
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, last.Done)
	assert.Positive(t, share)
}

func TestTheShareDoneRisesToOne(t *testing.T) {
	var shares []float64
	reportOf(t, quickWith(t), harness.Options{Advance: func(done float64) { shares = append(shares, done) }})
	assert.IsIncreasing(t, shares)
	assert.InDelta(t, 1, shares[len(shares)-1], 0)
}
