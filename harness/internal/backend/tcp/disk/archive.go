package disk

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
)

// retained is the number of cuts kept: the latest, and one in case it is damaged.
const retained = 2

// manifest is the contents of a cut's file.
type manifest struct {
	Parts  []string         // by process: a file, or "" for its initial state
	Unsent [][]part.Message // by process: the channel state that it sends again
}

// commit is a cut in the folder.
type commit struct {
	name  string
	parts []string
}

// Archive is the coordinator's side of the folder. It commits cuts, removes what
// they supersede, and reads one back after a crash. It works in the background,
// in the order of the calls.
type Archive struct {
	graph  *algorithms.Graph
	files  Parts
	origin []string // the files that this attempt's parts 0 came from
	serial serial

	// These are the serial's own.
	commits []commit // oldest first
	made    int
	stored  map[string]Key // part files that may be removed; of ID 0 if of an earlier attempt
	err     error
}

// NewArchive returns the archive of an empty folder.
func NewArchive(folder string, g *algorithms.Graph) *Archive {
	return &Archive{graph: g, files: Parts{Folder: folder}, origin: make([]string, g.Processes()), stored: map[string]Key{}}
}

// Parts returns where parts go until the next Recover.
func (a *Archive) Parts() Parts { return a.files }

// Keep takes charge of a part that has been written.
func (a *Archive) Keep(k Key) { a.serial.add(func() { a.stored[a.files.name(k)] = k }) }

// Drop removes a part that was kept, if it was, and that no cut will cite.
func (a *Archive) Drop(k Key) {
	a.serial.add(func() {
		if _, kept := a.stored[a.files.name(k)]; kept {
			a.remove(a.files.name(k))
		}
	})
}

func (a *Archive) remove(name string) {
	delete(a.stored, name)
	_ = os.Remove(filepath.Join(a.files.Folder, name)) // at worst it goes with the folder
}

// Commit makes a cut the one to recover from.
func (a *Archive) Commit(cut part.Cut) {
	a.serial.add(func() {
		m := manifest{Parts: slices.Clone(a.origin)}
		for i, p := range cut.Restart(a.graph).Parts {
			m.Unsent = append(m.Unsent, p.Unsent)
			if cut.Parts[i].ID != 0 {
				m.Parts[i] = a.files.name(KeyOf(cut.Parts[i]))
			}
		}
		a.made++
		c := commit{fmt.Sprintf("%08d.cut", a.made), m.Parts}
		// The parts' names are durable before the cut's, and that before anything goes.
		folder := a.files.Folder
		a.err = cmp.Or(a.err, syncFolder(folder), newDraft(filepath.Join(folder, c.name)).finish(encode(&m)), syncFolder(folder))

		if a.commits = append(a.commits, c); len(a.commits) > retained {
			a.remove(a.commits[0].name)
			a.commits = slices.Delete(a.commits, 0, 1)
		}
		for name, k := range a.stored {
			if k.ID <= cut.Parts[k.Process].ID && !a.cites(k.Process, name) {
				a.remove(name)
			}
		}
	})
}

func (a *Archive) cites(p algorithms.ProcessID, name string) bool {
	return slices.ContainsFunc(a.commits, func(c commit) bool { return c.parts[p] == name })
}

// Settle waits for the work in the background, and returns its first error.
func (a *Archive) Settle() error {
	a.serial.wait()
	return a.err
}

// Recover reads back the newest cut whose files are all whole, as
// [part.Cut.Restart] would give it, or else returns the beginning. It also counts
// the damaged cuts that it passed over. No worker may be writing.
func (a *Archive) Recover() (from part.Cut, damaged int, err error) {
	if err := a.Settle(); err != nil {
		return from, 0, err
	}
	from, a.origin = part.Beginning(a.graph.Processes()), make([]string, a.graph.Processes())
	for _, c := range slices.Backward(a.commits) {
		if cut, err := a.readCut(c.name); err == nil {
			from, a.origin = cut, c.parts
			break
		}
		damaged++
	}
	a.commits = a.commits[:len(a.commits)-damaged]
	a.files.Attempt++
	return from, damaged, a.sweep()
}

func (a *Archive) readCut(name string) (part.Cut, error) {
	m, err := read[manifest](filepath.Join(a.files.Folder, name), wholeFile)
	if err != nil {
		return part.Cut{}, err
	}
	cut := part.Beginning(len(m.Parts))
	var readers errgroup.Group
	readers.SetLimit(16)
	for i, name := range m.Parts {
		readers.Go(func() (err error) {
			if name != "" {
				cut.Parts[i], err = read[part.Part](filepath.Join(a.files.Folder, name), wholeFile)
			}
			if err == nil {
				cut.Parts[i].Unsent = m.Unsent[i]
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return part.Cut{}, err
	}
	return cut.Restart(a.graph), nil
}

// sweep removes all but the commits' files, such as those that a crash cut short.
func (a *Archive) sweep() error {
	clear(a.stored)
	for _, c := range a.commits {
		for p, name := range c.parts {
			if name != "" {
				a.stored[name] = Key{Process: algorithms.ProcessID(p)}
			}
		}
	}
	files, err := os.ReadDir(a.files.Folder)
	for _, file := range files {
		_, cited := a.stored[file.Name()]
		if !cited && !slices.ContainsFunc(a.commits, func(c commit) bool { return c.name == file.Name() }) {
			a.remove(file.Name())
		}
	}
	return err
}
