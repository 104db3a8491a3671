package store_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestTurnsComeBackAsCommitted(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		l := acquire(t, s, "c")
		salt := l.Conversation().Salt
		must.Equal(t, len(salt), 32)
		_, err := s.Conversation(ctx, "c")
		must.Be(t, err, store.ErrNotFound)

		early := []trail.Event{{Turn: 1, Kind: "http", Agent: "billing", Payload: []byte(`{"url":"u"}`)}}
		must.OK(t, l.Append(ctx, ann, early))
		must.Equal(t, events(t, s, store.EventFilter{Conversation: "c"}), early)
		first := nextTurn(l, "one")
		first.Who = store.Who{User: "too late"}
		first.Events[1].Payload = []byte("{ \"b\" : \"<\\u0000\xff\x00>\",\n\"a\":1.0 }")
		must.OK(t, l.Commit(ctx, first))
		must.Equal(t, conversation(t, s, "c"), l.Conversation())
		l.Release()
		for range 40 {
			turn(t, s, "c", "again", func(c *store.Commit) { c.Parent = 1 })
		}

		c := conversation(t, s, "c")
		must.Equal(t, c, store.Conversation{ID: "c", Owner: ann.Owner, User: ann.User, Active: "billing", Status: "ok",
			Turns: 41, Salt: salt, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt})
		turns, err := s.Turns(ctx, "c", []int{3, 99, 1, 3})
		must.OK(t, err)
		must.Equal(t, numbers(turns), []int{1, 3})
		must.Equal(t, turns[0], store.TurnRow{Number: 1, At: first.Events[1].At, Record: first.Events[1].Payload})
		must.Equal(t, turns[1].Parent, 1)
		all, err := s.TurnsAfter(ctx, "c", 0, 0)
		must.OK(t, err)
		must.Equal(t, len(all), 41)
		turns, err = s.Turns(ctx, "c", numbers(all))
		must.OK(t, err)
		must.Equal(t, turns, all)
		turns, err = s.TurnsAfter(ctx, "c", 2, 2)
		must.OK(t, err)
		must.Equal(t, numbers(turns), []int{3, 4})
	})
}

func TestKeysFindTheirTurn(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		long := strings.Repeat("k\x00", 5000)
		keyed := func(c *store.Commit) { c.IdempotencyKey, c.ResumeKey = long, "r" }
		turn(t, s, "a", "one", keyed)
		turn(t, s, "b", "one")
		turn(t, s, "b", "two", keyed)
		must.Be(t, tryTurn(t, s, "b", "three", keyed), store.ErrConflict)

		found, err := s.TurnByIdempotencyKey(t.Context(), "b", long)
		must.OK(t, err)
		must.Equal(t, found.Number, 2)
		resumes, err := s.FindResume(t.Context(), "r", 1)
		must.OK(t, err)
		must.Equal(t, fmt.Sprint(len(resumes), resumes[0].Conversation, resumes[0].Turn), "1b2")
		for _, key := range []string{"", "other"} {
			_, err = s.TurnByIdempotencyKey(t.Context(), "b", key)
			must.Be(t, err, store.ErrNotFound)
			resumes, err = s.FindResume(t.Context(), key, 1)
			must.OK(t, err)
			must.Equal(t, len(resumes), 0)
		}
	})
}

func TestARefusedCommitStoresNothingAndKeepsTheLease(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		l := acquire(t, s, "c")
		for _, bad := range []struct {
			want error
			edit func(*store.Commit)
		}{
			{store.ErrInvalid, func(c *store.Commit) { c.Events = nil }},
			{store.ErrInvalid, func(c *store.Commit) { c.Events = c.Events[:1] }},
			{store.ErrInvalid, func(c *store.Commit) { c.Events[0].Kind = trail.KindTombstone }},
			{store.ErrInvalid, func(c *store.Commit) { c.Parent = 1 }},
			{store.ErrInvalid, func(c *store.Commit) { c.User = strings.Repeat("u", store.MaxKey+1) }},
			{store.ErrInvalid, func(c *store.Commit) { c.NewApproval = &store.Approval{} }},
			{store.ErrConflict, func(c *store.Commit) { c.Number = 2 }},
			{store.ErrConflict, func(c *store.Commit) { c.Outbox = []store.Notice{{ID: "n"}, {ID: "n"}} }},
		} {
			c := nextTurn(l, "bad")
			c.Usage = []store.Usage{{Agent: "billing", Turns: 1}}
			bad.edit(&c)
			must.Be(t, l.Commit(t.Context(), c), bad.want)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		must.Be(t, l.Commit(cancelled, nextTurn(l, "late")), context.Canceled)
		must.Equal(t, len(events(t, s, store.EventFilter{})), 0)
		usage, err := s.Usage(t.Context(), time.Time{}, time.Time{})
		must.OK(t, err)
		must.Equal(t, len(usage), 0)

		must.OK(t, l.Commit(t.Context(), nextTurn(l, "good")))
		l.Release()
		must.Be(t, l.Commit(t.Context(), nextTurn(l, "released")), store.ErrLeaseLost)
		must.Equal(t, conversation(t, s, "c").Turns, 1)
	})
}

func TestAnyBytesAreSafeAsText(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		texts := []string{"a\x00b", "a\x00c", "a", "\xff\xfe", "\x0100", "\x01", `'; DROP TABLE events; --`, `%_\`, "$1 ?", "é😀",
			strings.Repeat("\x00", store.MaxKey/3)}
		for _, text := range texts {
			var sent []trail.Event
			turn(t, s, text, text, func(c *store.Commit) {
				c.Who, c.Active, c.Events[0].Agent, c.Events[0].Kind = store.Who{Owner: text, User: text}, text, text, text
				c.Usage = []store.Usage{{Agent: text, Vendor: strings.Repeat(text, 1000), TokensIn: 1}}
				c.NewApproval = &store.Approval{ID: text, Message: text, Envelope: json.RawMessage(text)}
				sent = c.Events
			})
			c := conversation(t, s, text)
			must.Equal(t, []string{c.ID, c.Owner, c.User, c.Active}, []string{text, text, text, text})
			must.Equal(t, events(t, s, store.EventFilter{Conversation: text}), sent)
			must.Equal(t, events(t, s, store.EventFilter{Agent: text, Kinds: []string{text}}), sent[:1])
			a, err := s.Approval(t.Context(), text)
			must.OK(t, err)
			must.Equal(t, a.Message+string(a.Envelope), text+text)
		}
		for _, id := range []string{"", trail.System, strings.Repeat("\x00", store.MaxKey/3+1)} {
			_, err := s.Acquire(t.Context(), id)
			must.Be(t, err, store.ErrInvalid)
		}
	})
}
