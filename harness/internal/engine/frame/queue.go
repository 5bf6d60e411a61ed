package frame

import (
	"iter"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/units"
)

// Queue is a list of frames, linked through the frames themselves.
type Queue struct{ Head, Tail ID }

// Empty reports whether q has no frame.
func (q *Queue) Empty() bool { return q.Head == None }

// Pop takes the frames up to last off the queue, and returns the first of them.
func (q *Queue) Pop(last *Frame) (first ID) {
	first, q.Head, last.next = q.Head, last.next, None
	return first
}

// Push appends a frame that is in no queue.
func (p *Pool) Push(q *Queue, id ID) { p.Append(q, Queue{id, id}) }

// Append moves the frames of more, which has some, to the end of q.
func (p *Pool) Append(q *Queue, more Queue) {
	if q.Empty() {
		q.Head = more.Head
	} else {
		p.At(q.Tail).next = more.Head
	}
	q.Tail = more.Tail
}

// All yields the frames of a queue. The one yielded may be released.
func (p *Pool) All(q Queue) iter.Seq2[ID, *Frame] {
	return func(yield func(ID, *Frame) bool) {
		for id := q.Head; id != None; {
			f := p.At(id)
			next := f.next
			if !yield(id, f) {
				return
			}
			id = next
		}
	}
}

// FirstBufferEnd returns the first end of a buffer in a queue that has one.
func (p *Pool) FirstBufferEnd(q Queue) (ID, *Frame) {
	id, f := q.Head, p.At(q.Head)
	for !f.Kind.IsBufferEnd() {
		id, f = f.next, p.At(f.next)
	}
	return id, f
}

// RemoveMarker takes a snapshot's marker out of a queue, and counts the messages
// that were ahead of it. It returns None if there is no such marker.
func (p *Pool) RemoveMarker(q *Queue, snapshot algorithms.SnapshotID) (marker ID, ahead int) {
	link, previous := &q.Head, None
	for id, f := range p.All(*q) {
		if f.Kind.IsMarker() && f.Snapshot() == snapshot {
			if f.next == None {
				q.Tail = previous
			}
			*link, f.next = f.next, None
			return id, ahead
		}
		if link, previous = &f.next, id; f.Kind == Message {
			ahead++
		}
	}
	return None, 0
}

// CountMessages counts the application messages in a queue.
func (p *Pool) CountMessages(q Queue) (count int, size units.Bytes) {
	for _, f := range p.All(q) {
		if f.Kind == Message {
			count++
			size += units.Bytes(f.Size)
		}
	}
	return count, size
}

// Packet is frames that cross a wire together. It is the ID of the last of them,
// which points back to the first, so that an event on the clock can hold it.
type Packet ID

// Pack makes a packet of frames that are in no other queue. last is their tail.
func Pack(frames Queue, last *Frame) Packet {
	last.next = frames.Head
	return Packet(frames.Tail)
}

// Unpack undoes Pack.
func (p Packet) Unpack(last *Frame) (frames Queue) {
	frames, last.next = Queue{last.next, ID(p)}, None
	return frames
}
