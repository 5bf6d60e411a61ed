package scenario

import (
	"fmt"
	"strconv"
	"time"

	"github.com/snapbench/snapbench/harness/units"
)

// Run is the extent of the measurement.
type Run struct {
	Warmup   time.Duration `key:"warmup" auto:"true" max:"1y" doc:"Time before measuring starts. With auto, long enough for buffers to fill and settle."`
	Duration time.Duration `key:"duration" auto:"true" min:"1us" max:"1y" default:"10s" doc:"Time measured, after the warm-up. With auto, long enough for several snapshots."`
	Seeds    int           `key:"seeds" max:"10000" default:"5" min:"1" doc:"Number of independent runs. Each is one sample."`
	Scale    Scale         `key:"scale" doc:"auto, exact, or the most instances of a stage to simulate. If left out it is auto: exact while that is quick, and otherwise a scale model."`
}

// Auto is a [Run]'s Warmup or Duration that is left for the harness to choose.
const Auto time.Duration = -1

const auto = "auto"

// span returns the length of the whole run, or false if it has yet to be chosen.
func (r Run) span() (time.Duration, bool) {
	return r.Warmup + r.Duration, r.Warmup != Auto && r.Duration != Auto
}

// Scale says how much of a job is simulated. A positive one is the most instances of a
// stage. Keys and figures are at full size whatever it is.
type Scale int

const (
	// AutoScale is exact while that is quick, and otherwise a scale model.
	AutoScale Scale = 0
	// Exact simulates every instance and every record.
	Exact Scale = -1
)

// String returns "auto", "exact" or the number.
func (s Scale) String() string {
	switch s {
	case AutoScale:
		return auto
	case Exact:
		return "exact"
	}
	return strconv.Itoa(int(s))
}

// UnmarshalText reads what String writes.
func (s *Scale) UnmarshalText(text []byte) error {
	for _, named := range []Scale{AutoScale, Exact} {
		if *s = named; foldKey(string(text)) == named.String() {
			return nil
		}
	}
	n, err := units.ParseCount(string(text))
	if *s = Scale(n); err != nil || n < 1 {
		return fmt.Errorf("%q is not auto, exact or a number of instances, such as 8", shorten(string(text)))
	}
	return nil
}
