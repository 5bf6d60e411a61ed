package scenario

import (
	"fmt"
	"strings"

	"github.com/snapbench/snapbench/harness/text"
)

// Error is a fault in a scenario, and where it is.
type Error struct {
	File         string // empty for an override, and for a value set in Go
	Line, Column int    // from 1; 0 if unknown
	Set          string // the KEY=VALUE override at fault, if it is one
	Key          string // dotted, with a stage by its name; empty for a fault of the whole file
	Cause        string // what is wrong, and what would be right
}

// Error writes the place, key and cause, as in "a.yaml:3:5: run.seeds: ...".
func (e *Error) Error() string {
	var parts []string
	switch {
	case e.Set != "":
		parts = append(parts, "--set "+shorten(e.Set))
	case e.Line > 0 && e.Column > 0:
		parts = append(parts, fmt.Sprintf("%s:%d:%d", e.File, e.Line, e.Column))
	case e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Key != "" && !strings.HasPrefix(e.Set, e.Key+"=") {
		parts = append(parts, shorten(e.Key))
	}
	return text.Printable(strings.Join(append(parts, e.Cause), ": "))
}

// shorten keeps a user's words from swamping a message.
func shorten(words string) string {
	const longest = 120
	if len(words) > longest {
		return strings.ToValidUTF8(words[:longest], "") + "..."
	}
	return words
}

// position is where a key or value was written. It is zero for one set in Go.
type position struct {
	file         string
	line, column int
	set          string
	dir          string // what a path written here is relative to
}

// moved is another place in the same file. An override has no lines.
func (p position) moved(line, column int) position {
	if p.set == "" {
		p.line, p.column = line, column
	}
	return p
}

func (p position) errorf(key, format string, args ...any) error {
	cause := text.Printable(fmt.Sprintf(format, args...))
	return &Error{File: p.file, Line: p.line, Column: p.column, Set: p.set, Key: key, Cause: cause}
}

// Fault returns an [*Error] placed where the dotted key was given, or else its
// nearest parent. An item of a list goes by its name, value or index:
// "workload.stages.sink.input", "algorithms.mattern".
func (s *Scenario) Fault(key, cause string) error {
	at, n := s.origin.given.locate(key)
	if n != nil && n.textFile != "" {
		cause = "in " + shorten(n.textFile) + ": " + cause
	}
	return at.errorf(key, "%s", cause)
}

// dotted joins a key to its parent's.
func dotted(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}
