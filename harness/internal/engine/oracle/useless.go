package oracle

import (
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/snapbench/snapbench/algorithms"
	"github.com/snapbench/snapbench/harness/internal/engine/part"
)

// Useless counts the parts that can belong to no consistent cut, whatever is
// saved later. Each process's history starts with its part in a consistent cut.
//
// It follows Wang's rollback-dependency graph. A node is the stretch of a
// process's life that ends in a part, or in the present, and an edge says that
// undoing one stretch undoes another. A part is useless when undoing what came
// after it undoes the part itself.
func Useless(g *algorithms.Graph, history [][]*part.Part) int {
	first := make([]int, len(history)+1) // the stretch after history[p][i] is node first[p]+i
	for p, parts := range history {
		first[p+1] = first[p] + len(parts)
	}
	undoes := simple.NewDirectedGraph()
	link := func(from, to int) {
		if from != to {
			undoes.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
		}
	}
	for p := range history {
		for node := first[p]; node+1 < first[p+1]; node++ {
			link(node, node+1)
		}
	}
	for c := range algorithms.ChannelID(g.Channels()) {
		ends := g.Channel(c)
		received, orphaned := history[ends.To], 1
		for i, sender := range history[ends.From] {
			for orphaned < len(received) && received[orphaned].DeliveredOn(g, c).End() <= sender.SentOn(g, c) {
				orphaned++
			}
			if orphaned < len(received) {
				link(first[ends.From]+i, first[ends.To]+orphaned-1)
			}
		}
	}

	component := make([]int, first[len(history)])
	for number, nodes := range topo.TarjanSCC(undoes) {
		for _, node := range nodes {
			component[node.ID()] = number
		}
	}
	useless := 0
	for p := range history {
		for node := first[p]; node+1 < first[p+1]; node++ {
			if component[node] == component[node+1] {
				useless++
			}
		}
	}
	return useless
}
