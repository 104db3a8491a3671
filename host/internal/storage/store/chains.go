package store

import (
	"context"
	"iter"

	"github.com/baton/baton/host/internal/storage/trail"
)

// ChainHead is where one chain ends.
type ChainHead struct {
	Conversation string
	// Ordinal counts the chains of a Lane from 1, without gaps. SQLite has only lane 0.
	// The System chain is ordinal 0 of lane 0.
	Lane, Ordinal int64
	Head          trail.Head
}

// Heads yields the head of every chain, erased ones and the [trail.System] chain
// included, by lane and ordinal. It reads in pages and holds no connection between them,
// so a chain that begins meanwhile may be missed. An error ends the sequence.
func (s *Store) Heads(ctx context.Context) iter.Seq2[ChainHead, error] {
	return func(yield func(ChainHead, error) bool) {
		for after := int64(-1); ; {
			var page []ChainHead
			err := s.read(ctx, func(q session) (err error) {
				page, err = collect(q, func(scan scanner) (h ChainHead, err error) {
					err = scan(&after, &h.Conversation, &h.Head.Seq, &h.Head.Hash)
					h.Lane, h.Ordinal = splitChain(after)
					return h, err
				}, `SELECT chain, id, head_seq, head_hash FROM conversations WHERE chain > $1 ORDER BY chain LIMIT $2`, after, MaxPage)
				return err
			})
			if !yieldPage(yield, page, err) || len(page) < MaxPage {
				return
			}
		}
	}
}

// Chain yields a conversation's events in order, unchecked, and nothing for an unknown
// id. It reads in pages to the chain's end, which may by then be past a head read earlier.
// An error ends the sequence.
func (s *Store) Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error] {
	return func(yield func(trail.Event, error) bool) {
		for by := (EventFilter{Conversation: id, Limit: MaxPage}); id != ""; {
			page, next, err := s.Events(ctx, by)
			if by.Cursor = next; !yieldPage(yield, page, err) || next == "" {
				return
			}
		}
	}
}

// yieldPage reports whether the sequence may go on.
func yieldPage[T any](yield func(T, error) bool, page []T, err error) bool {
	if err != nil {
		yield(*new(T), err)
		return false
	}
	for _, item := range page {
		if !yield(item, nil) {
			return false
		}
	}
	return true
}
