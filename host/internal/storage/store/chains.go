package store

import (
	"context"
	"iter"
	"slices"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Pages yields a listing's items, given a function that reads the page at a cursor. No query is open while
// the caller's loop runs. An error ends the sequence.
func Pages[T any](read func(cursor string) (page []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := read(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			cursor = next
		}
	}
}

// Heads yields the head of every chain, erased ones and the [trail.System] chain included, by lane and
// ordinal. A chain that begins meanwhile may be missed.
func (s *Store) Heads(ctx context.Context) iter.Seq2[trail.Pin, error] { return s.HeadsIn(ctx, "") }

// HeadsIn is [Store.Heads] of one organisation's chains, or of all if its id is empty.
func (s *Store) HeadsIn(ctx context.Context, org string) iter.Seq2[trail.Pin, error] {
	return Pages(func(cursor string) (page []trail.Pin, next string, err error) {
		after := int64(-1)
		if err := parseCursor(cursor, &after); err != nil {
			return nil, "", err
		}
		f := &filter{}
		f.add(`chain > ?`, after)
		f.inOrg(org)
		query := `SELECT chain, id, head_seq, head_hash FROM conversations c` + f.where() + ` ORDER BY chain LIMIT ` + f.bind(MaxPage)
		err = s.read(ctx, func(q session) (err error) {
			page, err = collect(q, func(scan scanner) (h trail.Pin, err error) {
				err = scan(&after, &h.Conversation, &h.Seq, &h.Hash)
				return h, err
			}, query, f.args...)
			return err
		})
		if len(page) == MaxPage {
			next = formatCursor(after)
		}
		return page, next, err
	})
}

// ChainsIn tells which of some chains are an organisation's, erased or not.
func (s *Store) ChainsIn(ctx context.Context, org string, ids []string) (map[string]bool, error) {
	own := map[string]bool{}
	return own, s.scan(ctx, untimed, func(q session) error {
		for some := range slices.Chunk(ids, DefaultPage) {
			f := &filter{}
			oneOf(f, "id", some)
			err := q.each(func(scan scanner) error {
				var id, its string
				err := scan(&id, &its)
				own[id] = its == org
				return err
			}, `SELECT id, org FROM conversations`+f.where(), f.args...)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Select yields the events that match, unchecked, in the order in which they were stored. The filter's
// Cursor and Limit are unused.
func (s *Store) Select(ctx context.Context, by EventFilter) iter.Seq2[trail.Event, error] {
	return Pages(func(cursor string) ([]trail.Event, string, error) {
		by.Cursor, by.Limit = cursor, MaxPage
		return s.Events(ctx, by)
	})
}

// Chain yields a conversation's events in order, unchecked, and nothing for an unknown id. It reads to
// the chain's end, which may by then be past a head read earlier.
func (s *Store) Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error] {
	if id == "" {
		return func(func(trail.Event, error) bool) {}
	}
	return s.Select(ctx, EventFilter{Conversation: id})
}
