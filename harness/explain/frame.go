package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/internal/diagram"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
)

// frame chooses the span and the processes that the pictures show.
func (x *Explanation) frame(r *replay, path []leg, cut *part.Cut) diagram.Options {
	o := diagram.Options{
		Title: x.diagramTitle(), Captions: x.verdict(),
		Snapshot: r.id, Cut: cut, Abandoned: cut == nil, Trigger: x.Triggered, To: r.snapshot.Ended,
	}
	if x.ownTimers && cut == nil {
		o.Snapshot = 0 // the parts that happen to bear its number make no cut
	}
	if x.Totals != nil {
		o.Captions = append(o.Captions, fmt.Sprintf("It holds %s.", x.Totals.words()))
	}

	// Writing often takes far longer than the cut, which would be squeezed to a line.
	detail := x.Latency
	if cutting := (r.snapshot.Cut - x.Triggered) * 5 / 4; cut != nil && cutting > 0 && cutting < x.Latency*2/5 {
		detail, o.Knee = cutting, x.Triggered+cutting
	}
	o.From = max(x.Triggered-cmp.Or(detail/6, time.Millisecond), r.born)

	blamed := func(c Channel) bool { return strings.Contains(x.Violation, " "+c.From+"→"+c.To) }
	if i := slices.IndexFunc(x.Channels, blamed); i >= 0 {
		ends := x.system.Graph.Channel(x.Channels[i].id)
		o.Focus = append(o.Focus, ends.From, ends.To)
	}
	// A path may visit more processes than there are lanes.
	for i, step := range path {
		if i == len(path)-1 || x.standsOut(step.length()) {
			o.Focus = append(o.Focus, step.from, step.to)
		}
	}
	for _, step := range path {
		o.Focus = append(o.Focus, step.from, step.to)
	}
	return o
}

func (l *leg) length() time.Duration { return l.end - l.start }

// describePath puts the path into words, and onto the pictures.
func (x *Explanation) describePath(path []leg) {
	x.Path = make([]Step, len(path))
	for i, l := range path {
		x.Path[i] = Step{
			Kind: l.kind, Start: l.start - x.Triggered, Duration: l.length(),
			From: x.system.Roles[l.from].String(), To: x.system.Roles[l.to].String(),
			Bytes: max(l.size, 0), Unfinished: l.unfinished, Meanwhile: l.meanwhile, Text: x.words(l),
		}
		drawn := diagram.Leg{From: l.from, To: l.to, Start: l.start, End: l.end, Name: string(l.kind), Text: x.Path[i].Text}
		switch l.kind {
		case SenderQueue:
			drawn.To = l.from
		case ReceiverQueue:
			drawn.From = l.to
		}
		x.picture.Path = append(x.picture.Path, drawn)
	}
}
