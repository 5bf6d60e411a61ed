package wiring

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/scenario"
)

func wire(t testing.TB, text string) (*Wiring, *algorithms.Graph) {
	s, err := scenario.Parse("test.yaml", []byte(text), scenario.LoadOptions{})
	require.NoError(t, err)
	system, err := s.Build(1)
	require.NoError(t, err)
	w, err := New(s.Network, system)
	require.NoError(t, err)
	return w, system.Graph
}

func TestASharedModelIsTheOneThatEachLinkWouldHave(t *testing.T) {
	w, _ := wire(t, `
workload: {kind: bank, topology: ring, nodes: 12, rate: 10}
network:
  netem: lan
  latency: {matrix: ",a,b\na,1,2\nb,3,4\n", measures: one-way}
  links:
    - {from: 0-5, to: 3-8, netem: wan}
    - {around: 4-7, netem: lossy}
  changes:
    - {between: [region a, 10-11], until: 1s, down: true}
`)
	for from := range algorithms.ProcessID(12) {
		for to := range algorithms.ProcessID(12) {
			assert.Equal(t, w.layout.NewModel(from, to), w.Model(from, to), "from %d to %d", from, to)
		}
	}
}

func TestModelsDoNotGrowWithProcesses(t *testing.T) {
	const processes = 1000
	w, _ := wire(t, `
workload: {kind: bank, topology: ring, nodes: 1000, rate: 10}
network: {links: [{around: 7, netem: wan}]}
`)
	for p := range algorithms.ProcessID(processes) {
		w.Model(p, (p+1)%processes)
	}
	assert.Len(t, w.models, 3)
	assert.Zero(t, testing.AllocsPerRun(10, func() { w.Model(7, 500) }))
}

func TestCostsCountEveryKeyOfTheNetwork(t *testing.T) {
	for network, want := range map[string][2]bool{
		`{}`:                               {false, false},
		`{netem: lan}`:                     {true, true},
		`{netem: lan, placement: single}`:  {false, false},
		`{links: [{from: 0, netem: lan}]}`: {true, true},
		`{latency: {matrix: ",a\na,1\n", measures: one-way}}`:      {true, false},
		`{changes: [{netem: lan}]}`:                                {true, true},
		`{netem: lan, changes: [{at: 1s, netem: delay 0}]}`:        {false, false},
		`{netem: lan, changes: [{at: 1s, until: 2s, down: true}]}`: {true, true},
	} {
		w, g := wire(t, "workload: {kind: bank, topology: ring, nodes: 3, rate: 10}\nnetwork: "+network)
		takeTime, limited := w.Costs(g)
		assert.Equal(t, want, [2]bool{takeTime, limited}, network)
	}
}
