package flow

import (
	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/bulk"
	"github.com/snapbench/snapbench/harness/internal/engine/frame"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/netem"
)

// window gives each channel a window of bytes, as TCP does. The sender stalls only
// once the window is used up, so a window always admits one message of any size.
type window struct {
	*Channels
	size        units.Bytes
	leastCredit units.Bytes // that a receiver returns at once

	used []windowUse   // by channel, at the sender
	owed []units.Bytes // by channel, at the receiver: read, and not yet credited
}

type windowUse struct {
	queued     units.Bytes // in the sender's queue
	uncredited units.Bytes // transmitted, and not yet credited
}

// creditsPerWindow is how finely a receiver returns credit. Like TCP it does not
// announce every message; less than a window is ever withheld, so a sender whose
// messages have all been read is never stalled.
const creditsPerWindow = 16

func newWindow(cs *Channels, size units.Bytes) *window {
	return &window{
		Channels: cs, size: size, leastCredit: min(max(size/creditsPerWindow, 1), frame.MaxMessageSize/2),
		used: bulk.Make[windowUse](len(cs.Senders)), owed: bulk.Make[units.Bytes](len(cs.Senders)),
	}
}

// counted returns what a message takes of its channel's window.
func counted(size units.Bytes, limited bool) units.Bytes {
	if limited {
		return size
	}
	return 0
}

func (w *window) send(id frame.ID, f *frame.Frame) {
	out, use, size := &w.Senders[f.Channel], &w.used[f.Channel], w.Frames.WireSize(f)
	if out.Queue.Empty() && out.linkFree <= *w.now && use.uncredited+size < w.size && w.watch == nil {
		// It would join an empty queue only to leave at once, with room to spare.
		use.uncredited += counted(size, out.limited)
		out.linkFree = w.wires.Transmit(f.Channel, frame.Pack(frame.Queue{Head: id, Tail: id}, f), size, netem.Data)
		return
	}
	w.Frames.Push(&out.Queue, id)
	use.queued += counted(size, out.limited)
	w.setFull(out.From, &out.full, use.queued+use.uncredited >= w.size)
	w.transmit(f.Channel)
}

func (w *window) nextPacket(out *Sender, head *frame.Frame) (frame.ID, units.Bytes) {
	use, size := &w.used[head.Channel], w.Frames.WireSize(head)
	if use.uncredited >= w.size {
		return frame.None, 0
	}
	use.queued -= counted(size, out.limited)
	use.uncredited += counted(size, out.limited)
	return out.Queue.Head, size
}

func (w *window) read(in *Receiver, f *frame.Frame) (turnEnds bool) {
	if f.Kind == frame.Message {
		owed := &w.owed[f.Channel]
		if *owed += counted(w.Frames.WireSize(f), in.limited); *owed >= w.leastCredit {
			w.sendFeedback(frame.Credit, f.Channel, int32(*owed))
			*owed = 0
		}
	}
	return true
}

func (w *window) feedback(out *Sender, f *frame.Frame) {
	use := &w.used[f.Channel]
	use.uncredited -= units.Bytes(f.Size)
	w.setFull(out.From, &out.full, use.queued+use.uncredited >= w.size)
}

func (*window) sends(k frame.Kind) bool {
	return k == frame.Message || k == frame.QueuedMarker || k == frame.OvertakingMarker || k == frame.Credit
}

func (*window) readsWhileStalled() bool { return true }

// A window has no buffers, holds no channel and sets no timer.

func (*window) beforeMarker(algorithms.ChannelID)                   {}
func (*window) arrived(*frame.Frame)                                {}
func (*window) unblocked(algorithms.ChannelID)                      {}
func (*window) handle(int32) algorithms.ProcessID                   { return 0 }
func (*window) startTimers(Timers, func(algorithms.ProcessID) bool) {}
