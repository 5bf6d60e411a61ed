package lists

import (
	"reflect"
	"testing"
)

func TestOperationsKeepTheOrderOfItems(t *testing.T) {
	words := []string{"ccc", "a", "ddd", "bb", "e"}
	length := func(word string) int { return len(word) }
	short := func(word string) bool { return len(word) < 3 }
	for _, c := range []struct {
		name      string
		got, want any
	}{
		{"Map", Map(words, length), []int{3, 1, 3, 2, 1}},
		{"Map of none", Map(nil, length), []int{}},
		{"Group", Group(words, length), [][]string{{"ccc", "ddd"}, {"a", "e"}, {"bb"}}},
		{"Group of none", len(Group(nil, length)), 0},
		{"Distinct", Distinct(words, length), []int{3, 1, 2}},
		{"Distinct of none", Distinct(nil, length), []int{}},
		{"Count", Count(words, short), 3},
		{"Count of none", Count(nil, short), 0},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", c.name, c.got, c.want)
		}
	}
}

func TestPointersAreToTheItemsThemselves(t *testing.T) {
	items := []int{1, 2}
	if got := Pointers(items); len(got) != 2 || got[0] != &items[0] || got[1] != &items[1] {
		t.Errorf("got %v, want %p and %p", got, &items[0], &items[1])
	}
}
