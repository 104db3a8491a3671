package slots

import (
	"fmt"
	"os"
	"sync"
)

// maxMemory is the most private memory at which a call may still step aside.
const maxMemory = 4 << 30

// memoryCeiling leaves a quarter of a smaller machine, or container, to the calls that are working.
var memoryCeiling = sync.OnceValue(func() int64 {
	ceiling := int64(maxMemory)
	var size int64
	if scan("/proc/meminfo", "MemTotal: %d kB", &size) {
		ceiling = min(ceiling, size<<10/4*3)
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if scan(path, "%d", &size) {
			ceiling = min(ceiling, size/4*3)
		}
	}
	return ceiling
})

// hasMemoryToSpare is false where the process's memory cannot be read, which is anywhere but Linux.
// Shared pages are left out, since a snapshot's are counted once for each instance.
func hasMemoryToSpare() bool {
	var size, resident, shared int64
	return scan("/proc/self/statm", "%d %d %d", &size, &resident, &shared) && (resident-shared)*int64(os.Getpagesize()) < memoryCeiling()
}

func scan(path, format string, into ...any) bool {
	text, err := os.ReadFile(path)
	if err == nil {
		_, err = fmt.Sscanf(string(text), format, into...)
	}
	return err == nil
}
