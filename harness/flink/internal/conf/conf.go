// Package conf reads Flink's configuration: config.yaml, flink-conf.yaml, and
// the Kubernetes objects that hold one.
package conf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/snapbench/snapbench/harness/internal/yamldoc"
	"github.com/snapbench/snapbench/harness/units"
)

const maxSize = units.MiB

// File is one source of settings.
type File struct {
	Name    string
	Version string // of Flink, if the file states it: 1.20
	Settings
}

// ErrUnknown is the error for text that is no configuration of Flink's.
var ErrUnknown = errors.New("not a Flink configuration")

var flinkKey = regexp.MustCompile(`(?im)^["'\s]*(execution|taskmanager|jobmanager|state|parallelism|pipeline|rest|restart-strategy|high-availability)["']?[.:]`)

// Parse reads a file with flat, nested or mixed keys. Its errors never quote a
// line, which might hold a password.
func Parse(name, text string) (File, error) {
	switch {
	case !flinkKey.MatchString(text) && !strings.Contains(text, "FlinkDeployment"):
		return File{}, ErrUnknown
	case units.Bytes(len(text)) > maxSize:
		return File{}, fmt.Errorf("a configuration is limited to %v", maxSize)
	}
	object, err := read(text)
	if err != nil {
		return File{}, err
	}
	f := File{Name: name, Settings: object}
	switch {
	case embedded(object) != "":
		f.Settings, err = read(embedded(object))
	case isDeployment(object):
		f.Version = strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(object.Get("spec.flinkVersion")), "v"), "_", ".")
		f.Settings = object.below("spec.flinkConfiguration.")
		if parallelism := object.Get("spec.job.parallelism"); parallelism != "" && parallelism != "0" {
			delete(f.Settings, defaultParallelism)
			f.Add(defaultParallelism, parallelism)
		}
	case !slices.ContainsFunc(slices.Collect(maps.Keys(object)), flinkKey.MatchString):
		err = ErrUnknown
	}
	return f, err
}

const defaultParallelism = "parallelism.default"

// read returns the keys of the one document that configures Flink.
func read(text string) (Settings, error) {
	if flat, ok := readFlat(text); ok {
		return flat, nil
	}
	documents, err := readYAML(text)
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(s Settings) bool {
		return len(s) == 0 || s.Get("kind") != "" && !isDeployment(s) && embedded(s) == ""
	})
	if len(documents) == 0 {
		return nil, ErrUnknown
	} else if len(documents) > 1 {
		return nil, fmt.Errorf("%d of its documents configure Flink; keep the one for this job", len(documents))
	}
	return documents[0], nil
}

var flatLine = regexp.MustCompile(`^([\w.-]+)\s*:(?:\s+([^\s{&*|>!].*)?)?$`)

// readFlat reads the format of flink-conf.yaml, which only resembles YAML: a
// value is the rest of its line.
func readFlat(text string) (Settings, bool) {
	settings := Settings{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimRight(line, " \t\n"); line == "" {
			continue
		}
		m := flatLine.FindStringSubmatch(line)
		if m == nil {
			return nil, false
		}
		if m[2] != "null" && m[2] != "~" {
			settings.Add(m[1], strings.Trim(m[2], `"'`))
		}
	}
	return settings, true
}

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

func isDeployment(object Settings) bool {
	return strings.EqualFold(object.Get("kind"), "FlinkDeployment")
}

// embedded returns the configuration file that a ConfigMap holds. Flink too prefers the older name.
func embedded(object Settings) string {
	return cmp.Or(object.Get("data.flink-conf.yaml"), object.Get("data.config.yaml"))
}
