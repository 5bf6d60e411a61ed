// Package lists has the operations on slices that package slices lacks. All keep
// the order of the items, so that the same results always read the same.
package lists

// Map returns f of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Group gathers the items that have the same key, in order of first appearance.
func Group[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// Distinct returns the values that f takes on the items, each once.
func Distinct[T any, K comparable](items []T, f func(T) K) []K {
	return Map(Group(items, f), func(group []T) K { return f(group[0]) })
}

// Count returns how many items match.
func Count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

// Pointers returns the address of each item.
func Pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}
