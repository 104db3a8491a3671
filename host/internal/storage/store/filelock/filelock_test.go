package filelock_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/host/internal/storage/store/filelock"
	"github.com/baton/baton/host/internal/testkit/must"
)

const childVariable = "BATON_TEST_LOCK_FILE"

// TestMain doubles as the second process, which obeys lines such as "lock 7".
func TestMain(m *testing.M) {
	path := os.Getenv(childVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	f := must.Get(filelock.Open(path))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var verb string
		var offset int64
		must.Get(fmt.Sscan(lines.Text(), &verb, &offset))
		if verb == "unlock" {
			f.Unlock(offset)
		}
		fmt.Println(verb == "lock" && must.Get(f.TryLock(offset)))
	}
}

type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func start(t *testing.T, path string) process {
	command := exec.Command(must.Get(os.Executable()))
	command.Env, command.Stderr = append(os.Environ(), childVariable+"="+path), os.Stderr
	p := process{command, must.Get(command.StdinPipe()), bufio.NewReader(must.Get(command.StdoutPipe()))}
	must.OK(t, p.Start())
	t.Cleanup(func() {
		p.in.Close()
		_ = p.Wait() // The test may have killed it.
	})
	return p
}

func (p process) ask(verb string, offset int64) bool {
	must.Get(fmt.Fprintln(p.in, verb, offset))
	return must.Get(p.out.ReadString('\n')) == "true\n"
}

func open(t *testing.T, path string) *filelock.File {
	f := must.Get(filelock.Open(path))
	t.Cleanup(func() { must.OK(t, f.Close()) })
	return f
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "locks") }

func locks(f *filelock.File, offset int64) bool { return must.Get(f.TryLock(offset)) }

func TestAByteHasOneHolderAmongProcesses(t *testing.T) {
	path := newPath(t)
	f, other := open(t, path), start(t, path)
	// A lease's offset has 62 bits, so the last two must not be taken for the same byte.
	for _, offset := range []int64{0, 7, 1<<62 + 7} {
		must.Equal(t, locks(f, offset), true, "a free byte")
		must.Equal(t, other.ask("lock", offset), false, "a byte held here")
		must.Equal(t, other.ask("lock", offset+1), true, "the byte beside it")
		must.Equal(t, locks(f, offset+1), false, "a byte held there")
		other.ask("unlock", offset+1)
		must.Equal(t, locks(f, offset+1), true, "a byte given up there")
		f.Unlock(offset)
		must.Equal(t, other.ask("lock", offset), true, "a byte given up here")
		must.Equal(t, other.ask("lock", offset+1), false, "the byte beside that")
	}
	must.Equal(t, must.Get(os.Stat(path)).Size(), 0, "the file's size")
}

func TestADeadProcessHoldsNothing(t *testing.T) {
	path := newPath(t)
	f, other := open(t, path), start(t, path)
	must.Equal(t, []bool{other.ask("lock", 1), locks(f, 1)}, []bool{true, false})
	must.OK(t, other.Process.Kill())
	must.Eventually(t, func() bool { return locks(f, 1) })
}

func TestUsersInOneProcessExcludeEachOther(t *testing.T) {
	path := newPath(t)
	f := open(t, path)
	// Another name for the same file.
	g, other := open(t, filepath.Dir(path)+"/./locks"), start(t, path)
	must.Equal(t, []bool{locks(f, 1), locks(f, 1), locks(g, 1), locks(g, 2)}, []bool{true, false, false, true})
	must.Equal(t, locks(open(t, newPath(t)), 1), true, "another file")

	g.Unlock(1)
	must.Equal(t, []bool{locks(g, 1), other.ask("lock", 1)}, []bool{false, false}, "only its holder gives up a byte")

	must.OK(t, g.Close())
	must.OK(t, g.Close())
	must.Equal(t, []bool{other.ask("lock", 1), other.ask("lock", 2)}, []bool{false, true}, "Close gives up its user's bytes alone")
	g.Unlock(1)
	_, err := g.TryLock(3)
	must.Be(t, err, fs.ErrClosed)

	must.OK(t, f.Close())
	must.Equal(t, locks(open(t, path), 1), true, "after the last user has closed it")
}

func TestALockOutlastsAStrayCloseOfTheFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("classic POSIX locks do not")
	}
	path := newPath(t)
	must.Equal(t, locks(open(t, path), 1), true)
	must.Get(os.ReadFile(path))
	must.Equal(t, start(t, path).ask("lock", 1), false)
}

func TestOneOfManyGoroutinesGetsEachByte(t *testing.T) {
	const bytes = 500
	path := newPath(t)
	var won atomic.Int64
	var users sync.WaitGroup
	for range 8 {
		f := open(t, path)
		users.Go(func() {
			for offset := range int64(bytes) {
				if locks(f, offset) {
					won.Add(1)
				}
			}
		})
	}
	users.Wait()
	must.Equal(t, won.Load(), bytes)
}

func TestFailuresAreErrors(t *testing.T) {
	_, err := filelock.Open(filepath.Join(newPath(t), "in a missing folder"))
	must.Be(t, err, fs.ErrNotExist)
	if runtime.GOOS != "windows" {
		_, err = open(t, newPath(t)).TryLock(-1)
		must.Contain(t, err, "lock ")
	}
}
