package scenario

import (
	"slices"
	"strconv"
	"strings"
)

// node is a value as it was written: files, overrides and Go values all become
// such a tree, and one decoder reads it. A nil node is a value left out.
type node struct {
	shape    shape
	at       position
	text     string  // of a scalar
	children []*node // of a list or mapping

	key   string // within a mapping
	keyAt position

	textFile string // the file that text was read from, for a key tagged file

	zero     zeroness // of a field of a Go value
	verbatim bool     // text is a number or a truth value, and needs no quotes
}

type shape int

const (
	scalar shape = iota
	list
	mapping
	null  // an explicit null, which leaves a key out
	blank // a key with nothing after it
)

func (s shape) String() string {
	return [...]string{"a single value", "a list", "a set of keys", "null", "nothing"}[s]
}

// foldKey drops what people vary in a key: min_pause, Min-Pause, minPause.
func foldKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// child returns the value of a key of a mapping, preferring the exact spelling.
func (n *node) child(key string) *node {
	if n == nil {
		return nil
	}
	i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key })
	if i < 0 {
		folded := foldKey(key)
		i = slices.IndexFunc(n.children, func(c *node) bool { return foldKey(c.key) == folded })
	}
	if i < 0 {
		return nil
	}
	return n.children[i]
}

// label is what a dotted key calls the i'th child.
func (n *node) label(i int) string {
	c := n.children[i]
	switch {
	case n.shape == mapping:
		return c.key
	case c.shape == scalar && c.text != "":
		return c.text
	}
	if name := c.child("name"); name != nil && name.text != "" {
		return name.text
	}
	return strconv.Itoa(i)
}

// step follows the first part of a dotted key. Names may hold dots, so the
// longest label wins, then the one in the same letter case; an index comes last.
func (n *node) step(key string) (child *node, rest string) {
	longest := 0
	for i, c := range n.children {
		label := n.label(i)
		size := len(label)
		if size > len(key) || size < len(key) && key[size] != '.' || !strings.EqualFold(key[:size], label) {
			continue
		}
		if size > longest || size == longest && key[:size] == label {
			child, rest, longest = c, strings.TrimPrefix(key[size:], "."), size
		}
	}
	if child == nil && n.shape == list {
		first, rest, _ := strings.Cut(key, ".")
		if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(n.children) {
			return n.children[i], rest
		}
	}
	return child, rest
}

// locate returns where a dotted key was written and its value, or where its
// nearest parent was and nil.
func (n *node) locate(key string) (position, *node) {
	if n == nil {
		return position{}, nil
	}
	at := position{file: n.at.file}
	for key != "" {
		parent := n
		if n, key = n.step(key); n == nil || n.shape == null {
			return at, nil
		}
		if at = n.keyAt; parent.shape == list {
			at = n.at
		}
	}
	return at, n
}

func (n *node) clone() *node {
	if n == nil {
		return nil
	}
	c := *n
	c.children = make([]*node, len(n.children))
	for i, child := range n.children {
		c.children[i] = child.clone()
	}
	return &c
}

// equal compares values, wherever they were written.
func (n *node) equal(other *node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.shape == other.shape && n.key == other.key && n.text == other.text &&
		slices.EqualFunc(n.children, other.children, (*node).equal)
}
