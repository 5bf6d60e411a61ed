//go:build !linux

package memory

import "math"

// addressSpace is unlimited: macOS does not enforce RLIMIT_AS, and Windows has none.
func addressSpace() uint64 { return math.MaxUint64 }
