package main

import (
	"bytes"
	"fmt"
	"log"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A way is one way to get an answer, and what that took.
type way struct {
	name string
	call func(input []byte) []byte
	wall []time.Duration // of each call
	cpu  []time.Duration // of the whole process, per call, in each round
}

func (w *way) String() string {
	return fmt.Sprintf("%6.0f µs CPU %6.0f µs wall", median(w.cpu).Seconds()*1e6, median(w.wall).Seconds()*1e6)
}

// race times the ways in turns, so that a busy spell of the machine falls on
// all of them alike. Every answer is checked.
func race(input, want []byte, ways ...*way) {
	const rounds, turn = 31, 25 * time.Millisecond
	for _, w := range ways {
		w.call(input)
		w.wall, w.cpu = nil, nil
	}
	for range rounds {
		for _, w := range ways {
			runtime.GC() // so that none pays for another's garbage
			began, calls := processorTime(), 0
			for ; calls%4 != 0 || processorTime()-began < turn; calls++ {
				start := time.Now()
				got := w.call(input)
				w.wall = append(w.wall, time.Since(start))
				if !bytes.Equal(got, want) {
					log.Fatalf("%s answered %q, want %q", w.name, got, want)
				}
			}
			w.cpu = append(w.cpu, (processorTime()-began)/time.Duration(calls))
		}
	}
}

// ratio is how many times more processor time a takes than b: the median over
// the rounds, in each of which the two ran side by side.
func ratio(a, b *way) float64 {
	ratios := make([]float64, len(a.cpu))
	for round := range ratios {
		ratios[round] = float64(a.cpu[round]) / float64(b.cpu[round])
	}
	return median(ratios)
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// processorTime is what all the process's threads and its finished children have used, in the kernel too.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		check(syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
