package store_test

import (
	"encoding/json"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

var ann = store.Who{Owner: "key-1", User: "user-1"}

// each runs a test that needs one store on both databases.
func each(t *testing.T, test func(*testing.T, *store.Store)) {
	storetest.Each(t, func(t *testing.T, o store.Options) { test(t, storetest.Open(t, o)) })
}

func acquire(tb testing.TB, s *store.Store, id string) *store.Lease {
	tb.Helper()
	l, err := s.Acquire(tb.Context(), id)
	must.OK(tb, err)
	tb.Cleanup(l.Release)
	return l
}

// nextTurn is a commit of two events, each of which holds text.
func nextTurn(l *store.Lease, text string) store.Commit {
	n := l.Conversation().Turns + 1
	payload, _ := json.Marshal(map[string]any{"message": text, "parent": n - 1, "active": "billing", "status": "ok"})
	return store.Commit{Who: ann, Number: n, Parent: n - 1, Active: "billing", Status: "ok", Events: []trail.Event{
		{Turn: n, Kind: "call", Agent: "billing", Payload: payload},
		{Turn: n, Kind: trail.KindTurn, Payload: payload},
	}}
}

// tryTurn takes a whole turn, and may be called from any goroutine.
func tryTurn(tb testing.TB, s *store.Store, id, text string, edits ...func(*store.Commit)) error {
	l, err := s.Acquire(tb.Context(), id)
	if err != nil {
		return err
	}
	defer l.Release()
	c := nextTurn(l, text)
	for _, edit := range edits {
		edit(&c)
	}
	return l.Commit(tb.Context(), c)
}

func turn(tb testing.TB, s *store.Store, id, text string, edits ...func(*store.Commit)) {
	tb.Helper()
	must.OK(tb, tryTurn(tb, s, id, text, edits...))
}

func by(owner, user string) func(*store.Commit) {
	return func(c *store.Commit) { c.Who = store.Who{Owner: owner, User: user} }
}

func conversation(tb testing.TB, s *store.Store, id string) store.Conversation {
	tb.Helper()
	c, err := s.Conversation(tb.Context(), id)
	must.OK(tb, err)
	return c
}

// events reads in pages of three.
func events(tb testing.TB, s *store.Store, f store.EventFilter) (all []trail.Event) {
	tb.Helper()
	for f.Limit = 3; ; {
		page, next, err := s.Events(tb.Context(), f)
		must.OK(tb, err)
		if all, f.Cursor = append(all, page...), next; next == "" {
			return all
		}
	}
}

func numbers(turns []store.TurnRow) (all []int) {
	for _, t := range turns {
		all = append(all, t.Number)
	}
	return all
}
