//go:build unix

package worker

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/snapbench/snapbench/harness/units"
)

// usage returns this process's CPU time so far, and its peak resident memory.
func usage() (cpu time.Duration, peak units.Bytes) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // only bad arguments fail
	cpu, peak = time.Duration(u.Utime.Nano()+u.Stime.Nano()), units.Bytes(u.Maxrss)
	switch runtime.GOOS {
	case "darwin":
		return cpu, peak
	case "linux": // where Maxrss starts from the parent's
		status, _ := os.ReadFile("/proc/self/status")
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(line, &peak)
	}
	return cpu, peak * units.KiB
}
