package store_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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
	// These two refuse from then on.
	leavingBeforeNextCommit
	leavingAfterNextCommit
)

// relay stands between a store and the test's PostgreSQL, and breaks on demand.
type relay struct {
	mode  atomic.Int32
	conns sync.Map
	// direct names the same database without the relay.
	direct store.Options
	// refused counts the connections that it has turned away.
	refused atomic.Int32
}

func startRelay(t *testing.T) (*relay, store.Options) {
	u, err := url.Parse(storetest.Postgres(t).URL)
	must.OK(t, err)
	if u.Port() == "" || !strings.Contains(u.RawQuery, "sslmode=disable") {
		t.Skip("needs a BATON_TEST_POSTGRES with a port and sslmode=disable")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	r, server := &relay{direct: store.Options{URL: u.String()}}, u.Host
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
		r.refused.Add(1)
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
		if mode := r.mode.Load(); commit && mode >= leavingBeforeNextCommit {
			if r.cut(refusing); mode == leavingBeforeNextCommit {
				return
			}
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
			s.SetPatience(500 * time.Millisecond)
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
	s.SetPatience(0)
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

func TestALeasesWriteOutlastsARestart(t *testing.T) {
	spent := store.Usage{Agent: "billing", ModelCalls: 1}
	for when, mode := range map[string]int32{"before the write": refusing, "before its commit": leavingBeforeNextCommit, "after its commit": leavingAfterNextCommit} {
		for _, crash := range []bool{false, true} {
			t.Run(fmt.Sprint(when, ", crash ", crash), func(t *testing.T) {
				t.Parallel()
				r, o := startRelay(t)
				s, db := storetest.Open(t, o), storetest.SQL(t, r.direct)
				l := acquire(t, s, "c\x00")
				commit := func() error {
					c := nextTurn(l, "hello")
					c.Usage = []store.Usage{spent}
					return l.Commit(t.Context(), c)
				}
				saveNoEvents := func() error {
					return l.Save(t.Context(), ann, nil, store.Savepoint{Kind: store.SavedForRetry, Body: []byte("{}")}, "")
				}
				charge := store.Charge{ID: "1", Agent: "billing", At: time.Now(), Most: 9, Expires: time.Now().Add(time.Hour)}
				reserve := func() error { return s.Reserve(t.Context(), charge, store.TokenLimits{Agent: 1}) }
				for _, write := range []func() error{commit, saveNoEvents, reserve, commit} {
					r.refused.Store(0)
					if r.mode.Store(mode); mode == refusing {
						r.cut(refusing)
					}
					done := make(chan error, 1)
					go func() { done <- write() }()
					must.Eventually(t, func() bool { return r.refused.Load() >= 2 })
					if crash {
						must.Get(db.Exec(`DELETE FROM leases`))
					}
					r.mode.Store(passing)
					must.OK(t, <-done)
				}
				must.Equal(t, len(events(t, s, store.EventFilter{})), 4)
				must.Equal(t, must.Get(s.Usage(t.Context(), time.Time{}, time.Time{})), []store.Usage{{Agent: "billing", ModelCalls: 3}})
				must.Equal(t, verifyAll(t, s), 2)
			})
		}
	}
}

func TestALeaseThatACrashDroppedIsStillFenced(t *testing.T) {
	for name, meanwhile := range map[string]func(*testing.T, *store.Lease){
		"another holds it": func(*testing.T, *store.Lease) {},
		"another took a turn": func(t *testing.T, l *store.Lease) {
			must.OK(t, l.Commit(t.Context(), nextTurn(l, "theirs")))
			l.Release()
		},
		"another wrote no event": func(t *testing.T, l *store.Lease) {
			must.OK(t, l.Save(t.Context(), ann, nil, store.Savepoint{Kind: store.SavedForRetry, Body: []byte("{}")}, ""))
			l.Release()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, o := startRelay(t)
			s, other := storetest.Open(t, o), storetest.Open(t, r.direct)
			turn(t, s, "c", "one")
			l := acquire(t, s, "c")
			r.cut(refusing)
			must.Get(storetest.SQL(t, r.direct).Exec(`DELETE FROM leases`))
			meanwhile(t, acquire(t, other, "c"))
			before := events(t, other, store.EventFilter{})
			r.cut(passing)
			must.Be(t, l.Commit(t.Context(), nextTurn(l, "late")), store.ErrLeaseLost)
			must.Equal(t, events(t, other, store.EventFilter{}), before)
		})
	}
}

func TestTheHeartbeatRestoresLeasesThatACrashDropped(t *testing.T) {
	t.Parallel()
	o := storetest.Postgres(t)
	s, other, db := storetest.Open(t, o), storetest.Open(t, o), storetest.SQL(t, o)
	var leases []*store.Lease
	for i := range 20 {
		leases = append(leases, acquire(t, s, fmt.Sprint("c\x00", i)))
	}
	must.Get(db.Exec(`DELETE FROM leases`))
	must.Eventually(t, func() bool { return must.Get(must.Get(db.Exec(`SELECT 1 FROM leases`)).RowsAffected()) == 20 })
	for _, l := range leases {
		must.Be(t, failure(other.TryAcquire(t.Context(), l.Conversation().ID)), store.ErrBusy)
		must.OK(t, l.Commit(t.Context(), nextTurn(l, "hello")))
	}
}
