package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
)

// A frame is the length of its body, in four bytes, and then the body.
const (
	// MaxFrame is the longest body.
	MaxFrame   = 64 << 20
	lengthSize = 4
	batchSize  = 64 << 10
)

// ErrOversized is a frame longer than [MaxFrame].
var ErrOversized = errors.New("a frame is longer than the limit of 64MiB")

// BeginFrame starts a frame at the end of b. Append the body, then call EndFrame.
func BeginFrame(b []byte) (extended []byte, start int) {
	return append(b, 0, 0, 0, 0), len(b)
}

// EndFrame pads the frame that begins at start to at least size bytes in all.
func EndFrame(b []byte, start, size int) ([]byte, error) {
	size = max(size, len(b)-start)
	if size-lengthSize > MaxFrame {
		return b[:start], ErrOversized
	}
	binary.LittleEndian.PutUint32(b[start:], uint32(size-lengthSize))
	return append(b, make([]byte, start+size-len(b))...), nil
}

// Batch is whole frames that were read together.
type Batch struct{ bytes []byte }

var batches = sync.Pool{New: func() any { return &Batch{make([]byte, 0, batchSize)} }}

// Frames yields each body. They are valid until Release.
func (b *Batch) Frames() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := b.bytes; len(rest) > 0; {
			end := lengthSize + int(binary.LittleEndian.Uint32(rest))
			if !yield(rest[lengthSize:end:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Release lets the batch's memory be used again.
func (b *Batch) Release() { batches.Put(b) }

// ReadFrames hands over batches until r fails or a frame is oversized. Memory
// grows with the bytes that have come, never with the length that is claimed.
func ReadFrames(r io.Reader, take func(*Batch)) error {
	var pending []byte // the start of a frame
	for {
		batch := batches.Get().(*Batch)
		b, whole, err := readWhole(r, append(batch.bytes[:0], pending...))
		if whole > 0 {
			batch.bytes, pending = b[:whole], append(pending[:0], b[whole:]...)
			take(batch)
		}
		if err != nil {
			return err
		}
	}
}

// readWhole adds to b until it starts with whole frames, and returns their length.
func readWhole(r io.Reader, b []byte) (_ []byte, whole int, err error) {
	for whole == 0 && err == nil {
		var n int
		b = slices.Grow(b, 1)
		n, err = r.Read(b[len(b):cap(b)])
		b = b[:len(b)+n]
		for len(b)-whole >= lengthSize {
			length := binary.LittleEndian.Uint32(b[whole:])
			if length > MaxFrame {
				return b, whole, ErrOversized
			}
			if int(length) > len(b)-whole-lengthSize {
				break
			}
			whole += lengthSize + int(length)
		}
	}
	return b, whole, err
}
