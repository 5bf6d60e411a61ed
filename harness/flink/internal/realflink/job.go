package main

import (
	"flag"
	"fmt"
	"strings"
	"time"
)

// job is one configuration of Job.java.
type job struct {
	flags *flag.FlagSet

	warmup, measure float64 // seconds
	settings        []string
}

// passedOn are the flags that Job.java reads itself.
var passedOn = []struct{ name, byDefault, usage string }{
	{"parallelism", "2", "of every stage"},
	{"depth", "2", "number of shuffles, from 1 to 3"},
	{"partitioning", "rebalance", "of every shuffle: rebalance or hash"},
	{"placement", "remote", "a TaskManager for each subtask (remote), for each slot (mixed), or one (local)"},
	{"payload", "1024", "bytes in a record, from 12; Flink adds 17"},
	{"sink-us", "1000", "the sink's service time"},
	{"map-us", "0", "each map's service time"},
	{"rate", "0", "records a second from each source subtask; 0 is unlimited"},
	{"state-bytes", "0", "state of each map subtask"},
	{"straggler", "1", "factor on the service time of sink subtask 0"},
	{"skew", "0", "with hash, the share of records that have sink subtask 0's hot key"},
}

func parseJob(args []string) (*job, error) {
	f := flag.NewFlagSet("job", flag.ContinueOnError)
	j := &job{flags: f}
	for _, p := range passedOn {
		f.String(p.name, p.byDefault, p.usage)
	}
	f.String("mode", "aligned", "aligned, unaligned or at-least-once")
	f.Int("aligned-timeout-ms", 0, "with unaligned, start aligned and switch after this")
	f.Int("interval-ms", 3000, "between checkpoints")
	f.Int("timeout-ms", 600_000, "of a checkpoint")
	f.Float64Var(&j.warmup, "warmup", 7, "seconds before measuring")
	f.Float64Var(&j.measure, "measure", 24, "seconds to measure")
	f.Func("D", "a `KEY=VALUE` of Flink's configuration", func(setting string) error {
		j.settings = append(j.settings, "-D"+setting)
		return nil
	})
	if err := f.Parse(args); err != nil {
		return nil, err
	} else if f.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag of the job", f.Arg(0))
	}
	for name, choices := range map[string]string{
		"mode": "aligned unaligned at-least-once", "partitioning": "rebalance hash", "placement": "remote mixed local",
	} {
		if !strings.Contains(" "+choices+" ", " "+j.value(name)+" ") {
			return nil, fmt.Errorf("--%s is one of: %s", name, choices)
		}
	}
	return j, nil
}

func (j *job) value(name string) string { return j.flags.Lookup(name).Value.String() }

// arguments are those of Job.java, which keeps its files in scratch.
func (j *job) arguments(scratch string) []string {
	networkMemory, mode := "64mb", "EXACTLY_ONCE"
	if j.value("placement") == "remote" {
		networkMemory = "16mb" // for each of many TaskManagers
	}
	if j.value("mode") == "at-least-once" {
		mode = "AT_LEAST_ONCE"
	}
	const checkpointing = "-Dexecution.checkpointing."
	args := []string{
		"-Dio.tmp.dirs=" + scratch, "-Dweb.tmpdir=" + scratch,
		"-Dweb.checkpoints.history=100", "-Dmetrics.fetcher.update-interval=500",
		"-Dtaskmanager.memory.network.min=" + networkMemory, "-Dtaskmanager.memory.network.max=" + networkMemory,
		checkpointing + "storage=filesystem", checkpointing + "dir=file://" + scratch + "/checkpoints",
		checkpointing + "tolerable-failed-checkpoints=1000", checkpointing + "mode=" + mode,
		fmt.Sprint(checkpointing, "unaligned.enabled=", j.value("mode") == "unaligned"),
		fmt.Sprint(checkpointing, "aligned-checkpoint-timeout=", j.value("aligned-timeout-ms")),
		fmt.Sprint(checkpointing, "interval=", j.value("interval-ms")),
		fmt.Sprint(checkpointing, "timeout=", j.value("timeout-ms")),
	}
	args = append(args, j.settings...)
	for _, p := range passedOn {
		args = append(args, p.name+"="+j.value(p.name))
	}
	return args
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
