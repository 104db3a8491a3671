package store_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestRewriteLeavesNothingInPostgresTables(t *testing.T) {
	o := storetest.Postgres(t)
	s, db := storetest.Open(t, o), storetest.SQL(t, o)
	filesWith := func(text string) (files int) {
		_, err := db.Exec(`CHECKPOINT`)
		must.OK(t, err)
		must.OK(t, db.QueryRow(`SELECT count(*) FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')
			AND position($1::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0`, []byte(text)).Scan(&files))
		return files
	}
	turn(t, s, "stays", "a message that stays")
	turn(t, s, "goes", "a message that goes", by("key", "a user who goes"))
	must.Equal(t, filesWith("a message that goes") > 0 && filesWith("a user who goes") > 0, true)
	turn(t, s, "goes", "XYLOPHONE")
	must.OK(t, s.Index(t.Context()))
	must.Equal(t, filesWith("xylophone"), 2, "the terms and their index")
	state := strings.Repeat("-+-", 100)
	turnRepeating(t, s, "goes", state, state)
	var packed []byte
	must.OK(t, db.QueryRow(`SELECT packed FROM events WHERE packed IS NOT NULL`).Scan(&packed))
	must.Equal(t, []int{filesWith(state), filesWith(string(packed))}, []int{1, 1})
	must.OK(t, s.Erase(t.Context(), "goes", "asked"))
	must.OK(t, s.Rewrite(t.Context()))
	must.Equal(t, []int{filesWith(state), filesWith(string(packed))}, []int{0, 0})
	must.Equal(t, filesWith("xylophone"), 0)
	must.Equal(t, []int{filesWith("a message that goes"), filesWith("a user who goes"), filesWith("a message that stays")}, []int{0, 0, 1})
	must.Equal(t, verifyAll(t, s), 3)
}

// lockTables keeps every other session out of the tables until unlock is called.
func lockTables(t *testing.T, o store.Options, tables string) (unlock func()) {
	tx := must.Get(storetest.SQL(t, o).Begin())
	unlock = func() { _ = tx.Rollback() }
	t.Cleanup(unlock)
	must.Get(tx.Exec(`SET LOCAL statement_timeout = 0; LOCK ` + tables))
	return unlock
}

// outlasts requires that work, which a lock holds up, is still waiting once a listing has been cut
// short twice, and that it succeeds when the lock is gone.
func outlasts(t *testing.T, s *store.Store, unlock func(), work func(context.Context) error) {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- work(t.Context()) }()
	for range 2 {
		_, _, err := s.Conversations(t.Context(), store.ConversationFilter{})
		must.Be(t, err, store.ErrUnavailable)
	}
	select {
	case err := <-done:
		t.Fatalf("it ended while the tables were locked: %v", err)
	default:
	}
	unlock()
	must.OK(t, <-done)
}

// withStatementTimeout gives every new session the limit that an operator may set on a role.
func withStatementTimeout(t *testing.T, o store.Options, limit string) store.Options {
	if os.Getenv("BATON_TEST_POOLER") == "" {
		return store.Options{URL: o.URL + "&statement_timeout=" + limit}
	}
	admin := storetest.SQL(t, store.Options{URL: os.Getenv("BATON_TEST_POSTGRES")})
	must.Get(admin.Exec(fmt.Sprintf(`ALTER DATABASE %s SET statement_timeout = '%s'`, must.Get(url.Parse(o.URL)).Path[1:], limit)))
	return o
}

func TestMaintenanceOutlastsTheGeneralTimeouts(t *testing.T) {
	t.Parallel()
	for _, whose := range []string{"the store's", "the server's"} {
		t.Run(whose, func(t *testing.T) {
			t.Parallel()
			o := storetest.Postgres(t)
			if whose == "the server's" {
				o = withStatementTimeout(t, o, "400ms")
			}
			s := storetest.Open(t, o)
			for name, work := range map[string]func(context.Context) error{
				"rewrite": s.Rewrite,
				"verify": func(ctx context.Context) error {
					return failure(s.VerifyChain(ctx, trail.System, func(trail.Event) {}))
				},
				"census": func(ctx context.Context) error { return failure(s.VerifyCensus(ctx)) },
				"reach": func(ctx context.Context) error {
					return failure(s.Reach(ctx, []trail.Pin{{Conversation: trail.System}}))
				},
				"retention": func(ctx context.Context) error { return failure(s.EraseIdle(ctx, time.Now(), "retention")) },
				"events": func(ctx context.Context) error {
					_, _, err := s.Events(ctx, store.EventFilter{Agent: "nobody"})
					return err
				},
			} {
				t.Run(name, func(t *testing.T) {
					if whose == "the store's" {
						s.SetLongest(400 * time.Millisecond)
					}
					outlasts(t, s, lockTables(t, o, "events, conversations"), work)
				})
			}
		})
	}
}

func failure[T any](_ T, err error) error { return err }

// VACUUM skips locked tables, so the limits are made too short for it instead.
func TestVacuumOutlastsTheGeneralTimeouts(t *testing.T) {
	o := storetest.Postgres(t)
	if os.Getenv("BATON_TEST_POOLER") == "" {
		// It sleeps for 10 ms at each page.
		o.URL += "&statement_timeout=400ms&vacuum_cost_delay=10&vacuum_cost_limit=1"
	}
	s := storetest.Open(t, o)
	must.Get(storetest.SQL(t, o).Exec(`SET LOCAL statement_timeout = 0;
		INSERT INTO outbox (id, conversation, kind, due_at) SELECT n::text, '', repeat('k', 1000), 0 FROM generate_series(1, 500) n`))
	s.SetLongest(0)
	must.OK(t, s.ScrubNow(t.Context()))

	s.SetLongest(time.Minute)
	values, pooled, err := s.ServerSettings(t.Context(), "statement_timeout")
	must.OK(t, err)
	must.Equal(t, pooled || values[0] == "400ms", true, "other work keeps the operator's limit")
}

// Behind a pooler, turns that wait for a rewrite can leave no connection for the heartbeat.
func TestARewriteOutlastsAMissedHeartbeat(t *testing.T) {
	t.Parallel()
	o := storetest.Postgres(t)
	s := storetest.Open(t, o)
	outlasts(t, s, lockTables(t, o, "events, conversations, leases"), s.Rewrite)
}

func TestItsCallerCanEndARewrite(t *testing.T) {
	o := storetest.Postgres(t)
	s := storetest.Open(t, o)
	lockTables(t, o, "events")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	must.Be(t, s.Rewrite(ctx), context.DeadlineExceeded)
}
