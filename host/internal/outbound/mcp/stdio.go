package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// process is one run of a server that speaks on stdio. The SDK's own transport ends at the first
// line that is no message, and cannot tell whether a process read a request before it exited.
type process struct {
	terminate context.CancelFunc
	exited    chan struct{} // closed once exit is set
	exit      error

	// input is the host's end of the process's stdin, and unread its copy of the other end.
	input, unread, output *os.File
	messages              messageReader
	stderr                *chatter

	writing sync.Mutex
	written int64
	// consumed is how many bytes of its input the process read. Until it has exited, that may be all.
	consumed atomic.Int64
	ended    atomic.Bool
}

// start runs the server's process, which is terminated when life ends. It inherits only the
// variables named for it: the host's own hold every other secret.
func (s *server) start(life context.Context) (*process, error) {
	if len(s.config.Command) == 0 {
		return nil, errors.New("it has neither a command nor a url")
	}
	inherited := []string{"PATH", "HOME"}
	if runtime.GOOS == "windows" {
		inherited = append(inherited, "PATHEXT", "COMSPEC", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP")
	}
	p := &process{exited: make(chan struct{}), stderr: newChatter(s.log, "stderr")}
	p.consumed.Store(math.MaxInt64)
	life, p.terminate = context.WithCancel(life)
	cmd := exec.CommandContext(life, s.config.Command[0], s.config.Command[1:]...)
	cmd.Env = []string{} // nil would pass everything
	for _, name := range slices.Concat(inherited, s.config.PassEnv) {
		if value := s.getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.config.Dir, p.stderr, grace

	var stdout *os.File
	var inErr, outErr error
	p.unread, p.input, inErr = os.Pipe()
	p.output, stdout, outErr = os.Pipe()
	defer stdout.Close()
	context.AfterFunc(life, func() { _ = errors.Join(p.input.Close(), p.unread.Close(), p.output.Close()) })
	err := cmp.Or(inErr, outErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout = p.unread, stdout
		err = cmd.Start()
	}
	if err != nil {
		p.terminate()
		return nil, err
	}
	p.messages = messageReader{lines: bufio.NewReader(p.output), chatter: newChatter(s.log, "stdout")}
	go func() {
		p.exit = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *process) SessionID() string { return "" }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	message, err := p.messages.next()
	if err == nil {
		return message, nil
	}
	p.ended.Store(true)
	if errors.Is(err, io.EOF) && p.dismiss() {
		// What is still in the pipe was never read, so those calls did not run.
		p.writing.Lock()
		defer p.writing.Unlock()
		if left, err := io.Copy(io.Discard, p.unread); err == nil {
			p.consumed.Store(p.written - left)
		}
	}
	return nil, err
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	offset := p.written
	n, err := p.input.Write(append(data, '\n'))
	if p.written += int64(n); n > 0 {
		deliveryOf(ctx).read.CompareAndSwap(nil, new(func() bool { return p.consumed.Load() > offset }))
	}
	return err
}

// dismiss closes the process's input, and reports whether it then exited in good time.
func (p *process) dismiss() bool {
	_ = p.input.Close() // It may be closed already.
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

func (p *process) Close() error {
	p.dismiss()
	p.terminate()
	<-p.exited
	return p.exit
}

// lastWords is the process's last line for people, which often says why it exited.
func (p *process) lastWords() string {
	return cmp.Or(p.stderr.lastLine(), p.messages.chatter.lastLine())
}
