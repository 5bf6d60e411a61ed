package part

import (
	"math/bits"
	"slices"
)

// SeqSet is a set of sequence numbers that fills up from 0, mostly in order.
type SeqSet struct {
	Next uint32 // the lowest number missing
	// Ahead has a bit for each number from Next rounded down to 64. It is empty
	// when nothing above Next is in the set.
	Ahead []uint64
}

// Add puts seq in the set.
func (s *SeqSet) Add(seq uint32) {
	if seq < s.Next {
		return
	}
	if seq == s.Next && len(s.Ahead) == 0 {
		s.Next++
		return
	}
	word := int(seq/64 - s.Next/64)
	for len(s.Ahead) <= word {
		s.Ahead = append(s.Ahead, 0)
	}
	s.Ahead[word] |= 1 << (seq % 64)
	for len(s.Ahead) > 0 && s.Ahead[0]&(1<<(s.Next%64)) != 0 {
		s.Ahead[0] &^= 1 << (s.Next % 64)
		s.Next++
		if s.Next%64 == 0 || len(s.Ahead) == 1 && s.Ahead[0] == 0 {
			s.Ahead = slices.Delete(s.Ahead, 0, 1)
		}
	}
}

// Has reports whether seq is in the set.
func (s SeqSet) Has(seq uint32) bool {
	if seq < s.Next {
		return true
	}
	word := int(seq/64 - s.Next/64)
	return word < len(s.Ahead) && s.Ahead[word]&(1<<(seq%64)) != 0
}

// End returns one more than the highest number in the set.
func (s SeqSet) End() uint32 {
	if len(s.Ahead) == 0 {
		return s.Next
	}
	last := len(s.Ahead) - 1
	return s.Next&^63 + uint32(64*last+bits.Len64(s.Ahead[last]))
}

// Clone returns a copy that shares nothing with s.
func (s SeqSet) Clone() SeqSet { return SeqSet{s.Next, slices.Clone(s.Ahead)} }
