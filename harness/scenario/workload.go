package scenario

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/snapbench/snapbench/harness/suggest"
	"github.com/snapbench/snapbench/harness/units"
	"github.com/snapbench/snapbench/workloads"
	"github.com/snapbench/snapbench/workloads/all"
)

// Build lays the workload out for one seed. A fault that only the workload can
// find, such as an impossible graph, is an [*Error] like any other.
func (s *Scenario) Build(seed uint64) (*workloads.System, error) {
	spec, err := s.workloadSpec()
	if err != nil {
		return nil, err
	}
	system, err := spec.New(s.Workload, seed)
	return system, s.workloadFault(err)
}

// Roles lists the workload's processes, and finds the same faults as Build. Where the
// workload can, it lays out no channel, so it is quick however wide the job is.
func (s *Scenario) Roles() ([]workloads.Role, error) {
	spec, err := s.workloadSpec()
	if err != nil {
		return nil, err
	}
	if spec.Roles != nil {
		roles, err := spec.Roles(s.Workload)
		return roles, s.workloadFault(err)
	}
	system, err := s.Build(1)
	if err != nil {
		return nil, err
	}
	return system.Roles, nil
}

func (s *Scenario) workloadFault(err error) error {
	if keyErr, ok := errors.AsType[*workloads.KeyError](err); ok {
		return s.Fault(dotted("workload", keyErr.Key), keyErr.Cause)
	} else if err != nil {
		return s.Fault("workload", err.Error())
	}
	return nil
}

// workloadSpec finds the kind of workload, and refuses the keys that it would ignore.
func (s *Scenario) workloadSpec() (workloads.Spec, error) {
	at, kinds := place{s, "workload"}, s.origin.kinds
	if kinds == nil {
		kinds = all.Specs()
	}
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.Name
	}
	kind := strings.TrimSpace(s.Workload.Kind)
	i := indexFold(names, kind)
	if kind == "" {
		return workloads.Spec{}, at.fault("kind", "missing; %s", suggest.Hint("", names))
	} else if i < 0 {
		return workloads.Spec{}, at.fault("kind", "unknown workload %q; %s", shorten(kind), suggest.Hint(kind, names))
	}
	spec, config := kinds[i], reflect.ValueOf(s.Workload)
	for _, f := range fieldsOf(config.Type()) {
		if f.key != "kind" && !slices.Contains(spec.Keys, f.key) && !f.of(config).IsZero() {
			return spec, at.fault(f.key, "does not apply to the %s workload, whose keys are: %s", spec.Name, strings.Join(append([]string{"kind"}, spec.Keys...), ", "))
		}
	}
	return spec, nil
}

// indexFold finds name in any letter case, but prefers its own.
func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// checkWorkload does for the workload section what a [checker] does for the others.
func checkWorkload(at place) error {
	spec, err := at.scenario.workloadSpec()
	if err != nil {
		return err
	}
	c := &at.scenario.Workload
	c.Kind = spec.Name

	if err := checkStep(at, at.scenario.origin.given.child("workload"), c.RecordSize, c.Service); err != nil {
		return err
	}
	_, given := at.scenario.origin.given.locate("workload.stages")
	for i, stage := range c.Stages {
		at := at.in("stages." + given.label(i))
		if strings.ContainsFunc(stage.Name, unicode.IsControl) {
			return at.fault("name", "must be one line of text")
		}
		if err := checkStep(at, given.children[i], stage.RecordSize, stage.Service); err != nil {
			return err
		}
		for _, factor := range stage.Slow {
			if factor*float64(stage.Service) > float64(maxService) {
				return at.fault("slow", "makes a service time longer than the limit of %s", units.FormatDuration(maxService))
			}
		}
	}
	matchStageCase(c.Stages)
	return nil
}

// matchStageCase respells each name in from and feedback that differs from a stage's only in letter case.
func matchStageCase(stages []workloads.Stage) {
	exact, folded := map[string]bool{}, map[string]string{}
	for _, stage := range slices.Backward(stages) {
		exact[stage.Name], folded[strings.ToLower(stage.Name)] = true, stage.Name
	}
	respell := func(written *string) {
		if name, ok := folded[strings.ToLower(*written)]; ok && !exact[*written] {
			*written = name
		}
	}
	for i := range stages {
		respell(&stages[i].Feedback)
		for j := range stages[i].From {
			respell(&stages[i].From[j])
		}
	}
}

// checkStep checks the keys that a workload and its stages have in common.
func checkStep(at place, given *node, recordSize units.Bytes, service time.Duration) error {
	// To a workload a zero is a key left out, and it would take its default in silence.
	if size := given.child("record_size"); recordSize == 0 && size != nil && size.shape == scalar {
		return at.fault("record_size", "a record takes at least 1B")
	}
	if service > maxService {
		return at.fault("service", "%s is too large; the limit is %s", units.FormatDuration(service), units.FormatDuration(maxService))
	}
	return nil
}
