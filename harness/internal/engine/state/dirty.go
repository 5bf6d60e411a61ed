package state

import "github.com/snapbench/snapbench/harness/units"

// dirtyKeys follows which of a process's keys an incremental snapshot must
// store: those touched since the Save of the last snapshot that completed. Each
// Save begins a generation. The state that a process starts in counts as stored,
// as it is in a job that has been running for a while.
type dirtyKeys struct {
	share   func(count float64) float64 // of the keys
	touched map[uint32]int              // the generation in which each key was last touched
	oldest  int                         // the first generation not yet stored
	counts  []float64                   // by generation from the oldest: of keys, or of records if touched is not kept
}

func newDirtyKeys(keys int) *dirtyKeys {
	share := func(count float64) float64 { return min(count/float64(keys), 1) }
	return &dirtyKeys{share: share, touched: map[uint32]int{}, counts: []float64{0}}
}

func (d *dirtyKeys) touch(key uint32) {
	if generation, ok := d.touched[key]; ok && generation >= d.oldest {
		d.counts[generation-d.oldest]--
	}
	newest := len(d.counts) - 1
	d.touched[key] = d.oldest + newest
	d.counts[newest]++
}

// save returns how much of the state is dirty, and begins a generation.
func (d *dirtyKeys) save(state units.Bytes) (dirty units.Bytes, generation int) {
	var total float64
	for _, count := range d.counts {
		total += count
	}
	d.counts = append(d.counts, 0)
	return units.Bytes(float64(state) * d.share(total)), d.oldest + len(d.counts) - 1
}

// stored marks as clean what was touched before a generation began.
func (d *dirtyKeys) stored(generation int) {
	if generation > d.oldest {
		d.counts, d.oldest = d.counts[generation-d.oldest:], generation
	}
}
