package scenario

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"github.com/snapbench/snapbench/harness/suggest"
)

//go:embed presets/*.yaml
var presetFiles embed.FS

// DefaultPreset is the name of the preset to use when no scenario is given.
const DefaultPreset = "default"

// Preset is a scenario that comes with snapbench. [Load] takes its name.
type Preset struct {
	Name    string
	Summary string // one line
	Text    string // commented YAML, to start a scenario of one's own from
}

// Presets returns every preset, in order of name.
func Presets() []Preset {
	// Reading embedded files cannot fail.
	paths, _ := fs.Glob(presetFiles, "presets/*.yaml")
	presets := make([]Preset, len(paths))
	for i, path := range paths {
		data, _ := presetFiles.ReadFile(path)
		firstLine, _, _ := strings.Cut(string(data), "\n")
		presets[i] = Preset{Name: nameOfFile(path), Summary: strings.Trim(firstLine, "# \r"), Text: string(data)}
	}
	slices.SortFunc(presets, func(a, b Preset) int { return strings.Compare(a.Name, b.Name) })
	return presets
}

// FindPreset returns the preset of that name, or an [*Error] with a suggestion.
func FindPreset(name string) (Preset, error) {
	for _, p := range Presets() {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
	}
	return Preset{}, position{}.errorf("", "unknown preset %q; %s", shorten(name), suggest.Hint(name, presetNames()))
}

func presetNames() []string {
	var names []string
	for _, p := range Presets() {
		names = append(names, p.Name)
	}
	return names
}
