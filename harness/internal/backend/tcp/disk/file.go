// Package disk keeps snapshots in files: one for each part, written by its
// worker, and one for each cut, whose appearance commits it.
package disk

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"runtime"
)

// A file is bulk, which stands for the state and payloads whose size the scenario
// gives; then contents, a Go value in gob; then a trailer.
type trailer struct {
	ContentsSize         uint64
	BulkSum, ContentsSum uint32
}

const trailerSize = 16

// ErrDamaged is a file that is not as it was written.
var ErrDamaged = errors.New("the file is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// draft is a file that is being written. It takes its name only when it is whole
// and synced. After an error it does nothing, and finish returns that error.
type draft struct {
	path string
	file *os.File
	sum  uint32
	err  error
}

func newDraft(path string) *draft {
	d := &draft{path: path}
	d.file, d.err = os.OpenFile(path+".draft", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return d
}

func (d *draft) write(b []byte) {
	if d.err == nil {
		_, d.err = d.file.Write(b)
	}
}

func (d *draft) writeBulk(b []byte) {
	d.sum = crc32.Update(d.sum, castagnoli, b)
	d.write(b)
}

func (d *draft) finish(contents []byte) error {
	end, _ := binary.Append(nil, binary.LittleEndian, trailer{uint64(len(contents)), d.sum, crc32.Checksum(contents, castagnoli)})
	d.write(append(contents, end...))
	if d.err != nil {
		d.discard()
		return d.err
	}
	if err := errors.Join(d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.path)
}

func (d *draft) discard() {
	if d.file != nil {
		_, _ = d.file.Close(), os.Remove(d.file.Name()) // at worst it goes with the folder
	}
}

// syncFolder makes the renames in it durable. Windows cannot sync a folder.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func encode[T any](contents *T) []byte {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(contents); err != nil {
		panic(err) // the type is at fault, not the value
	}
	return b.Bytes()
}

// depth is how much of a file is read and checked.
type depth bool

const (
	contentsOnly depth = false
	wholeFile    depth = true
)

func read[T any](path string, d depth) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	damaged := fmt.Errorf("%s: %w", path, ErrDamaged)

	var t trailer
	size, err := file.Seek(-trailerSize, io.SeekEnd)
	if err != nil || binary.Read(file, binary.LittleEndian, &t) != nil || t.ContentsSize > uint64(size) {
		return nil, damaged
	}
	bulk, contents := size-int64(t.ContentsSize), make([]byte, t.ContentsSize)
	if _, err := file.ReadAt(contents, bulk); err != nil {
		return nil, err
	}
	if d == wholeFile {
		sum := crc32.New(castagnoli)
		if _, err := io.Copy(sum, io.NewSectionReader(file, 0, bulk)); err != nil {
			return nil, err
		} else if sum.Sum32() != t.BulkSum {
			return nil, damaged
		}
	}
	value := new(T)
	if crc32.Checksum(contents, castagnoli) != t.ContentsSum || gob.NewDecoder(bytes.NewReader(contents)).Decode(value) != nil {
		return nil, damaged
	}
	return value, nil
}
