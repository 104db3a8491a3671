package store_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func remember(tb testing.TB, s *store.Store, owner, user, key, text string) {
	tb.Helper()
	request := abi.KVRequest{Op: abi.KVSet, Key: key, Value: fmt.Appendf(nil, "%q", text)}
	_, err := s.KV(tb.Context(), store.KVScope{Agent: "billing", Owner: owner, User: user}, request, store.KVQuota{}, nil)
	must.OK(tb, err)
}

func remembers(tb testing.TB, s *store.Store, owner, user string) bool {
	tb.Helper()
	reply, err := s.KV(tb.Context(), store.KVScope{Agent: "billing", Owner: owner, User: user}, abi.KVRequest{Op: abi.KVList}, store.KVQuota{}, nil)
	must.OK(tb, err)
	return len(reply.Keys) > 0
}

func TestAnErasedIDStartsAfresh(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		extras := func(c *store.Commit) {
			c.IdempotencyKey, c.ResumeKey = "i", "r"
			c.NewApproval, c.Outbox = &store.Approval{ID: "a"}, []store.Notice{{ID: "n"}}
		}
		turn(t, s, "c", "one", by("key", "c"), extras)
		turn(t, s, "c", "two")
		remember(t, s, "key", "c", "k", "v")
		remember(t, s, "other key", "c", "k", "v")
		old := conversation(t, s, "c")

		must.OK(t, s.Erase(ctx, "c", "asked"))
		must.Be(t, s.Erase(ctx, "c", "asked"), store.ErrNotFound)
		must.Be(t, s.Erase(ctx, "unknown", "asked"), store.ErrNotFound)
		must.Be(t, s.Erase(ctx, trail.System, "asked"), store.ErrInvalid)
		_, err := s.Conversation(ctx, "c")
		must.Be(t, err, store.ErrNotFound)
		resumes, err := s.FindResume(ctx, "r", 1)
		must.OK(t, err)
		must.Equal(t, len(resumes), 0)
		must.Equal(t, list(t, s, store.ConversationFilter{}), "")
		must.Equal(t, []bool{remembers(t, s, "key", "c"), remembers(t, s, "other key", "c")}, []bool{false, true})
		chain := events(t, s, store.EventFilter{Conversation: "c"})
		for _, e := range chain[:4] {
			must.Equal(t, e.Payload == nil && e.Salt == nil, true)
		}
		must.Equal(t, string(chain[4].Payload), `{"reason":"asked","turns":2}`)
		must.Equal(t, verifyAll(t, s), 2)

		// The same keys and ids would conflict if any had survived.
		turn(t, s, "c", "anew", extras)
		fresh := conversation(t, s, "c")
		must.Equal(t, fmt.Sprint(fresh.Turns, " ", fresh.User, " ", bytes.Equal(fresh.Salt, old.Salt)), "1 user-1 false")
		must.Equal(t, verifyAll(t, s), 2)
		remember(t, s, ann.Owner, ann.User, "k", "v")
		must.OK(t, s.Erase(ctx, "c", "again"))
		must.Equal(t, remembers(t, s, ann.Owner, ann.User), true)
		must.Equal(t, verifyAll(t, s), 2)
	})
}

func TestEraseUserAndIdle(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		for _, c := range [][3]string{{"a", "k1", "u1"}, {"b", "k1", "u1"}, {"c", "k2", "u1"}, {"d", "k1", "u2"}} {
			turn(t, s, c[0], "hello", by(c[1], c[2]))
			remember(t, s, c[1], c[2], "k", "v")
		}
		count, err := s.EraseUser(t.Context(), "k1", "u1", "asked")
		must.OK(t, err)
		must.Equal(t, count, 2)
		must.Equal(t, list(t, s, store.ConversationFilter{}), "d c")
		must.Equal(t, []bool{remembers(t, s, "k1", "u1"), remembers(t, s, "k2", "u1"), remembers(t, s, "k1", "u2")}, []bool{false, true, true})
		count, err = s.EraseIdle(t.Context(), conversation(t, s, "d").UpdatedAt, "retention")
		must.OK(t, err)
		must.Equal(t, count, 1)
		must.Equal(t, list(t, s, store.ConversationFilter{}), "d")
		must.Equal(t, verifyAll(t, s), 5)
	})
}

func TestEraseWaitsForTheRunningTurn(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "c", "one")
		l := acquire(t, s, "c")
		brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		must.Be(t, s.Erase(brief, "c", "asked"), context.DeadlineExceeded)
		must.OK(t, l.Commit(t.Context(), nextTurn(l, "two")))
	})
}

func filesHold(tb testing.TB, dir string, text []byte) bool {
	tb.Helper()
	files, err := os.ReadDir(dir)
	must.OK(tb, err)
	for _, file := range files {
		// Closing this one would drop SQLite's locks on some systems. It holds no content.
		if strings.HasSuffix(file.Name(), "-shm") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		must.OK(tb, err)
		if bytes.Contains(content, text) {
			return true
		}
	}
	return false
}

func TestErasedContentIsInNoFile(t *testing.T) {
	o := storetest.SQLite(t)
	s := storetest.Open(t, o)
	other := storetest.Open(t, o)
	random := rand.New(rand.NewPCG(1, 2))
	const users = 8
	mark := func(user int) string { return fmt.Sprintf("SECRET%02d", user) }
	for round := range 12 {
		var group errgroup.Group
		for _, user := range random.Perm(users) {
			text := strings.Repeat(mark(user), 1+random.IntN(60)*random.IntN(3)*random.IntN(9))
			remember(t, s, "key", mark(user), fmt.Sprint(mark(user), random.IntN(8)), text)
			group.Go(func() error {
				return tryTurn(t, s, fmt.Sprint(user, "-", round%4), text, by("key", mark(user)), func(c *store.Commit) {
					c.NewApproval = &store.Approval{ID: fmt.Sprint(user, "-", round), Message: text}
					c.Outbox = []store.Notice{{Body: []byte(text)}}
				})
			})
		}
		must.OK(t, group.Wait())
	}
	for _, user := range random.Perm(users) {
		id := fmt.Sprint(user, "-0")
		secrets := [][]byte{[]byte(mark(user)), conversation(t, other, id).Salt, events(t, other, store.EventFilter{Conversation: id})[0].Salt}
		must.Equal(t, filesHold(t, o.Dir, secrets[0]), true)
		_, err := s.EraseUser(t.Context(), "key", mark(user), "asked")
		must.OK(t, err)
		for _, secret := range secrets {
			if filesHold(t, o.Dir, secret) {
				t.Errorf("%q is still in the files", secret)
			}
		}
	}
	must.Equal(t, verifyAll(t, other), 4*users+1)
	checkIntegrity(t, o)
}

const movedUsers = 16

func movedMark(user int) string { return fmt.Sprintf("SECRET%02d", user) }

// moveRows writes values that change size, so that SQLite moves rows between pages, which leaves
// copies that secure_delete does not know of. It returns the users in a random order.
func moveRows(t *testing.T, s *store.Store) []int {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		for _, user := range random.Perm(movedUsers) {
			text := strings.Repeat(movedMark(user), 1+random.IntN(50)*random.IntN(3))
			remember(t, s, "key", fmt.Sprint("u", user), fmt.Sprint(random.IntN(20)), text)
		}
	}
	return random.Perm(movedUsers)
}

func TestErasureReachesCopiesOfRowsThatMoved(t *testing.T) {
	o := storetest.SQLite(t)
	s := storetest.Open(t, o)
	for _, user := range moveRows(t, s) {
		must.Equal(t, filesHold(t, o.Dir, []byte(movedMark(user))), true)
		_, err := s.EraseUser(t.Context(), "key", fmt.Sprint("u", user), "asked")
		must.OK(t, err)
		must.Equal(t, filesHold(t, o.Dir, []byte(movedMark(user))), false)
	}
	checkIntegrity(t, o)
}

// This is why the store sweeps: secure_delete and an emptied log leave copies, some of them
// in pages that the deletion never wrote. If a later SQLite fails this test, the sweep may go.
func TestSecureDeleteAloneLeavesCopies(t *testing.T) {
	o := storetest.SQLite(t)
	users := moveRows(t, storetest.Open(t, o))
	o = asAfterACrash(t, o, "-wal")
	db := storetest.SQL(t, o)
	pagesAfter := func(statement string) [][]byte {
		must.Get(db.Exec(`PRAGMA secure_delete = ON; ` + statement + `; PRAGMA wal_checkpoint(TRUNCATE)`))
		return slices.Collect(slices.Chunk(must.Get(os.ReadFile(filepath.Join(o.Dir, "baton.db"))), 4096))
	}
	var left, untouched int
	before := pagesAfter(`SELECT 1`)
	for _, user := range users {
		after := pagesAfter(fmt.Sprintf(`DELETE FROM kv WHERE user_id = 'u%d'`, user))
		for i, page := range after {
			if bytes.Contains(page, []byte(movedMark(user))) {
				if left++; i < len(before) && bytes.Equal(page, before[i]) {
					untouched++
				}
			}
		}
		before = after
	}
	t.Logf("deleting %d users left their content in %d pages, of which the deletion did not write %d", len(users), left, untouched)
	must.Equal(t, untouched > 0, true, "copies beyond the pages that a deletion writes")
}

func TestPostgresKeepsNoSamplesOfContent(t *testing.T) {
	o := storetest.Postgres(t)
	s, db := storetest.Open(t, o), storetest.SQL(t, o)
	for i := range 3 {
		turn(t, s, fmt.Sprint(i), "SECRET", by("key", "SECRET"), func(c *store.Commit) {
			c.NewApproval = &store.Approval{ID: fmt.Sprint(i), Message: "SECRET", Envelope: []byte("SECRET")}
			c.Outbox = []store.Notice{{Body: []byte("SECRET")}}
		})
		remember(t, s, "key", "SECRET", fmt.Sprint("SECRET", i), "SECRET")
		turnRepeating(t, s, fmt.Sprint(i), strings.Repeat("SECRET", 50), strings.Repeat("SECRET", 50))
	}
	must.OK(t, s.Index(t.Context()))
	_, err := db.Exec(`ANALYZE conversations, events, turns, kv, approvals, outbox, search_terms, repeated_values`)
	must.OK(t, err)
	var sampled int
	must.OK(t, db.QueryRow(`SELECT count(*) FROM pg_stats WHERE schemaname = current_schema() AND attname IN ('packed', 'repeats')`).Scan(&sampled))
	must.Equal(t, sampled, 0, "columns of packs")
	var samples string
	must.OK(t, db.QueryRow(`SELECT string_agg(s::text, '') FROM pg_stats s WHERE schemaname = current_schema()`).Scan(&samples))
	must.Equal(t, strings.Contains(samples, "billing"), true)
	must.Equal(t, strings.Contains(strings.ToUpper(samples), "SECRET") || strings.Contains(samples, fmt.Sprintf("%x", "SECRET")), false)
}

func TestErasingWhileTurnsGoOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		stores := []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		var group errgroup.Group
		for worker := range 8 {
			group.Go(func() (err error) {
				s, id := stores[worker%2], fmt.Sprint("c", worker)
				for i := 1; i <= 20 && err == nil; i++ {
					err = tryTurn(t, s, id, strings.Repeat("SECRET "+id, i*5))
					if err == nil && worker < 4 && i%10 == 0 {
						err = s.Erase(t.Context(), id, "asked")
					}
				}
				return err
			})
		}
		must.OK(t, group.Wait())
		must.Equal(t, verifyAll(t, stores[0]), 9)
		for worker := 0; o.Dir != "" && worker < 8; worker++ {
			must.Equal(t, filesHold(t, o.Dir, fmt.Append(nil, "SECRET c", worker)), worker >= 4)
		}
		checkIntegrity(t, o)
	})
}

func TestAnInterruptedScrubIsFinishedLater(t *testing.T) {
	o := storetest.SQLite(t)
	s := storetest.Open(t, o)
	turn(t, s, "c", "SECRET")
	reader, err := storetest.SQL(t, o).Begin()
	must.OK(t, err)
	must.OK(t, reader.QueryRow(`SELECT count(*) FROM events`).Scan(new(int)))
	ctx, cancel := context.WithCancel(t.Context())
	erased := make(chan error)
	go func() { erased <- s.Erase(ctx, "c", "asked") }()
	for list(t, s, store.ConversationFilter{}) != "" {
		time.Sleep(time.Millisecond)
	}
	cancel()
	must.Be(t, <-erased, context.Canceled)
	must.Equal(t, filesHold(t, o.Dir, []byte("SECRET")), true)
	must.OK(t, reader.Rollback())
	must.OK(t, storetest.Open(t, o).Scrub(t.Context()))
	must.Equal(t, filesHold(t, o.Dir, []byte("SECRET")), false)
}

func checkIntegrity(tb testing.TB, o store.Options) {
	tb.Helper()
	if o.URL == "" {
		var verdict string
		must.OK(tb, storetest.SQL(tb, o).QueryRow(`PRAGMA integrity_check`).Scan(&verdict))
		must.Equal(tb, verdict, "ok")
	}
}
