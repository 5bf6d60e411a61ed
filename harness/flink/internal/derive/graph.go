package derive

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/snapbench/snapbench/harness/flink/internal/conf"
	"github.com/snapbench/snapbench/harness/flink/internal/rest"
	"github.com/snapbench/snapbench/harness/units"
)

// maxParallelism is Flink's own limit.
const maxParallelism = 1 << 15

// stage is a vertex of the job: a chain of operators.
type stage struct {
	id          rest.ID
	title, name string // Flink's, and the scenario's
	parallelism fact[int]
	inputs      []input
	readers     []*stage
	slotGroup   string

	tasks   []task // nil without counters
	perTask bool   // otherwise each task is the mean of all

	spread      fact[string]
	hotShare    fact[float64]
	rate        fact[float64] // of each instance of a source
	saturated   bool
	service     fact[float64] // seconds
	slow        fact[map[int]float64]
	selectivity fact[float64] // records out for each one in
	recordSize  fact[float64]
	state       fact[units.Bytes]
	increment   fact[units.Bytes] // known if less than state
}

type input struct {
	from     *stage
	strategy string // Flink's, such as HASH
}

func (st *stage) isSource() bool { return len(st.inputs) == 0 }

func (st *stage) instances() float64 { return float64(st.parallelism.value) }

func (j *job) readGraph() error {
	plan := j.capture.Plan
	if strings.EqualFold(plan.Type, "BATCH") {
		return errors.New("this is a batch job, which takes no checkpoints; import a streaming job")
	} else if len(plan.Nodes) > rest.MaxVertices {
		return fmt.Errorf("the plan has %d nodes, and the limit is %d", len(plan.Nodes), rest.MaxVertices)
	}
	g := grapher{job: j, nodes: map[rest.ID]rest.Node{}, placed: map[rest.ID]*stage{}}
	if plan.OfOperators() {
		g.chaining = setting(j, conf.Switch, true, "pipeline.operator-chaining.enabled", "pipeline.operator-chaining").value
		j.caveat("An execution plan does not show chains. They are worked out from its forward edges and pipeline.operator-chaining, not from the job's code.")
	}
	for _, n := range plan.Nodes {
		if _, repeated := g.nodes[n.ID]; repeated || n.ID == "" {
			return fmt.Errorf("the plan has a node with a missing or repeated id, %.40q", n.ID)
		}
		g.nodes[n.ID] = n
	}
	for _, n := range plan.Nodes {
		if _, err := g.place(n); err != nil {
			return err
		}
	}
	j.nameStages()
	return nil
}

// grapher orders a plan's nodes, which may come sink first.
type grapher struct {
	*job
	nodes    map[rest.ID]rest.Node
	placed   map[rest.ID]*stage // nil while a node's inputs are being placed
	chaining bool
}

func (g *grapher) place(n rest.Node) (*stage, error) {
	if st, seen := g.placed[n.ID]; seen && st == nil {
		return nil, fmt.Errorf("the plan has a cycle through node %.40q; describe an iteration by hand, with a stage's feedback key", n.ID)
	} else if seen {
		return st, nil
	}
	g.placed[n.ID] = nil
	st, err := g.newStage(n)
	if err != nil {
		return nil, err
	}
	for _, in := range slices.Concat(n.Inputs, n.Predecessors) {
		node, ok := g.nodes[in.ID]
		if !ok {
			return nil, fmt.Errorf("in the plan, %.60q reads node %.40q, which is missing; give the whole plan", st.title, in.ID)
		}
		from, err := g.place(node)
		if err != nil {
			return nil, err
		}
		strategy, _, _ := strings.Cut(strings.ToUpper(in.Strategy), "[") // HASH[user_id]
		st.inputs = append(st.inputs, input{from, cmp.Or(strings.TrimSpace(strategy), "FORWARD")})
	}
	if g.chaining && len(st.inputs) == 1 && st.inputs[0].strategy == "FORWARD" && st.inputs[0].from.instances() == st.instances() {
		head := st.inputs[0].from
		head.title += " -> " + st.title
		g.placed[n.ID] = head
		return head, nil
	}
	for _, from := range st.senders() {
		from.readers = append(from.readers, st)
	}
	g.placed[n.ID], g.stages = st, append(g.stages, st)
	return st, nil
}

func (j *job) newStage(n rest.Node) (*stage, error) {
	st := &stage{id: n.ID, title: cmp.Or(n.Type, plainText(n.Description))}
	parallelism := n.Parallelism
	if v, ok := j.vertex(n.ID); ok {
		// The plan keeps the parallelism that was submitted, and a scheduler may have changed it.
		st.title, st.slotGroup, parallelism = cmp.Or(v.Name, st.title), v.SlotGroup, cmp.Or(v.Parallelism, parallelism)
	}
	st.parallelism = configured(int(min(parallelism, maxParallelism+1)), "the job's graph")
	if parallelism == 0 {
		st.parallelism = setting(j, conf.Count, 1, "parallelism.default")
	}
	if st.parallelism.value < 1 || st.parallelism.value > maxParallelism {
		return nil, fmt.Errorf("the parallelism of %.60q is not from 1 to %d", st.title, maxParallelism)
	}
	return st, nil
}

func (j *job) vertex(id rest.ID) (rest.Vertex, bool) {
	if job := j.capture.Job; job != nil {
		if i := slices.IndexFunc(job.Vertices, func(v rest.Vertex) bool { return v.ID == id }); i >= 0 {
			return job.Vertices[i], true
		}
	}
	v, ok := j.capture.Vertices[id]
	return v, ok
}

// senders lists the stages that st reads, each once.
func (st *stage) senders() []*stage {
	var senders []*stage
	for _, in := range st.inputs {
		if !slices.Contains(senders, in.from) {
			senders = append(senders, in.from)
		}
	}
	return senders
}

var (
	lineBreak = regexp.MustCompile(`(?:<br\s*/?>[\s:|+-]*)+`)
	role      = regexp.MustCompile(`^(?:Source|Sink): *|: (?:Writer|Committer)$`)
	word      = regexp.MustCompile(`[\pL\pM\pN]+`)
)

// plainText turns the tree of operators in a description into "a -> b".
func plainText(description string) string {
	return html.UnescapeString(strings.TrimSuffix(lineBreak.ReplaceAllString(description, " -> "), " -> "))
}

// nameStages names each after its first operator, in a form that --set can take.
func (j *job) nameStages() {
	const longest = 32
	taken := map[string]bool{}
	for _, st := range j.stages {
		head, _, _ := strings.Cut(st.title, " -> ")
		head, _, _ = strings.Cut(role.ReplaceAllString(head, ""), "(")
		base := fmt.Sprintf("%.*s", longest, strings.Join(word.FindAllString(norm.NFC.String(strings.ToLower(head)), -1), "-"))
		if base = strings.TrimLeft(strings.TrimRight(base, "-"), "0123456789-"); base == "" {
			base = "stage"
		}
		st.name = base
		for n := 2; taken[st.name]; n++ {
			st.name = fmt.Sprint(base, "-", n)
		}
		taken[st.name] = true
	}
}

// chooseSpread picks the one partitioning that a stage can have: that of its main input.
func (j *job) chooseSpread(st *stage) {
	weight := func(in input) float64 {
		if in.strategy == "BROADCAST" {
			return -1 // as a rule a trickle of rules or reference data
		}
		return in.from.total().recordsOut
	}
	main := slices.MaxFunc(st.inputs, func(a, b input) int { return cmp.Compare(weight(a), weight(b)) }).strategy
	if slices.ContainsFunc(st.inputs, func(in input) bool { return in.strategy != main }) {
		j.caveat("The inputs of %s are partitioned in different ways, and all are modelled as %.20s.", st.name, main)
	}
	if len(st.senders()) < len(st.inputs) {
		j.caveat("%s reads one stage over several edges, which are modelled as one.", st.name)
	}
	pointwise := !slices.ContainsFunc(st.inputs, func(in input) bool { return in.from.instances() != st.instances() })
	as := func(spread string) { st.spread = configured(spread, "%.20s in the plan", main) }
	switch main {
	case "HASH", "REBALANCE", "BROADCAST":
		as(strings.ToLower(main))
	case "SHUFFLE":
		as("hash") // whose keys are random
	case "GLOBAL":
		as("hash")
		st.hotShare = configured(1.0, "GLOBAL sends everything to one instance")
	case "FORWARD", "RESCALE":
		if as("forward"); !pointwise {
			st.spread = assumed("rebalance", "the nearest to %s", main)
			j.caveat("%s into %s is modelled as rebalance, which has more channels and buffers, and lets barriers overtake.", main, st.name)
		}
	default:
		st.spread = assumed("hash", "the nearest to %.20s", main)
		j.caveat("The %.20s partitioner into %s is modelled as a hash.", main, st.name)
	}
}
