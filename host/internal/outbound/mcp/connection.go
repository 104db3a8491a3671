package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// grace is how long a process has to exit at each step: after its input closes, and after SIGTERM.
const grace = time.Second

// lastWithInitialize is the last version of the protocol that opens with that request.
const lastWithInitialize = "2025-11-25"

// connection is one session with a server, and one run of its process.
type connection struct {
	life context.Context
	drop context.CancelFunc

	ready   chan struct{} // closed once session or err is set
	session *mcp.ClientSession
	err     error
	process *process // nil over HTTP

	probing atomic.Bool
	// refusal is the error with which the server last declined to list its tools.
	refusal atomic.Pointer[jsonrpc.Error]
}

func newConnection(parent context.Context) *connection {
	c := &connection{ready: make(chan struct{})}
	c.life, c.drop = context.WithCancel(parent)
	return c
}

// run opens the connection, and closes it when it is dropped or the server ends it.
func (c *connection) run(s *server) {
	// The SDK closes a session only once it is idle, which a stuck server never lets it be.
	hardLife, kill := context.WithCancel(context.Background())
	defer kill()
	context.AfterFunc(c.life, func() { time.AfterFunc(2*grace, kill) })

	if c.session, c.err = c.open(s, hardLife); c.err != nil {
		c.drop()
		close(c.ready)
		return
	}
	close(c.ready)
	s.log.Debug("connected")
	go func() {
		if err := c.session.Wait(); c.life.Err() == nil {
			s.log.Warn("the connection ended; the next call makes a new one", "error", s.describe(cmp.Or(err, io.EOF)))
		}
		c.drop()
	}()
	<-c.life.Done()
	_ = c.session.Close() // its error is how the process exited, which is logged above
}

func (c *connection) open(s *server, hardLife context.Context) (*mcp.ClientSession, error) {
	if err := s.connects.Wait(c.life); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.life, s.config.Timeout)
	defer cancel()
	// Later callers must not wait on an attempt that has run out of time and is being cleared away.
	overdue := time.AfterFunc(s.config.Timeout, c.drop)
	defer overdue.Stop()

	// A server gets no sampling, elicitation or roots from the host, and no call is made twice.
	client := mcp.NewClient(&mcp.Implementation{Name: "baton", Version: "1"}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		MultiRoundTrip:              &mcp.MultiRoundTripOptions{Disabled: true},
		ProgressNotificationHandler: s.onProgress,
	})
	if s.config.URL != "" {
		transport, err := s.httpTransport(hardLife)
		if err != nil {
			return nil, err
		}
		return client.Connect(ctx, transport, nil)
	}
	greet := func(options *mcp.ClientSessionOptions) (_ *mcp.ClientSession, err error) {
		if c.process, err = s.start(hardLife); err != nil {
			return nil, err
		}
		return client.Connect(ctx, c.process, options)
	}
	session, err := greet(nil)
	if err != nil && c.hungUp() && ctx.Err() == nil {
		// Some older servers exit unless the first request is initialize.
		session, err = greet(&mcp.ClientSessionOptions{ProtocolVersion: lastWithInitialize})
	}
	if err == nil || c.process == nil {
		return session, err
	}
	if words := c.process.lastWords(); words != "" {
		return nil, fmt.Errorf("%w; it last wrote: %s", err, words)
	}
	return nil, err
}

// hungUp reports whether the server's process has stopped speaking.
func (c *connection) hungUp() bool { return c.process != nil && c.process.ended.Load() }

// probe tells a slow tool from a server that is stuck, and drops the connection to the latter.
func (c *connection) probe(timeout time.Duration) {
	if !c.probing.CompareAndSwap(false, true) {
		return
	}
	stuck := time.AfterFunc(timeout, c.drop)
	go func() {
		defer c.probing.Store(false)
		// Each version of the protocol has one of these, and the SDK itself refuses the other.
		pingErr := c.session.Ping(c.life, nil)
		_, discoverErr := c.session.Discover(c.life, nil)
		answered := func(err error) bool { return err == nil || serversError(err) != nil }
		if answered(pingErr) && answered(discoverErr) {
			stuck.Stop()
		}
	}()
}
