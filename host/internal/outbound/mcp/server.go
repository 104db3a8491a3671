package mcp

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/outbound/egress"
)

type server struct {
	name     string
	config   config.MCPServer
	getenv   func(string) string
	log      *slog.Logger
	life     context.Context // ends when the Servers are closed
	connects *rate.Limiter
	slots    *ledger.Pool
	// bearer is a user's token, if this is the server as that user sees it.
	bearer   string
	catalog  catalog
	progress sync.Map // by token, each call's chan Progress

	mu      sync.Mutex
	current *connection
	users   map[userKey]*userServer
	running sync.WaitGroup // of connections, added to under mu
}

// use makes one request, within the server's time-out.
func use[T any](ctx context.Context, s *server, request func(context.Context, *mcp.ClientSession) (T, error)) (T, *failure) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.config.Timeout, errTimeout)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	var none T
	for tries := 1; ; tries++ {
		c, err := s.connect(ctx)
		if err != nil {
			return none, s.explain(ctx, err, false)
		}
		tracked, delivery := trackDelivery(ctx)
		result, err := attempt(tracked, s, c, request)
		if err == nil {
			return result, nil
		}
		if delivery.overflowed.Load() {
			err = errTooLarge
		}
		lost := delivery.forgotten.Load() || c.hungUp() || errors.Is(err, mcp.ErrSessionMissing) || errors.Is(err, mcp.ErrConnectionClosed)
		turnedAway := false
		if !lost {
			lost, turnedAway = s.checkSession(ctx, c, err, delivery)
		}
		switch {
		case lost:
			c.drop()
		case context.Cause(ctx) == errTimeout:
			c.probe(s.config.Timeout)
		}
		// A server that has exited or restarted since the last call has run nothing of this one.
		sent := delivery.mayHaveRun() && !turnedAway || errors.Is(err, errAbandoned)
		if sent || !lost || tries == maxTries {
			return none, s.explain(ctx, err, sent)
		}
	}
}

// errAbandoned is a request that was still on its way when its caller gave up.
var errAbandoned = errors.New("the request was abandoned")

// attempt returns when ctx ends, even while the SDK is stuck writing to a process that does not read.
func attempt[T any](ctx context.Context, s *server, c *connection, request func(context.Context, *mcp.ClientSession) (T, error)) (none T, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	place, err := s.slots.Reserve(ctx, ledger.AccountOf(ctx), ledger.Claim{Amount: 1})
	if err != nil {
		return none, err
	}
	var result T
	done := make(chan error, 1)
	go func() {
		defer place.Release()
		var err error
		result, err = request(ctx, c.session)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, errAbandoned
	}
}

// connect returns the live connection, or makes one. Callers share the attempt, so it does not end
// with the one that began it.
func (s *server) connect(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, errClosed
	}
	if s.current == nil || s.current.life.Err() != nil {
		fresh := newConnection(s.life)
		s.current = fresh
		s.running.Go(func() { fresh.run(s) })
	}
	c := s.current
	s.mu.Unlock()
	select {
	case <-c.ready:
		return c, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// wait returns when every connection has ended. The server's life must be over.
func (s *server) wait() {
	s.mu.Lock()
	s.current = nil // holding the lock orders this after any connect that saw the server alive
	s.mu.Unlock()
	s.running.Wait()
}

func (s *server) token() string {
	if s.config.TokenEnv == "" {
		return s.bearer
	}
	return s.getenv(s.config.TokenEnv)
}

func (s *server) scrub(text string) string { return egress.Scrubber(s.token())(text) }
