package child

import (
	"context"
	"fmt"
	"time"
)

// Limits bound a child.
type Limits struct {
	// Memory is the bytes that it may hold, beside what it shares with its parent.
	Memory int64
	// CPU is its processor time. It may take clockFactor times as long by the clock.
	CPU time.Duration
}

const (
	clockFactor = 20
	// growth is more bytes than a child can gain in a millisecond. The nearer
	// it is to its limit, the sooner it is looked at again.
	growth      = 2 << 20
	minInterval = 2 * time.Millisecond
	maxInterval = 100 * time.Millisecond
)

// Exceeded is the error of a child that was ended at one of its limits.
type Exceeded struct{ limit string }

func (e *Exceeded) Error() string { return "more than " + e.limit }

func (l Limits) overMemory() error { return &Exceeded{fmt.Sprintf("%d MiB of memory", l.Memory>>20)} }

var instrumented = builtWith("-race", "true") || builtWith("-asan", "true") || builtWith("-msan", "true")

// scaled makes room for what a race detector or a sanitiser adds.
func (l Limits) scaled() Limits {
	if instrumented {
		return Limits{Memory: 8 * l.Memory, CPU: 20 * l.CPU}
	}
	return l
}

// watch returns when the process has passed a limit, or ctx has ended. The parent
// does this since it has the higher priority, and sees what C code allocates too.
func (l Limits) watch(ctx context.Context, pid int) error {
	var memory int64
	var cpu time.Duration
	for began := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval(l.Memory - memory)):
		}
		switch memory, cpu = usage(pid); {
		case memory > l.Memory:
			return l.overMemory()
		case cpu > l.CPU:
			return &Exceeded{fmt.Sprintf("%g s of processor time", l.CPU.Seconds())}
		case time.Since(began) > clockFactor*l.CPU:
			return &Exceeded{fmt.Sprintf("%g s by the clock", (clockFactor * l.CPU).Seconds())}
		}
	}
}

func interval(room int64) time.Duration {
	return min(max(time.Duration(room/growth)*time.Millisecond, minInterval), maxInterval)
}
