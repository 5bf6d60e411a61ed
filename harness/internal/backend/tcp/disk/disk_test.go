package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
	"github.com/snapbench/snapbench/harness/units"
)

const stateSize, messageSize = 300 * units.KiB, 10 * units.KiB

// newArchive is for two processes, with a channel from the first to the second.
func newArchive(t *testing.T) *Archive {
	g, err := algorithms.NewGraph(2, []algorithms.Channel{{From: 0, To: 1}})
	require.NoError(t, err)
	return NewArchive(t.TempDir(), g)
}

// commitSnapshot writes a snapshot whose states and one message hold its number.
func commitSnapshot(t *testing.T, a *Archive, id algorithms.SnapshotID) {
	var cut part.Cut
	for process := range algorithms.ProcessID(2) {
		p := &part.Part{Process: process, ID: id, State: []byte{byte(id)}, StateStored: stateSize}
		if process == 1 {
			p.Recorded, p.RecordedBytes = []part.Message{{Size: messageSize, Message: algorithms.Message{Seq: uint32(id)}}}, messageSize
			cut.InFlight = append(cut.InFlight, p.Recorded)
		}
		w, done := NewWriter(a.Parts(), 0, true), make(chan error)
		w.Capture(p)
		w.Seal(*p, func(err error) { done <- err })
		require.NoError(t, <-done)
		stored, err := a.Parts().Read(KeyOf(p))
		require.NoError(t, err)
		require.Equal(t, p, stored)
		a.Keep(KeyOf(p))
		cut.Parts = append(cut.Parts, p)
	}
	a.Commit(cut)
	require.NoError(t, a.Settle())
}

func files(t *testing.T, a *Archive) (names []string) {
	entries, err := os.ReadDir(a.Parts().Folder)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func requireRecovers(t *testing.T, a *Archive, id byte, damaged int) {
	t.Helper()
	from, passed, err := a.Recover()
	require.NoError(t, err)
	require.Equal(t, damaged, passed)
	require.Equal(t, [][]byte{{id}, {id}}, [][]byte{from.Parts[0].State, from.Parts[1].State})
	require.Len(t, from.Parts[0].Unsent, 1)
	require.EqualValues(t, id, from.Parts[0].Unsent[0].Seq)
}

func TestTheLastTwoCutsAreKeptAtTheirFullSize(t *testing.T) {
	a := newArchive(t)
	for id := range algorithms.SnapshotID(3) {
		commitSnapshot(t, a, id+1)
	}
	kept := []string{
		"00000002.cut", "00000003.cut", "attempt0-process0-snapshot2.part", "attempt0-process0-snapshot3.part",
		"attempt0-process1-snapshot2.part", "attempt0-process1-snapshot3.part",
	}
	assert.Equal(t, kept, files(t, a))
	info, err := os.Stat(a.Parts().path(Key{1, 3}))
	require.NoError(t, err)
	assert.EqualValues(t, stateSize+messageSize+trailerSize, info.Size())

	require.NoError(t, os.WriteFile(a.Parts().path(Key{0, 4})+".draft", []byte("cut short"), 0o600))
	requireRecovers(t, a, 3, 0)
	assert.Equal(t, kept, files(t, a))

	commitSnapshot(t, a, 1)
	commitSnapshot(t, a, 2)
	assert.Len(t, files(t, a), len(kept), "the files of the attempt before are gone")
	requireRecovers(t, a, 2, 0)
}

func TestAnyDamageIsNoticed(t *testing.T) {
	flip := func(fromEnd func(size int) int) func([]byte) []byte {
		return func(b []byte) []byte {
			b[len(b)-fromEnd(len(b))] ^= 0x40
			return b
		}
	}
	for name, damage := range map[string]func([]byte) []byte{
		"first byte": flip(func(size int) int { return size }),
		"contents":   flip(func(int) int { return trailerSize + 2 }),
		"length":     flip(func(int) int { return trailerSize - 7 }),
		"truncated":  func(b []byte) []byte { return b[:len(b)/2] },
		"zeroed":     func(b []byte) []byte { return make([]byte, len(b)) },
		"emptied":    func([]byte) []byte { return []byte{} },
		"removed":    func([]byte) []byte { return nil },
	} {
		for _, file := range []string{"00000002.cut", "attempt0-process1-snapshot2.part"} {
			t.Run(name+"/"+file, func(t *testing.T) {
				t.Parallel()
				a := newArchive(t)
				commitSnapshot(t, a, 1)
				commitSnapshot(t, a, 2)
				path := filepath.Join(a.Parts().Folder, file)
				whole, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, os.Remove(path))
				if left := damage(whole); left != nil {
					require.NoError(t, os.WriteFile(path, left, 0o600))
				}
				requireRecovers(t, a, 1, 1)
				requireRecovers(t, a, 1, 0)
			})
		}
	}
}

func TestWithNoWholeCutARecoveryStartsOver(t *testing.T) {
	a := newArchive(t)
	commitSnapshot(t, a, 1)
	require.NoError(t, os.Truncate(a.Parts().path(Key{0, 1}), 5))
	from, damaged, err := a.Recover()
	require.NoError(t, err)
	assert.Equal(t, part.Beginning(2), from)
	assert.Equal(t, 1, damaged)
}

func TestAPartHasNoNameUntilSealedAndNoFileOnceAbandoned(t *testing.T) {
	a := newArchive(t)
	w := NewWriter(a.Parts(), stateSize, true)
	w.Capture(&part.Part{ID: 1, StateStored: stateSize})
	w.serial.wait()
	assert.NoFileExists(t, a.Parts().path(Key{0, 1}))
	assert.Len(t, files(t, a), 1)
	w.Abandon(1)
	w.serial.wait()
	assert.Empty(t, files(t, a))
}
