package worker

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/snapbench/snapbench/harness/units"
)

var processMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// memoryCounters is PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	size, _        uint32
	peakWorkingSet uintptr
	_              [7]uintptr
}

// usage returns this process's CPU time so far, and its peak resident memory.
func usage() (cpu time.Duration, peak units.Bytes) {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask of itself
	for _, t := range []windows.Filetime{kernel, user} {
		cpu += 100 * (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime))
	}
	counters := memoryCounters{size: uint32(unsafe.Sizeof(memoryCounters{}))}
	_, _, _ = processMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size))
	return cpu, units.Bytes(counters.peakWorkingSet)
}
