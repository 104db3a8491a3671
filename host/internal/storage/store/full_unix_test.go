//go:build unix

package store_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// Here the system itself cuts a write short. The limit covers a whole process, so a child takes it.
func TestFilesThatCannotGrowLoseNothing(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childVariable+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	o := storetest.SQLite(t)
	s := storetest.Open(t, o)
	must.OK(t, s.Ping(t.Context()))
	var roomy syscall.Rlimit
	must.OK(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	must.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: roomy.Max}))
	answered, err := -1, error(nil)
	for ; err == nil; answered++ {
		err = tryTurn(t, s, "c", strings.Repeat("long ", 5000))
	}
	must.Be(t, err, store.ErrUnavailable)
	must.Contain(t, err, "may be full")
	must.Be(t, s.Ping(t.Context()), store.ErrUnavailable)
	must.Equal(t, conversation(t, s, "c").Turns, answered)

	must.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	must.OK(t, s.Ping(t.Context()))
	turn(t, s, "c", "with room")
	must.OK(t, s.Close())
	s = storetest.Open(t, o)
	must.Equal(t, conversation(t, s, "c").Turns, answered+1)
	must.Equal(t, verifyAll(t, s), 2)
	checkIntegrity(t, o)
}
