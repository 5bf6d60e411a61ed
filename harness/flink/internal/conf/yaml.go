package conf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/snapbench/snapbench/harness/internal/yamldoc"
)

const (
	maxKeys   = 20_000 // with aliases expanded
	maxKeyLen = 1000
)

// readYAML returns the keys of each document, nested ones joined with dots.
func readYAML(text string) (documents []Settings, _ error) {
	exact := func(key string) string { return key }
	roots, err := yamldoc.Parse(text, yamldoc.Options{MaxValues: maxKeys, SkipLists: true, FoldKey: exact})
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root.Kind == yaml.ScalarNode && !yamldoc.IsNull(root) {
			return nil, errors.New(`no line has the form "key: value", with a space after the colon`)
		}
		settings := Settings{}
		if err := flatten(settings, "", root); err != nil {
			return nil, err
		}
		documents = append(documents, settings)
	}
	return documents, nil
}

func flatten(into Settings, key string, n *yaml.Node) error {
	switch {
	case len(key) > maxKeyLen:
		return fmt.Errorf("line %d: a key is longer than the limit of %d bytes", n.Line, maxKeyLen)
	case n.Kind == yaml.SequenceNode:
		into.Add(key, "a list") // which no option of interest takes
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			if err := flatten(into, strings.TrimPrefix(key+"."+pair[0].Value, "."), pair[1]); err != nil {
				return err
			}
		}
	case !yamldoc.IsNull(n):
		into.Add(key, n.Value)
	}
	return nil
}
