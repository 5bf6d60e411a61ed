package scale

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/snapbench/snapbench/algorithms"
)

// shape is the graph of a job's groups at one width. Groups and bundles are numbered as
// the model's processes and channels are.
type shape struct {
	*Job
	groups  []*group
	bundles []*bundle
	sources []traffic // what each group of sources causes, at its own rate
}

// group is some instances of a stage.
type group struct {
	*stage
	id       algorithms.ProcessID
	members  int
	instance int     // the member that stands for all
	slowness float64 // their mean factor on service times
	keys     keySpace
	// excess is how many standard deviations more than its share of the records it is sent.
	excess          float64
	inputs, outputs []*bundle
}

func (g *group) real() algorithms.ProcessID { return g.first + algorithms.ProcessID(g.instance) }

// bundle is the channels from one group to another.
type bundle struct {
	id              algorithms.ChannelID
	from, to        *group
	outputs, inputs int     // of them, at each sender and at each receiver
	share           float64 // of what a sender sends on the edge, for each of them
	side            int     // 0 if it is from the receiver's first input, or else 1
}

func (b *bundle) channels() float64 { return float64(b.from.members) * float64(b.outputs) }

// Processes returns the most that a scale has for any stage, which can exceed its width.
func (j *Job) Processes(sc Scale) (most int) {
	counts := map[*stage]int{}
	for _, g := range j.shape(sc.Width).groups {
		counts[g.stage]++
		most = max(most, counts[g.stage])
	}
	return most
}

func (j *Job) shape(width int) *shape {
	once, _ := j.shapes.LoadOrStore(width, sync.OnceValue(func() *shape { return j.newShape(width) }))
	return once.(func() *shape)()
}

func (j *Job) newShape(width int) *shape {
	s := &shape{Job: j}
	groupsOf, shares := j.makeGroups(width)
	for _, st := range j.stages {
		for _, g := range groupsOf[st] {
			g.id, s.groups = algorithms.ProcessID(len(s.groups)), append(s.groups, g)
		}
		for input, sender := range st.senders {
			for i, from := range groupsOf[sender] {
				for k, to := range groupsOf[st] {
					b := &bundle{id: algorithms.ChannelID(len(s.bundles)), from: from, to: to, outputs: to.members, inputs: from.members, side: min(input, 1)}
					switch st.Input {
					case "forward":
						if b.outputs, b.inputs, b.share = 1, 1, 1; i != k {
							continue
						}
					case "broadcast":
						b.share = 1
					case "hash":
						b.share = shares[to]
					default:
						b.share = 1 / float64(st.Parallelism)
					}
					s.bundles, from.outputs, to.inputs = append(s.bundles, b), append(from.outputs, b), append(to.inputs, b)
				}
			}
		}
	}
	s.findTraffic()
	return s
}

// makeGroups also returns the mean share of the members of each group that has keys.
//
// Where instance i of every stage shares a host, only one in very many of a bundle's
// channels stays on it. So families choose different members to stand for them, if they can.
func (j *Job) makeGroups(width int) (map[*stage][]*group, map[*group]float64) {
	groupsOf, shares, chosen := map[*stage][]*group{}, map[*group]float64{}, map[int]bool{}
	families := j.families()
	partitions, unlucky := make([][][]int, len(families)), make([]int, len(families))
	for f, family := range families {
		partitions[f], unlucky[f] = j.partition(family, width)
		for _, members := range partitions[f] {
			chosen[members[0]] = chosen[members[0]] || len(members) == 1
		}
	}
	for f, family := range families {
		for _, members := range partitions[f] {
			instance := members[max(slices.IndexFunc(members, func(i int) bool { return !chosen[i] }), 0)]
			chosen[instance] = true
			for _, st := range family {
				g := &group{stage: st, members: len(members), instance: instance}
				for _, i := range members {
					g.slowness += st.slowness(i) / float64(len(members))
					if st.keys != nil {
						shares[g] += st.keys[i].share() / float64(len(members))
					}
				}
				if n := float64(st.Parallelism); st.Input == "hash" && instance == unlucky[f] {
					g.excess = distuv.UnitNormal.Quantile((n - 0.375) / (n + 0.25)) // the largest of n draws, after Blom
				}
				if st.keys != nil {
					g.keys = st.keys[members[len(members)/2]]
				}
				groupsOf[st] = append(groupsOf[st], g)
			}
		}
	}
	return groupsOf, shares
}
