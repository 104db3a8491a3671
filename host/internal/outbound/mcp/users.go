package mcp

import (
	"context"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/time/rate"

	"github.com/baton/baton/abi"
)

const (
	// maxUsers bounds the users who have a session with one server, and userIdle is how long one is kept unused.
	maxUsers = 1000
	userIdle = time.Minute
)

type userKey struct{ owner, user, token string }

// userServer is a server as one user sees it. A server may tie an identity to a session, so each user has
// their own, and their own sockets. All of it is guarded by the shared server's mu.
type userServer struct {
	*server
	end   context.CancelFunc
	calls int
	idle  *time.Timer
}

// asUser returns the server with the request's token as its bearer token. The caller calls done after it.
func (s *server) asUser(request Request) (_ *server, done func(), _ *abi.Error) {
	key := userKey{request.Caller.Owner, request.Caller.User, strings.TrimSpace(request.Token)}
	if key.user == "" {
		key.user = "@" + request.Caller.Conversation
	}
	if key.token == "" || !httpguts.ValidHeaderFieldValue(key.token) {
		return nil, nil, abi.Errorf(abi.CodeDenied, "the secret %q is empty, or cannot go in a header; the tool did not run", s.config.TokenSecret)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.users[key]
	switch {
	case s.life.Err() != nil:
		return nil, nil, abi.Errorf(abi.CodeUnavailable, "%v; the tool did not run", errClosed)
	case own != nil:
	case len(s.users) >= maxUsers && !s.dropIdleUser():
		return nil, nil, abi.Errorf(abi.CodeLimit, "%d users are calling the MCP server %q already; the tool did not run", maxUsers, s.name)
	default:
		own = s.addUser(key)
	}
	own.calls++
	return own.server, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		own.calls--
		own.idle.Reset(userIdle)
	}, nil
}

func (s *server) addUser(key userKey) *userServer {
	life, end := context.WithCancel(s.life)
	own := &userServer{end: end, server: &server{
		name: s.name, config: s.config, getenv: s.getenv, log: s.log, life: life,
		connects: rate.NewLimiter(1, connectBurst), slots: s.slots, bearer: key.token,
	}}
	own.idle = time.AfterFunc(userIdle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if own.calls == 0 && s.users[key] == own {
			s.dropUser(key)
		}
	})
	if s.users == nil {
		s.users = map[userKey]*userServer{}
	}
	s.users[key] = own
	s.running.Go(func() {
		<-life.Done()
		own.idle.Stop()
		own.wait()
	})
	return own
}

func (s *server) dropIdleUser() bool {
	for key, own := range s.users {
		if own.calls == 0 {
			s.dropUser(key)
			return true
		}
	}
	return false
}

func (s *server) dropUser(key userKey) {
	s.users[key].end()
	delete(s.users, key)
}
