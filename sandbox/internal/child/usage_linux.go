package child

import (
	"bytes"
	"fmt"
	"os"
	"time"
)

// usage returns zeros for a process that has ended.
func usage(pid int) (memory int64, cpu time.Duration) {
	var size, resident, shared, user, system int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 12 {
		_, _ = fmt.Sscan(string(fields[11])+" "+string(fields[12]), &user, &system)
	}
	const tick = 10 * time.Millisecond
	return (resident - shared) * int64(os.Getpagesize()), time.Duration(user+system) * tick
}

// watchSelf leaves the limit to the parent, and has the kernel end this process
// first if the machine runs out of memory.
func watchSelf(int64) { _ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }
