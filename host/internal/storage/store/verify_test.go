package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// verifyAll checks the whole database and returns how many chains it has.
func verifyAll(tb testing.TB, s *store.Store) (chains int) {
	tb.Helper()
	for h, err := range s.Heads(tb.Context()) {
		must.OK(tb, err)
		head, err := s.VerifyChain(tb.Context(), h.Conversation, func(trail.Event) {})
		must.OK(tb, err)
		must.Equal(tb, head, h.Head)
		chains++
	}
	faults, err := s.VerifyCensus(tb.Context())
	must.OK(tb, err)
	must.Equal(tb, fmt.Sprint(faults), "[]")
	return chains
}

func TestTamperingIsNamed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		for i, c := range []struct {
			sql string
			seq int64
		}{
			{`UPDATE events SET payload = digest WHERE @ AND seq = 3`, 3},
			{`UPDATE events SET agent = 'other' WHERE @ AND seq = 1`, 1},
			{`UPDATE events SET at = at + 1 WHERE @ AND seq = 2`, 2},
			{`UPDATE events SET payload = NULL, salt = NULL WHERE @ AND seq = 5`, 5},
			{`UPDATE events SET seq = 0 WHERE @ AND seq = 6`, 1},
			{`DELETE FROM events WHERE @ AND seq = 3`, 3},
			{`DELETE FROM events WHERE @ AND seq > 4`, 5},
			{`DELETE FROM events WHERE @; UPDATE conversations SET head_seq = 0, head_hash = NULL WHERE @`, 1},
			{`DELETE FROM turns WHERE @ AND number = 2`, 4},
			{`DELETE FROM turns WHERE @ AND number = 3`, 6},
			{`UPDATE turns SET seq = 2 WHERE @ AND number = 2`, 4},
			{`UPDATE turns SET parent = 1 WHERE @ AND number = 3`, 6},
			{`INSERT INTO turns (chain, number, parent, seq, at) SELECT chain, 4, 3, 5, 1 FROM conversations WHERE @`, 0},
			{`UPDATE conversations SET turns = 2 WHERE @`, 0},
			{`UPDATE conversations SET active = 'other' WHERE @`, 0},
			{`UPDATE conversations SET status = 'failed' WHERE @`, 0},
			{`UPDATE conversations SET salt = NULL WHERE @`, 0},
			{`UPDATE conversations SET head_hash = salt WHERE @`, 6},
		} {
			id := fmt.Sprint("c", i)
			for range 3 {
				turn(t, s, id, "hello")
			}
			_, err := s.VerifyChain(t.Context(), id, func(trail.Event) {})
			must.OK(t, err)
			_, err = db.Exec(strings.ReplaceAll(c.sql, "@", `chain = (SELECT chain FROM conversations WHERE id = '`+id+`')`))
			must.OK(t, err)
			_, err = s.VerifyChain(t.Context(), id, func(trail.Event) {})
			if fault, is := errors.AsType[*trail.Fault](err); !is || fault.Conversation != id || fault.Seq != c.seq {
				t.Errorf("%s: got %v, want a fault at event %d", c.sql, err, c.seq)
			}
		}
	})
}

func TestRemovingAWholeConversationShows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		for _, id := range strings.Fields("a b c d e f") {
			turn(t, s, id, "hello")
		}
		must.Equal(t, verifyAll(t, s), 7)
		_, err := db.Exec(`DELETE FROM events WHERE chain IN (1, 3, 4); DELETE FROM conversations WHERE chain IN (0, 1, 3, 4, 6)`)
		must.OK(t, err)
		faults, err := s.VerifyCensus(t.Context())
		must.OK(t, err)
		must.Equal(t, fmt.Sprintf("%q", faults), fmt.Sprintf("%q", []string{
			`conversation "@system": the chain was removed`,
			`a conversation (chain 1 of lane 0) was removed without a tombstone`,
			`2 conversations (chains 3 to 4 of lane 0, after conversation "b") were removed without a tombstone`,
			`a conversation (chain 6 of lane 0, after conversation "e") was removed without a tombstone`,
			`the events of chain 6 of lane 0 belong to no conversation`,
		}))
		for sql, want := range map[string]string{
			`INSERT INTO lanes VALUES (0, 4)`: `conversation "e" is chain 5 of lane 0, which counts fewer`,
			`SELECT 1`:                        `the count of lane 0 was removed`,
		} {
			_, err = db.Exec(`DELETE FROM lanes; ` + sql)
			must.OK(t, err)
			faults, err = s.VerifyCensus(t.Context())
			if !strings.Contains(fmt.Sprint(faults), want) {
				t.Errorf("got %v, %v, want %s", faults, err, want)
			}
		}
	})
}

func TestStreamsCrossPages(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		var group errgroup.Group
		group.SetLimit(64)
		for i := range store.MaxPage + 5 {
			group.Go(func() error { return tryTurn(t, s, fmt.Sprint(i), "hello") })
		}
		must.OK(t, group.Wait())
		seen := map[string]bool{}
		for h, err := range s.Heads(t.Context()) {
			must.OK(t, err)
			seen[h.Conversation] = true
		}
		must.Equal(t, len(seen), store.MaxPage+6)
		faults, err := s.VerifyCensus(t.Context())
		must.OK(t, err)
		must.Equal(t, len(faults), 0)

		must.OK(t, s.Record(t.Context(), make([]trail.Event, store.MaxPage+5)...))
		verifier := trail.NewVerifier(trail.System)
		for e, err := range s.Chain(t.Context(), trail.System) {
			must.OK(t, errors.Join(err, verifier.Add(e)))
		}
		head, err := s.VerifyChain(t.Context(), trail.System, func(trail.Event) {})
		must.OK(t, errors.Join(err, verifier.Finish(head)))
		must.Equal(t, head.Seq, store.MaxPage+5)
	})
}
