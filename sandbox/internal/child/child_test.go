package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

// This stands for the init functions of a program's other packages.
func init() {
	switch os.Getenv(jobVariable) {
	case "unfit":
		panic("DATABASE_URL is not set")
	case "echo":
		fmt.Print("starting\nup")
	}
}

func init() {
	Serve(func(name string, input []byte, output io.Writer) (err error) {
		switch name {
		case "echo":
			_, err = output.Write(input)
		case "environment":
			_, err = fmt.Fprint(output, os.Environ())
		case "refuse":
			err = errors.New("no, and\nno again")
		case "crash":
			panic("a bug")
		case "grow":
			for held := [][]byte{}; len(held) < 1024; {
				held = append(held, bytes.Repeat([]byte{1}, 1<<20))
			}
		case "hang":
			fmt.Fprintln(output, os.Getpid())
			time.Sleep(time.Hour)
		case "parent":
			err = Run(context.Background(), Job{Name: "hang", Output: output, Limits: ample})
		}
		return err
	})
}

var ample = Limits{Memory: 256 << 20, CPU: time.Minute}

func run(t *testing.T, job Job) (string, error) {
	var output strings.Builder
	job.Output = &output
	err := Run(t.Context(), job)
	return output.String(), err
}

func TestAJobGetsItsInputAndNoSecret(t *testing.T) {
	input := strings.Repeat(greeting+"\x00", 100_000)
	if got, err := run(t, Job{Name: "echo", Input: []byte(input), Limits: ample}); err != nil || got != input {
		t.Errorf("got %d bytes of %d, %v", len(got), len(input), err)
	}
	t.Setenv("API_KEY", "hunter2")
	if got, err := run(t, Job{Name: "environment", Limits: ample}); err != nil || strings.Contains(got, "hunter2") || !strings.Contains(got, jobVariable) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEachEndIsNamed(t *testing.T) {
	for _, test := range []struct {
		job  Job
		want string
		is   error
	}{
		{Job{Name: "refuse", Limits: ample}, "no, and\nno again", nil},
		{Job{Name: "crash", Limits: ample}, "panic: a bug", ErrDied},
		{Job{Name: "unfit", Limits: ample}, "DATABASE_URL is not set", ErrUnsupported},
		{Job{Name: "grow", Limits: Limits{Memory: 32 << 20, CPU: time.Minute}}, "MiB of memory", nil},
		{Job{Name: "hang", Limits: Limits{Memory: ample.Memory, CPU: time.Nanosecond}}, "more than", nil},
	} {
		_, err := run(t, test.job)
		if err == nil || !strings.Contains(err.Error(), test.want) ||
			errors.Is(err, ErrDied) != (test.is == ErrDied) || errors.Is(err, ErrUnsupported) != (test.is == ErrUnsupported) {
			t.Errorf("%s: got %v, want %q", test.job.Name, err, test.want)
		}
	}
}

func TestALibraryNeverStartsItsHostProgram(t *testing.T) {
	isLibrary = true
	defer func() { isLibrary = false }()
	if _, err := run(t, Job{Name: "echo", Limits: ample}); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
