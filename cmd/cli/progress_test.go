package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAPipeIsWarnedOnceOfALongWait(t *testing.T) {
	said := func(elapsed time.Duration, shares ...float64) string {
		var stderr strings.Builder
		bar := (&tool{stderr: &stderr}).newProgressBar()
		defer bar.close()
		bar.began = bar.began.Add(-elapsed)
		for _, done := range shares {
			bar.Advance(done)
		}
		return stderr.String()
	}
	assert.Regexp(t, `^warning: this will take about 1h\w+ more\n$`, said(time.Hour, 0, 0.5, 0.6))
	assert.Empty(t, said(10*time.Second, 0.5, 1), "the wait is short")
	assert.Empty(t, said(0, 1e-12), "it is too early to tell")
}
