package store

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// folder is the store's place within an output folder.
	folder = "snapbench-store"
	// format is the version of a journal's layout.
	format = 1

	journalSuffix = ".jsonl"
)

// header is a journal's first line. The plan is its second, and records follow.
type header struct {
	Format  int       `json:"format"`
	Code    Code      `json:"code"`
	Started time.Time `json:"started"`
}

// Journal is the file that one command appends its runs to.
type Journal struct{ file *os.File }

// Create starts a journal in the output folder dir, which it makes if need be.
// The plan, if there is one, becomes the one that [Read] reports.
func Create(dir string, code Code, plan *Plan) (*Journal, error) {
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	name := now.Format("20060102T150405-") + strings.ToLower(rand.Text()[:12]) + journalSuffix
	file, err := os.OpenFile(filepath.Join(dir, folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	j := &Journal{file}
	if err = j.write(header{format, code, now}); err == nil && plan != nil {
		err = j.write(plan)
	}
	if err != nil {
		_, _ = file.Close(), os.Remove(file.Name()) // readers skip it if it stays
		return nil, err
	}
	return j, nil
}

// Append writes a record, which from then on survives the death of the process.
// After an error the journal is good only for closing.
func (j *Journal) Append(r Record) error { return j.write(r) }

// Close makes the journal durable. Some file systems report a full disk only here.
func (j *Journal) Close() error { return errors.Join(j.file.Sync(), j.file.Close()) }

// A line is a JSON object whose first member is a checksum of the rest.
const (
	checksumFormat = `{"crc":"%08x",`
	checksumLength = len(`{"crc":"00000000",`)
)

func checksum(members []byte) []byte {
	return fmt.Appendf(nil, checksumFormat, crc32.ChecksumIEEE(members))
}

func (j *Journal) write(object any) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	members := text[1:]
	_, err = j.file.Write(slices.Concat(checksum(members), members, []byte{'\n'}))
	return err
}

// verified returns a line without its end, and false if it is torn or damaged.
func verified(line []byte) ([]byte, bool) {
	line = bytes.TrimRight(line, "\r\n")
	return line, len(line) > checksumLength && bytes.HasPrefix(line, checksum(line[checksumLength:]))
}

// source is a journal to be read.
type source struct {
	header
	path string
}

// sources lists the journals in dir that have a sound header, the newest first.
func sources(dir string) ([]source, error) {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []source
	for _, entry := range entries {
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != journalSuffix {
			continue
		}
		s := source{path: filepath.Join(dir, folder, entry.Name())}
		sound, err := s.decode(0, &s.header)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if sound {
			found = append(found, s)
		}
	}
	slices.SortStableFunc(found, func(a, b source) int { return b.Started.Compare(a.Started) })
	return found, nil
}

// scan visits the lines after the first skip, for as long as visit returns true.
func (s source) scan(skip int, visit func(line []byte) bool) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	for lines := bufio.NewReaderSize(file, 1<<16); ; skip-- {
		line, err := lines.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return err
		}
		if skip <= 0 && !visit(line) || err == io.EOF {
			return nil
		}
	}
}

// decode reads one line, counted from 0.
func (s source) decode(index int, object any) (sound bool, err error) {
	err = s.scan(index, func(line []byte) bool {
		line, sound = verified(line)
		sound = sound && json.Unmarshal(line, object) == nil
		return false
	})
	return sound, err
}
