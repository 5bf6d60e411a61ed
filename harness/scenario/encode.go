package scenario

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/snapbench/snapbench/harness/internal/yamldoc"
)

// YAML returns the scenario with every default filled in and every file that
// it names read in. It parses back to the same scenario, and scenarios with the
// same values give the same bytes.
func (s *Scenario) YAML() []byte {
	var out strings.Builder
	writeBlock(&out, encode(reflect.ValueOf(*s)), "")
	return []byte(out.String())
}

// zeroness is what the zero in a field of a Go value stands for.
type zeroness int

const (
	notZero zeroness = iota
	zeroValue
	zeroUnset // the key cannot be zero, so it is left out
)

// encode is the reverse of decode. It omits the zero values that have no
// default to be mistaken for.
func encode(v reflect.Value) *node {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return &node{shape: null, text: "null", verbatim: true}
		}
		return encode(v.Elem())
	}
	if codec, ok := codecOf(v.Type()); ok {
		return &node{text: codec.format(v), verbatim: codec.name != textCodec.name}
	}
	n := &node{shape: mapping}
	add := func(key string, child *node) {
		child.key = key
		n.children = append(n.children, child)
	}
	switch v.Kind() {
	case reflect.Slice:
		n.shape = list
		for i := range v.Len() {
			add("", encode(v.Index(i)))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int {
			return cmp.Or(compare(a, b), cmp.Compare(encode(a).text, encode(b).text))
		})
		for _, k := range keys {
			add(encode(k).text, encode(v.MapIndex(k)))
		}
	default:
		for _, f := range fieldsOf(v.Type()) {
			if child := encodeField(v, f); child != nil {
				add(f.key, child)
			}
		}
	}
	return n
}

func encodeField(section reflect.Value, f field) *node {
	v := f.of(section)
	if f.mayBeAuto() && v.Int() == int64(Auto) {
		return &node{text: auto, verbatim: true}
	}
	n := encode(v)
	empty := n.shape != scalar && len(n.children) == 0 && v.Kind() != reflect.Pointer
	switch {
	case !empty && (isSection(f.Type) || !v.IsZero()):
	case !f.hasDefault() || !f.applies(section):
		return nil
	case f.zeroIsValue():
		n.zero = zeroValue
	default:
		n.zero = zeroUnset
	}
	return n
}

// writeBlock writes a mapping with a key a line, and a list with an item a line.
func writeBlock(out *strings.Builder, n *node, indent string) {
	for _, c := range n.children {
		if n.shape == list {
			out.WriteString(indent + "- " + c.inline() + "\n")
			continue
		}
		out.WriteString(indent + quoteKey(c.key) + ":")
		if c.spansLines() {
			out.WriteString("\n")
			writeBlock(out, c, indent+"  ")
		} else {
			out.WriteString(" " + c.inline() + "\n")
		}
	}
}

func (n *node) spansLines() bool {
	return len(n.children) > 0 && (n.shape == mapping || n.children[0].shape == mapping)
}

func (n *node) inline() string {
	if n.verbatim {
		return n.text
	}
	if n.shape == scalar {
		return yamldoc.Quote(n.text)
	}
	items := make([]string, len(n.children))
	for i, c := range n.children {
		if items[i] = c.inline(); n.shape == mapping {
			items[i] = quoteKey(c.key) + ": " + items[i]
		}
	}
	if n.shape == list {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

var index = regexp.MustCompile(`^(0|[1-9]\d*)$`)

func quoteKey(key string) string {
	if index.MatchString(key) {
		return key
	}
	return yamldoc.Quote(key)
}
