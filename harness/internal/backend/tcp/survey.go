package tcp

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/snapbench/snapbench/harness/internal/backend/tcp/protocol"
	"github.com/snapbench/snapbench/harness/internal/engine/node"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/units"
)

// The parent cannot look into the runtimes, so it goes through a run from one survey
// of the workers to the next, at gaps between these two.
const (
	shortestGap = 10 * time.Millisecond
	longestGap  = 100 * time.Millisecond
)

// surveys is what those of one attempt have found.
type surveys struct {
	last      findings
	polls     []poll // that await the next, earliest first
	delivered int64  // messages that the parent has sent to processes
	// quiet says that nothing is under way anywhere: two surveys in a row found
	// everyone idle, and every message that was ever sent received.
	quiet   bool
	drained bool
	traffic node.Traffic
}

// findings are the sum of the reports of one survey.
type findings struct {
	backlog        node.Backlog
	progress       []part.Progress
	pending        node.Pending
	memory         units.Bytes
	sent, received int64
	busy           bool
}

type poll struct {
	at time.Duration
	do func()
}

func (s *surveys) Backlog() node.Backlog     { return s.last.backlog }
func (s *surveys) Progress() []part.Progress { return s.last.progress }

func (s *surveys) Poll(at time.Duration, do func()) {
	s.polls = append(s.polls, poll{at, do})
	slices.SortStableFunc(s.polls, func(a, b poll) int { return cmp.Compare(a.at, b.at) })
}

func (p *parent) RunUntil(deadline time.Duration, done func() bool) error {
	// Once a drained system has been quiet for an interval, only timeouts are left to wait for.
	hopeless := p.Now() + p.run.Scenario.Snapshot.Interval + longestGap
	for expired := false; !expired && !done() && (!p.drained || !p.quiet || p.Now() < hopeless); {
		at := min(p.nextSurvey(), deadline)
		expired = at == deadline
		if err := p.survey(protocol.Survey{At: at}); err != nil {
			return err
		}
		if p.quiet {
			p.run.CheckStall(p.Now().Round(time.Millisecond), p.last.pending)
		}
		for len(p.polls) > 0 && p.polls[0].at <= at {
			do := p.polls[0].do
			p.polls = p.polls[1:]
			do()
		}
	}
	return p.run.Err()
}

// nextSurvey is at the next poll, if that is neither too near nor too far. One falls
// on the end of the warm-up, so that the machine's effort is counted from there.
func (p *parent) nextSurvey() time.Duration {
	now := p.Now()
	next := now + shortestGap
	if len(p.polls) > 0 {
		next = min(max(p.polls[0].at, next), now+longestGap)
	}
	if warmup := p.run.Scenario.Run.Warmup; now < warmup {
		return min(next, warmup)
	}
	return next
}

func (p *parent) survey(s protocol.Survey) error {
	if err := p.run.Err(); err != nil {
		return err
	}
	before, found := p.last, &p.last
	*found = findings{backlog: node.Backlog{At: s.At}, progress: make([]part.Progress, len(p.From.Parts))}
	p.broadcast(s)
	if err := p.awaitAnswers(s.At); err != nil {
		return err
	}
	found.sent += p.delivered
	found.busy = found.busy || p.Busy()
	p.quiet = before.progress != nil && !before.busy && !found.busy &&
		before.received == found.received && found.received == found.sent
	if p.machine.PeakMemory = max(p.machine.PeakMemory, found.memory); found.memory > maxMemory {
		return fmt.Errorf("%w: its workers took more than %v of memory", ErrTooLarge, maxMemory)
	}
	return nil
}

func (p *parent) count(report protocol.Report) {
	found := &p.last
	found.backlog.Add(report.Backlog)
	found.pending.Add(report.Pending)
	for process, progress := range report.Progress {
		if progress != (part.Progress{}) {
			found.progress[process] = progress
		}
	}
	found.memory += report.PeakMemory
	found.sent, found.received = found.sent+report.Sent, found.received+report.Received
	found.busy = found.busy || report.Busy

	if at := found.backlog.At; p.run.Scenario.Run.Warmup < at && at <= p.run.Until {
		p.machine.CPU += report.CPU
		p.machine.Events += report.Events
		p.machine.Late += report.Late
	}
	for process, outputs := range report.Outputs {
		p.run.Sink.Write(process, outputs...)
	}
	for id, sent := range report.Traffic {
		p.traffic.Add(id, sent)
	}
	if report.Tally != nil {
		p.run.Meter.Merge(*report.Tally)
	}
}
