package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// addressSpace is what RLIMIT_AS leaves for the heap. Go reserves a gigabyte or so of
// addresses that it never fills, and those count against the limit. Each new thread
// reserves more, so the answer cannot be kept.
func addressSpace() uint64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil || limit.Cur == unix.RLIM_INFINITY {
		return math.MaxUint64
	}
	var pages uint64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &pages) // without it, the limit is still better than none
	}
	const arena = 64 << 20 // the heap takes addresses in steps of this size
	mapped := pages * uint64(os.Getpagesize())
	reserved := mapped - min(mapped, uint64(read("/memory/classes/total:bytes")))
	return max(limit.Cur-min(limit.Cur, reserved+arena), arena/2)
}
