package loader

import (
	"context"
	"errors"
	"time"

	"github.com/baton/baton/registry"
)

// patience is how long a reload waits for one plugin before it serves the others.
const patience = 500 * time.Millisecond

var errPending = errors.New("it is still loading")

// A load is one module being compiled and asked for its declarations. It may outlast the reload that began it.
type load struct {
	digest string
	cancel context.CancelFunc
	done   chan struct{}

	// These are set when done is closed.
	plugin      *registry.Plugin
	err         error
	interrupted bool
}

func startLoad(ctx context.Context, digest string, next candidate) *load {
	ctx, cancel := context.WithCancel(ctx)
	p := &load{digest: digest, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer cancel()
		p.plugin, p.err = next.load(ctx)
		p.interrupted = p.err != nil && ctx.Err() != nil
	}()
	return p
}

func (p *load) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// load returns next's plugin, or errPending if that takes long. A host that is opening waits for every
// plugin, so that it never routes among half of its agents.
func (s *source) load(ctx context.Context, l *Loader, digest string, next candidate) (*registry.Plugin, error) {
	if p := s.pending; p == nil || p.digest != digest {
		s.abandon(l)
		s.pending = startLoad(ctx, digest, next)
	}
	var impatient <-chan time.Time
	if l.snapshot() != nil {
		impatient = time.After(patience)
	}
	select {
	case <-s.pending.done:
	case <-impatient:
		return nil, errPending
	}
	p := s.pending
	s.pending = nil
	if p.interrupted && ctx.Err() == nil { // by the end of an earlier reload's context
		return s.load(ctx, l, digest, next)
	}
	return p.plugin, p.err
}

// abandon stops the source's load, if it has one.
func (s *source) abandon(l *Loader) {
	p := s.pending
	if p == nil {
		return
	}
	s.pending = nil
	p.cancel()
	l.retiring.Go(func() {
		if <-p.done; p.plugin != nil {
			_ = p.plugin.Module.Close()
		}
	})
}
