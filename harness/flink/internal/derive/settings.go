package derive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snapbench/snapbench/harness/flink/internal/conf"
)

const (
	checkpointing = "execution.checkpointing."
	networkMemory = "taskmanager.network.memory."

	day  = 24 * time.Hour
	year = 365 * day
)

// setting reads an option under its present name or an older one. Flink lists
// only what was set, so anything else is taken to have Flink's default.
func setting[T comparable](j *job, parse func(string) (T, error), byDefault T, names ...string) fact[T] {
	var found fact[T]
	for _, file := range j.configs {
		i := slices.IndexFunc(names, func(name string) bool { return file.Get(name) != "" })
		if i < 0 {
			continue
		}
		name, text := names[i], file.Get(names[i])
		for _, doubt := range file.Doubts(name) {
			j.caveat("In %s, %s", file.Name, doubt)
		}
		value, err := parse(text)
		switch {
		case err != nil:
			j.err = cmp.Or(j.err, fmt.Errorf("%s: %s: %.40q %w", file.Name, name, text, err))
		case !found.known():
			found = configured(value, "%s", name)
		case value != found.value:
			j.caveat("%s sets %s to %s, but %v from another source is used.", file.Name, name, text, found.value)
		}
	}
	return cmp.Or(found, assumed(byDefault, "Flink's default"))
}

// within brings a value into the range of the scenario's key.
func within[T cmp.Ordered](j *job, key string, f fact[T], low, high T) fact[T] {
	nearest := min(max(f.value, low), high)
	if nearest == f.value {
		return f
	}
	j.caveat("%s is %v in the job, and the nearest that can be modelled is %v.", key, f.value, nearest)
	return assumed(nearest, "the nearest to the job's %v", f.value)
}

// unmodelled lists the options that bear on checkpoints and have no key in a scenario.
var unmodelled = []string{
	checkpointing + "interval-during-backlog",
	checkpointing + "unaligned.forced",
	checkpointing + "unaligned.interruptible-timers.enabled",
	checkpointing + "file-merging.enabled",
	networkMemory + "buffer-debloat.period",
	networkMemory + "buffer-debloat.samples",
	networkMemory + "buffer-debloat.threshold-percentages",
	networkMemory + "max-overdraft-buffers-per-gate",
	networkMemory + "read-buffer.required-per-gate.max",
	"taskmanager.memory.min-segment-size",
	"table.exec.mini-batch.enabled",
}

func (j *job) listUnmodelledSettings() {
	for _, file := range j.configs {
		for _, name := range unmodelled {
			if text := file.Get(name); text != "" && !strings.EqualFold(text, "false") {
				j.caveat("%s is set, and is not modelled.", name)
			}
		}
	}
	changelog := setting(j, conf.Switch, false, "state.changelog.enabled", "state.backend.changelog.enabled").value
	if config := j.capture.CheckpointConfig; changelog || config != nil && config.Changelog {
		j.caveat("The state changelog's uploads between checkpoints are not modelled.")
	}
}
