package mcp

import (
	"bytes"
	"log/slog"
	"sync"

	"golang.org/x/time/rate"

	"github.com/baton/baton/host/internal/text/terminal"
)

const (
	maxChatterLine  = 500
	chatterPerSec   = 20
	chatterInABurst = 200
)

// chatter logs what a process writes for people, line by line, and drops what is beyond the limits.
type chatter struct {
	log       *slog.Logger
	message   string
	allowance *rate.Limiter

	mu               sync.Mutex
	unfinished, last []byte
}

func newChatter(log *slog.Logger, stream string) *chatter {
	return &chatter{log: log, message: "the server wrote to " + stream, allowance: rate.NewLimiter(chatterPerSec, chatterInABurst)}
}

func (c *chatter) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for line := range bytes.Lines(p) {
		c.unfinished = append(c.unfinished, line[:min(len(line), maxChatterLine-len(c.unfinished))]...)
		if line[len(line)-1] == '\n' {
			c.endLine()
		}
	}
	return len(p), nil
}

// note logs text as one line, whatever it holds.
func (c *chatter) note(text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unfinished = append(c.unfinished[:0], text[:min(len(text), maxChatterLine)]...)
	c.endLine()
}

func (c *chatter) endLine() {
	if line := bytes.TrimSpace(c.unfinished); len(line) > 0 {
		if c.last = append(c.last[:0], line...); c.allowance.Allow() {
			c.log.Info(c.message, "line", terminal.Line(string(line)))
		}
	}
	c.unfinished = c.unfinished[:0]
}

func (c *chatter) lastLine() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLine()
	return terminal.Line(string(c.last))
}
