package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// hanging starts a job that prints a process's id, and returns that. stop ends the job's context.
func hanging(t *testing.T, job Job) (pid int, stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	output, w := io.Pipe()
	job.Output, job.Limits = w, ample
	ended := make(chan error, 1)
	go func() {
		ended <- Run(ctx, job)
		w.Close()
	}()
	if _, err := fmt.Fscanln(output, &pid); err != nil {
		t.Fatal(err, <-ended)
	}
	return pid, func() error {
		cancel()
		return <-ended
	}
}

func TestAChildEndsWithItsContextAndWithItsParent(t *testing.T) {
	for _, name := range []string{"hang", "parent"} {
		pid, stop := hanging(t, Job{Name: name})
		if err := stop(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		for memory, _ := usage(pid); memory > 0; memory, _ = usage(pid) {
			time.Sleep(time.Millisecond)
		}
	}
}

func TestProcessorTimeIsBounded(t *testing.T) {
	pid := os.Getpid()
	for _, cpu := usage(pid); cpu == 0; _, cpu = usage(pid) {
		continue
	}
	if err := (Limits{Memory: 1 << 40, CPU: time.Millisecond}).watch(t.Context(), pid); err == nil || err.Error() != "more than 0.001 s of processor time" {
		t.Errorf("got %v", err)
	}
}

func TestEveryThreadInTheBackgroundHasALowPriority(t *testing.T) {
	nice := func(thread int) int {
		priority, err := unix.Getpriority(unix.PRIO_PROCESS, thread)
		if err != nil {
			t.Fatal(err)
		}
		return 20 - priority
	}
	for background, want := range map[bool]int{false: nice(0), true: min(nice(0)+10, 19)} {
		pid, stop := hanging(t, Job{Name: "hang", Background: background})
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			if id, _ := strconv.Atoi(thread.Name()); nice(id) != want {
				t.Errorf("background %v: a thread's nice value is %d, want %d", background, nice(id), want)
			}
		}
		score, _ := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid))
		if _ = stop(); err != nil || strings.TrimSpace(string(score)) != "1000" {
			t.Errorf("its score for the kernel is %q, %v", score, err)
		}
	}
}
