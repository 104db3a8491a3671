// Package child runs a job in a copy of this program, within limits on memory and
// time. The program calls Serve from an init function, and then Run for each job.
//
// The copy writes a greeting, reads the input's length and the input, and writes
// the output. It ends with its standard input, and so with its parent.
package child

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	jobVariable    = "BATON_CHILD_JOB"
	memoryVariable = "BATON_CHILD_MEMORY"
	// greeting follows whatever earlier init functions printed, on both outputs.
	greeting = "baton child 1\n"

	exitRefused = 71
	exitMemory  = 72
)

// A Job is one piece of work for the function that was given to Serve.
type Job struct {
	Name   string
	Input  []byte
	Output io.Writer // of no use after an error
	Limits Limits
	// Background gives the child a low priority.
	Background bool
}

var (
	// ErrUnsupported says that this program cannot be its own child. No input can cause it.
	ErrUnsupported = errors.New("this program cannot start a copy of itself")
	// ErrDied says that the child crashed, was killed by another, or could not start for now.
	ErrDied = errors.New("its process failed")
)

// Run returns when the child has ended. An error is the context's, an *Exceeded,
// one of this package's, or has the text of the job's own.
func Run(ctx context.Context, job Job) error {
	path, err := executable()
	if err != nil {
		return err
	}
	job.Limits = job.Limits.scaled()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stderr head
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.Env, cmd.Dir = []string{"baton-" + job.Name}, environment(job), string(os.PathSeparator)
	cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &stderr, attributes(job.Background), time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return fmt.Errorf("%w: %w", ErrDied, err)
	}
	if err := cmd.Start(); errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrDied, err)
	}
	go func() { stop(job.Limits.watch(ctx, cmd.Process.Pid)) }()

	output := bufio.NewReader(stdout)
	greeted := skipToGreeting(output)
	if greeted {
		demote(cmd.Process.Pid, job.Background)
		// A failed write means that the child has ended, and Wait says why.
		_ = binary.Write(stdin, binary.LittleEndian, uint64(len(job.Input)))
		_, _ = stdin.Write(job.Input)
		if _, err := io.Copy(job.Output, output); err != nil {
			stop(err)
		}
	}
	err = cmd.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	said := stderr.afterGreeting()
	firstLine, _, _ := strings.Cut(said, "\n")
	switch code := cmd.ProcessState.ExitCode(); {
	case !greeted && code >= 0:
		return fmt.Errorf("%w: an init function ended it with status %d: %.200q", ErrUnsupported, code, firstLine)
	case code == 0:
		return nil
	case code == exitRefused:
		return errors.New(said)
	case code == exitMemory:
		return job.Limits.overMemory()
	}
	return fmt.Errorf("%w (%w): %.200q", ErrDied, err, firstLine)
}

// environment has nothing of the parent's but where its libraries are.
func environment(job Job) []string {
	env := []string{
		jobVariable + "=" + job.Name, fmt.Sprint(memoryVariable, "=", job.Limits.Memory),
		// Garbage counts against the limit, so little of it may gather.
		"GOGC=25", "GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0",
	}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func skipToGreeting(output *bufio.Reader) bool {
	for {
		line, err := output.ReadString('\n')
		if err != nil || strings.HasSuffix(line, greeting) {
			return err == nil
		}
	}
}

// head keeps the start of what is written to it.
type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), 16<<10-len(h.kept))]...)
	return len(p), nil
}

func (h *head) afterGreeting() string {
	if _, after, found := bytes.Cut(h.kept, []byte(greeting)); found {
		return string(after)
	}
	return string(h.kept)
}
