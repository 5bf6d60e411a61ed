package cli

import (
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/snapbench/snapbench/harness"
)

const (
	barSteps = 1000
	// A pipe is warned of a long wait, once the estimate has had time to settle.
	longWait     = time.Minute
	settlingTime = 3 * time.Second
)

// progressBar shows a terminal the share of the work that is done, and the time left.
// Anything else gets one line, if the wait will be long.
type progressBar struct {
	tool   *tool
	began  time.Time
	done   atomic.Value // a float64
	warn   sync.Once
	screen *mpb.Progress // nil unless on a terminal
	bar    *mpb.Bar
}

func (t *tool) newProgressBar() *progressBar {
	p := &progressBar{tool: t, began: time.Now()}
	terminal, ok := t.stderr.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) || os.Getenv("TERM") == "dumb" {
		return p
	}
	p.screen = mpb.New(mpb.WithOutput(terminal), mpb.WithWidth(40))
	p.bar = p.screen.AddBar(barSteps,
		mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Percentage()),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
			if left, ok := p.left(); ok {
				return left.String() + " left"
			}
			return "estimating"
		})),
	)
	return p
}

// Advance takes the share of the work that is done, from any goroutine.
func (p *progressBar) Advance(done float64) {
	p.done.Store(done)
	if p.bar != nil {
		p.bar.SetCurrent(int64(done * barSteps))
	} else if left, ok := p.left(); ok && left > longWait && time.Since(p.began) >= settlingTime {
		p.warn.Do(func() { p.tool.say("warning: this will take about %v more", left) })
	}
}

// left extrapolates from the pace so far, if there is one.
func (p *progressBar) left() (time.Duration, bool) {
	done, _ := p.done.Load().(float64)
	if done <= 0 {
		return 0, false
	}
	const mostSeconds = 1e9 // which a Duration can hold
	return time.Duration(math.Ceil(min(time.Since(p.began).Seconds()*(1-done)/done, mostSeconds))) * time.Second, true
}

// close takes the bar off the screen. The nil bar was never on it.
func (p *progressBar) close() {
	if p != nil && p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
	}
}

// stage is the part of a bar that one of several equal tasks fills.
type stage struct {
	bar          *progressBar
	index, count int
}

func (s stage) Advance(done float64) { s.bar.Advance((float64(s.index) + done) / float64(s.count)) }

// runMeter follows the runs of a comparison or a sweep.
type runMeter struct {
	*tool
	*progressBar
	dir  string
	last harness.Progress
}

func (t *tool) newRunMeter(dir string) *runMeter { return &runMeter{tool: t, dir: dir} }

func (m *runMeter) update(p harness.Progress) {
	if m.last.Points == 0 {
		if p.Outdated && p.Stored < p.Runs {
			m.say("%s holds runs of another build or model version, which are not reused.", m.dir)
		}
		if p.Stored > 0 {
			m.say("%d of %d runs are already stored in %s.", p.Stored, p.Runs, m.dir)
		}
		m.progressBar = m.newProgressBar()
	}
	m.last = p
}

// kept tells one whose command ends early what is not lost.
func (m *runMeter) kept() string {
	if m.last.Runs == 0 {
		return "nothing was run"
	}
	return fmt.Sprintf("%d of %d runs are stored in %s, and the same command resumes", m.last.Stored+m.last.Done, m.last.Runs, m.dir)
}
