package tools

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/baton/baton/host/internal/terminal"
)

const (
	maxStderrLine  = 500
	stderrPerSec   = 20
	stderrInABurst = 200
)

// commandTransport prepares the server's process, which is killed when life ends. It inherits only
// the variables named for it: the host's own hold every other secret.
func (s *server) commandTransport(life context.Context) (mcp.Transport, *stderrLog, error) {
	if len(s.config.Command) == 0 {
		return nil, nil, errors.New("it has neither a command nor a url")
	}
	inherited := []string{"PATH", "HOME"}
	if runtime.GOOS == "windows" {
		inherited = append(inherited, "PATHEXT", "COMSPEC", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP")
	}
	cmd := exec.CommandContext(life, s.config.Command[0], s.config.Command[1:]...)
	cmd.Env = []string{} // nil would pass everything
	for _, name := range slices.Concat(inherited, s.config.PassEnv) {
		if value := s.getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	stderr := &stderrLog{log: s.log, allowance: rate.NewLimiter(stderrPerSec, stderrInABurst)}
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.config.Dir, stderr, grace
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: grace, MaxLineLength: maxMessage}, stderr, nil
}

// stderrLog logs what a process writes, line by line, and drops what is beyond the limits.
type stderrLog struct {
	log       *slog.Logger
	allowance *rate.Limiter

	mu         sync.Mutex
	unfinished []byte
	last       string
}

func (l *stderrLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range p {
		if b == '\n' {
			l.endLine()
		} else if len(l.unfinished) < maxStderrLine {
			l.unfinished = append(l.unfinished, b)
		}
	}
	return len(p), nil
}

func (l *stderrLog) endLine() {
	if line := terminal.Line(string(l.unfinished)); line != "" {
		if l.last = line; l.allowance.Allow() {
			l.log.Info("the server wrote to stderr", "line", line)
		}
	}
	l.unfinished = l.unfinished[:0]
}

func (l *stderrLog) lastLine() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLine()
	return l.last
}
