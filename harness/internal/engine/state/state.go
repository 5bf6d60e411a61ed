// Package state prices a process's state: what a save stores and how long it stops
// the process, and how long a restore takes.
package state

import (
	"slices"
	"time"

	"github.com/snapbench/snapbench/harness/internal/engine/storage"
	"github.com/snapbench/snapbench/harness/internal/engine/weight"
	"github.com/snapbench/snapbench/harness/scenario"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
)

// Backend holds the state of one process.
type Backend struct {
	capture   units.ByteRate
	increment units.Bytes // the most that a save stores, if positive
	dirty     *dirtyKeys  // nil unless a save stores only the keys touched
}

// New returns the backend of a process that has just started.
func New(settings scenario.Storage, role workloads.Role) Backend {
	b := Backend{capture: settings.Capture, increment: role.Increment}
	if settings.Incremental && role.Keys > 0 && role.Increment == 0 {
		b.dirty = newDirtyKeys(role.Keys)
	}
	return b
}

// TracksKeys reports whether Touch must be called for each message.
func (b *Backend) TracksKeys() bool { return b.dirty != nil }

// Touch notes that a message has changed the state of a key.
func (b *Backend) Touch(key uint32) { b.dirty.touch(key) }

// EstimateKeys is for a scale model, whose messages have no keys. TouchMany then takes
// the place of Touch, and touched gives the share of the keys that so many records touch.
func (b *Backend) EstimateKeys(touched func(records float64) float64) {
	if b.dirty != nil {
		b.dirty.share = touched
	}
}

// TouchMany notes a number of records.
func (b *Backend) TouchMany(records float64) { b.dirty.counts[len(b.dirty.counts)-1] += records }

// Save is the price of one save.
type Save struct {
	Stored     units.Bytes   // to be written
	Sync       time.Duration // for which the process stops
	generation int
}

// Save prices saving a state of the given size.
func (b *Backend) Save(size units.Bytes) Save {
	s := Save{Stored: size}
	if b.dirty != nil {
		s.Stored, s.generation = b.dirty.save(size)
	}
	if b.increment > 0 {
		s.Stored = min(s.Stored, b.increment)
	}
	s.Sync = b.capture.Time(s.Stored)
	return s
}

// Committed says that later saves may build on s.
func (b *Backend) Committed(s Save) {
	if b.dirty != nil {
		b.dirty.stored(s.generation)
	}
}

// RecordTime is how long the process takes to copy a message into a snapshot.
func (b *Backend) RecordTime(size units.Bytes) time.Duration { return b.capture.Time(size) }

// RestoreTime returns how long processes that start together take to read back and
// unpack the given amounts.
func RestoreTime(settings scenario.Storage, sizes []units.Bytes, w *weight.Weights) time.Duration {
	return storage.ReadTime(settings, sizes, w) + settings.Capture.Time(slices.Max(sizes))
}
