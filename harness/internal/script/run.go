package script

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/backend/checker"
	"github.com/snapbench/snapbench/harness/internal/engine/fault"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/internal/engine/trace"
	"github.com/snapbench/snapbench/harness/text"
	"github.com/snapbench/snapbench/results"
	"github.com/snapbench/snapbench/workloads"
)

// Outcome is what came of a script.
type Outcome struct {
	Transcript string
	Fault      *fault.Fault // nil if the algorithm did nothing wrong
	Events     []trace.Event
	System     *workloads.System
	// Snapshot is the one to draw: the one at fault, or else the last. Cut is nil
	// unless it completed.
	Snapshot algorithms.SnapshotID
	Cut      *part.Cut
}

// Run takes the script's steps, up to the algorithm's first fault, whether or not
// the system meets its needs. A step that cannot be taken is an [*Error].
func (s *Script) Run(algorithm algorithms.Spec) (Outcome, error) {
	w, err := checker.New(s.System, checker.HoldTo(algorithm, s.Require))
	if err != nil {
		return Outcome{}, &Error{Name: s.Name, Cause: err.Error()}
	}
	n := &narrator{world: w}
	w.Watch, w.Completed = n.watch, n.completed
	w.Reset()

	t := s.newTranscript()
	for _, l := range s.lines {
		if l.number == s.algorithmLine {
			l.text = "algorithm " + algorithm.Name
		}
		if l.step != nil && w.Fault() == nil {
			if err := w.Do(*l.step); err != nil {
				return Outcome{}, &Error{Name: s.Name, Line: l.number, Cause: err.Error() + s.hint(w)}
			}
		} else if l.step != nil {
			n.say("not run")
		}
		t.write(l.text, n.take()...)
	}

	verdict := "ok"
	if w.Seen&checker.Inconsistent != 0 {
		verdict = "no guarantee is given, so ok"
	}
	if w.Fault() == nil {
		if moves := w.UnderWay(nil); len(moves) > 0 {
			verdict += " so far" + s.hint(w)
		} else {
			w.CheckRest()
		}
	}
	if fault := w.Fault(); fault != nil {
		verdict = fmt.Sprintf("%s: %s", fault.Status, fault.Reason)
	}
	t.write("", verdict)
	if fault := w.Fault(); fault != nil && fault.Status != results.Violated && len(w.Open()) > 0 {
		n.snapshot, n.cut = w.Open()[0], nil
	}
	return Outcome{t.String(), w.Fault(), n.events, w.Workload, n.snapshot, n.cut}, nil
}

// hint lists the first few steps that are under way.
func (s *Script) hint(w *checker.World) string {
	const shown = 6
	moves := w.UnderWay(nil)
	if len(moves) == 0 {
		return "; nothing is under way"
	}
	var steps []string
	for _, m := range moves {
		steps = append(steps, s.format(m.Step))
	}
	return "; under way: " + text.First(steps, shown, ", ", ", ")
}

// transcript writes comments in a column beside the steps.
type transcript struct {
	strings.Builder
	column int
}

func (s *Script) newTranscript() *transcript {
	t := &transcript{column: len("deliver A B")}
	for _, l := range s.lines {
		if l.step != nil {
			t.column = max(t.column, utf8.RuneCountInString(l.text))
		}
	}
	return t
}

func (t *transcript) write(text string, comments ...string) {
	if len(comments) == 0 {
		fmt.Fprintln(t, text)
	}
	for _, comment := range comments {
		// A plug-in's panic may have several lines.
		fmt.Fprintf(t, "%-*s  # %s\n", t.column, text, strings.Join(strings.Fields(comment), " "))
		text = ""
	}
}
