package store

import (
	"encoding/json"
	"path/filepath"
	"sync"
)

// Probes keeps what a tuning has measured, so that it can resume. Its journals lie in a
// folder of their own, where [Read] does not look. It is safe for concurrent use.
type Probes struct {
	mu      sync.Mutex
	known   map[string][]byte
	dir     string
	code    Code
	journal *Journal // made for the first probe that is new
}

type probe struct {
	Key     string `json:"key"`
	Figures []byte `json:"figures"`
}

// OpenProbes reads those that code has stored in the output folder dir, which need not exist.
func OpenProbes(dir string, code Code) (*Probes, error) {
	p := &Probes{known: map[string][]byte{}, dir: filepath.Join(dir, folder, "tune"), code: code}
	journals, err := sources(p.dir)
	for _, journal := range journals {
		if err == nil && journal.Format == format && journal.Code == code {
			err = journal.scan(1, func(line []byte) bool {
				var one probe
				if line, sound := verified(line); sound && json.Unmarshal(line, &one) == nil {
					p.known[one.Key] = one.Figures
				}
				return true
			})
		}
	}
	return p, err
}

// Get returns the figures stored under a key, or nil.
func (p *Probes) Get(key string) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.known[key]
}

// Put stores figures.
func (p *Probes) Put(key string, figures []byte) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.journal == nil {
		if p.journal, err = Create(p.dir, p.code, nil); err != nil {
			return err
		}
	}
	return p.journal.write(probe{key, figures})
}

// Close makes what was stored durable.
func (p *Probes) Close() error {
	if p.journal == nil {
		return nil
	}
	return p.journal.Close()
}
