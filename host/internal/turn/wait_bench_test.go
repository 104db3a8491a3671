//go:build linux

package turn_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// cancelling is a Go guest that asks its model, looks a booking up, asks again, cancels, and asks for its answer.
var cancelling = hosttest.Wasm(doing("flights", think, lookUp, think, cancel, think))

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkGoingOn sets the two turns of a call that waits against the one turn of the same call with no rule.
func BenchmarkGoingOn(b *testing.B) {
	const batch = 100
	plain, held := openAirline(b, "", cancelling...), openAirline(b, askUser, cancelling...)
	var whole, waiting, goingOn time.Duration
	round := 0
	timed := func(sum *time.Duration, a *airline, message, want string) {
		began := cpuTime()
		for i := range batch {
			must.Equal(b, a.Run(turn.Request{Conversation: fmt.Sprint(round, "-", i), Message: message}).Status, want)
		}
		*sum += cpuTime() - began
	}
	for b.Loop() {
		round++
		timed(&whole, plain, "go", record.StatusOK)
		timed(&waiting, held, "go", record.StatusPendingApproval)
		timed(&goingOn, held, "yes", record.StatusOK)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(whole.Microseconds())/float64(round*batch), "µs/whole")
	b.ReportMetric(float64(waiting)/float64(whole), "waiting/whole")
	b.ReportMetric(float64(goingOn)/float64(whole), "going-on/whole")
}

func residentMiB() float64 {
	runtime.GC()
	debug.FreeOSMemory()
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/smaps_rollup"))), "Pss:")
	var kib float64
	must.Get(fmt.Sscan(rest, &kib))
	return kib / 1024
}

// BenchmarkTenThousandWaiting reports how much the process grows while that many calls come to wait.
func BenchmarkTenThousandWaiting(b *testing.B) {
	for b.Loop() {
		a := openAirline(b, askUser, hosttest.Wasm(doing("flights", think, cancel))...)
		a.StayUp()
		a.say("go")
		before := residentMiB()
		for i := range 10_000 {
			must.Equal(b, a.Run(turn.Request{Conversation: fmt.Sprint(i), Message: "go"}).Status, record.StatusPendingApproval)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(residentMiB()-before, "MiB")
		must.Equal(b, a.say("yes").Text, "Finished.")
	}
}
