//go:build !linux

package child

import (
	"os"
	"runtime"
	"time"
)

// usage knows nothing here, so time is bounded only by the clock.
func usage(int) (memory int64, cpu time.Duration) { return 0, 0 }

// watchSelf bounds the memory that Go allocates.
func watchSelf(limit int64) {
	go func() {
		var stats runtime.MemStats
		for room := limit; room >= 0; room = limit - int64(stats.Sys-stats.HeapReleased) {
			time.Sleep(interval(room))
			runtime.ReadMemStats(&stats)
		}
		os.Exit(exitMemory)
	}()
}
