package flow

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snapbench/snapbench/harness/units"
)

// The sizes are those in the comments of Flink's BufferSizeEMA.
func TestDebloaterSmoothsAsFlinkDoesAndAnnouncesOnlyLargeChanges(t *testing.T) {
	d := newDebloater(32*units.KiB, 32*units.KiB)
	follow := func(wanted units.Bytes, steps int) (smoothed, announced []units.Bytes) {
		for range steps {
			if d.resize(wanted, 1) {
				announced = append(announced, d.announced)
			}
			smoothed = append(smoothed, d.smoothed)
		}
		return smoothed, announced
	}
	smoothed, announced := follow(0, 5)
	assert.Equal(t, []units.Bytes{29647, 26823, 24268, 21956, 19864}, smoothed)
	assert.Equal(t, []units.Bytes{24268}, announced)

	smoothed, announced = follow(units.GiB, 6)
	assert.Equal(t, []units.Bytes{21755, 23826, 26095, 28580, 31301, 32768}, smoothed)
	assert.Equal(t, []units.Bytes{31301, 32768}, announced)
}
