package part_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snapbench/snapbench/harness/internal/engine/part"
)

func TestSeqSetAgreesWithAPlainSet(t *testing.T) {
	const size = 300
	for _, disorder := range []int{1, 3, 70, size} {
		random := rand.New(rand.NewPCG(uint64(disorder), 0))
		var set part.SeqSet
		var plain [size + 70]bool
		end := uint32(0)
		for start := 0; start < size; start += disorder {
			for _, offset := range random.Perm(min(disorder, size-start)) {
				seq := uint32(start + offset)
				set.Add(seq)
				plain[seq], end = true, max(end, seq+1)

				var got [len(plain)]bool
				for i := range got {
					got[i] = set.Has(uint32(i))
				}
				require.Equal(t, plain, got)
				require.Equal(t, end, set.End())
				require.False(t, plain[set.Next])
			}
		}
		require.Equal(t, uint32(size), set.Next)
		require.Empty(t, set.Ahead, "a set without gaps takes no memory")
	}
}
