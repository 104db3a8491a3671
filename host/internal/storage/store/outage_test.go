package store_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// What a relay does with the traffic.
const (
	passing = iota
	refusing
	silent
	losingNextCommit
	losingNextCommitsAnswer
)

// relay stands between a store and the test's PostgreSQL, and breaks on demand.
type relay struct {
	mode  atomic.Int32
	conns sync.Map
}

func startRelay(t *testing.T) (*relay, store.Options) {
	u, err := url.Parse(storetest.Postgres(t).URL)
	must.OK(t, err)
	if u.Port() == "" || !strings.Contains(u.RawQuery, "sslmode=disable") {
		t.Skip("needs a BATON_TEST_POSTGRES with a port and sslmode=disable")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	r, server := &relay{}, u.Host
	t.Cleanup(func() {
		listener.Close()
		r.cut(refusing)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, server)
		}
	}()
	u.Host = listener.Addr().String()
	return r, store.Options{URL: u.String()}
}

func (r *relay) serve(client net.Conn, address string) {
	defer client.Close()
	r.conns.Store(client, true)
	if r.mode.Load() == refusing {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go io.Copy(client, server) //nolint:errcheck // It ends with either connection.
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		commit := bytes.HasSuffix(buffer[:n], []byte("COMMIT\x00"))
		if err != nil || commit && r.mode.CompareAndSwap(losingNextCommit, passing) {
			return
		}
		if commit && r.mode.CompareAndSwap(losingNextCommitsAnswer, passing) {
			client.Close()
		}
		if r.mode.Load() == silent {
			continue
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// cut drops every connection.
func (r *relay) cut(mode int32) {
	r.mode.Store(mode)
	r.conns.Range(func(conn, _ any) bool {
		conn.(net.Conn).Close()
		return true
	})
}

func TestPostgresGoesAwayAndReturns(t *testing.T) {
	for name, fail := range map[string]func(*relay){
		"refusing": func(r *relay) { r.cut(refusing) },
		"silent":   func(r *relay) { r.mode.Store(silent) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, o := startRelay(t)
			s := storetest.Open(t, o)
			turn(t, s, "c", "one")
			l := acquire(t, s, "c")
			fail(r)
			errs := make(chan error)
			go func() { errs <- s.Ping(t.Context()) }()
			go func() { errs <- l.Commit(t.Context(), nextTurn(l, "lost")) }()
			go func() { errs <- tryTurn(t, s, "new", "lost") }()
			go func() { _, err := store.Open(t.Context(), o); errs <- err }()
			for range 4 {
				must.Be(t, <-errs, store.ErrUnavailable)
			}

			r.cut(passing)
			must.Eventually(t, func() bool { return s.Ping(t.Context()) == nil })
			must.Eventually(t, func() bool { return l.Commit(t.Context(), nextTurn(l, "two")) == nil })
			must.Equal(t, conversation(t, s, "c").Turns, 2)
			must.Equal(t, verifyAll(t, s), 2)
		})
	}
}

func TestSQLiteGoesAwayAndReturns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let an open file move")
	}
	o := storetest.SQLite(t)
	s := storetest.Open(t, o)
	turn(t, s, "c", "one")
	must.OK(t, os.Rename(o.Dir, o.Dir+".moved"))
	must.Be(t, s.Ping(t.Context()), store.ErrUnavailable)
	must.Be(t, tryTurn(t, s, "c", "lost"), store.ErrUnavailable)
	must.OK(t, os.Rename(o.Dir+".moved", o.Dir))
	must.OK(t, s.Ping(t.Context()))
	turn(t, s, "c", "two")
	must.Equal(t, conversation(t, s, "c").Turns, 2)
}

func TestACommitThatLosesItsConnectionLearnsItsFate(t *testing.T) {
	r, o := startRelay(t)
	s := storetest.Open(t, o)
	l := acquire(t, s, "c")
	for turns := range 2 {
		r.mode.Store(losingNextCommit)
		must.Be(t, l.Commit(t.Context(), nextTurn(l, "lost")), store.ErrUnavailable)
		must.Equal(t, len(events(t, s, store.EventFilter{})), 2*turns)
		r.mode.Store(losingNextCommitsAnswer)
		must.OK(t, l.Commit(t.Context(), nextTurn(l, "stored")))
		must.Equal(t, r.mode.Load(), passing)
		must.Equal(t, conversation(t, s, "c").Turns, turns+1)
	}
}
