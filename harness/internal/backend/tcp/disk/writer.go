package disk

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/units"
)

// Parts is the files of one attempt's parts.
type Parts struct {
	Folder  string
	Attempt int // the number of crashes before
}

// Key names a part among them.
type Key struct {
	Process algorithms.ProcessID
	ID      algorithms.SnapshotID
}

// KeyOf returns the key of a part.
func KeyOf(p *part.Part) Key { return Key{p.Process, p.ID} }

func (s Parts) name(k Key) string {
	return fmt.Sprintf("attempt%d-process%d-snapshot%d.part", s.Attempt, k.Process, k.ID)
}

func (s Parts) path(k Key) string { return filepath.Join(s.Folder, s.name(k)) }

// Read returns a part that has been written, without reading its bulk.
func (s Parts) Read(k Key) (*part.Part, error) { return read[part.Part](s.path(k), contentsOnly) }

// Writer holds the bulk of one process's state, and writes its parts in the
// background, in the order of the calls.
type Writer struct {
	files  Parts
	state  []byte
	spare  chan []byte // the memory of a copy that has been written
	serial serial
	drafts map[algorithms.SnapshotID]*draft // the serial's own
}

// NewWriter returns the writer of a process whose state has the given size. If it
// is to take snapshots, the memory for a copy is set aside now, as it would have
// been in a system that has been running for a while.
func NewWriter(files Parts, state units.Bytes, snapshots bool) *Writer {
	w := &Writer{files: files, spare: make(chan []byte, 1), drafts: map[algorithms.SnapshotID]*draft{}}
	if w.grow(state); snapshots {
		w.spare <- append([]byte(nil), w.state...)
	}
	return w
}

// noise is the pattern of all bulk. Zeros might never reach a disk that compresses.
var noise = sync.OnceValue(func() []byte {
	b := make([]byte, 256<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
})

func (w *Writer) grow(size units.Bytes) {
	w.state = slices.Grow(w.state, max(int(size)-len(w.state), 0))
	for len(w.state) < int(size) {
		w.state = append(w.state, noise()[:min(len(noise()), int(size)-len(w.state))]...)
	}
}

// Capture copies as much state as p stores, and then starts to write the copy.
func (w *Writer) Capture(p *part.Part) {
	w.grow(p.StateStored)
	var captured []byte
	select {
	case captured = <-w.spare:
	default:
	}
	captured = append(captured[:0], w.state[:p.StateStored]...)
	key := KeyOf(p)
	w.serial.add(func() {
		w.drafts[key.ID] = newDraft(w.files.path(key))
		w.drafts[key.ID].writeBulk(captured)
		select {
		case w.spare <- captured:
		default:
		}
	})
}

// Seal writes the rest of a captured part, and calls done, on another goroutine,
// when its file is synced.
func (w *Writer) Seal(p part.Part, done func(error)) {
	w.serial.add(func() {
		d, contents := w.drafts[p.ID], encode(&p)
		delete(w.drafts, p.ID)
		// The contents hold the real state and records, which count towards the sizes.
		for left := int(p.LogSize()) - len(contents); left > 0; left -= len(noise()) {
			d.writeBulk(noise()[:min(left, len(noise()))])
		}
		done(d.finish(contents))
	})
}

// Abandon removes a part that has not been sealed.
func (w *Writer) Abandon(id algorithms.SnapshotID) {
	w.serial.add(func() {
		if d := w.drafts[id]; d != nil {
			d.discard()
			delete(w.drafts, id)
		}
	})
}
