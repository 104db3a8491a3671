package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Source is a trail to read: a [Bundle], or a *store.Store.
type Source interface {
	Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error]
	Module(ctx context.Context, digest string) ([]byte, error)
	ReadAttachment(ctx context.Context, digest string, offset, length int) ([]byte, error)
	// Select yields the events that match. The filter's Cursor and Limit are unused.
	Select(ctx context.Context, by store.EventFilter) iter.Seq2[trail.Event, error]
}

// Select yields events chain by chain, checked as by [Bundle.Chain].
func (b *Bundle) Select(ctx context.Context, by store.EventFilter) iter.Seq2[trail.Event, error] {
	return func(yield func(trail.Event, error) bool) {
		for _, head := range b.manifest.Heads {
			if by.Conversation != "" && by.Conversation != head.Conversation {
				continue
			}
			for event, err := range b.Chain(ctx, head.Conversation) {
				if (err != nil || matches(by, event)) && !yield(event, err) || err != nil {
					return
				}
			}
		}
	}
}

func matches(by store.EventFilter, e trail.Event) bool {
	return (by.Agent == "" || by.Agent == e.Agent) && (len(by.Kinds) == 0 || slices.Contains(by.Kinds, e.Kind)) &&
		(by.Turn == 0 || by.Turn == e.Turn) && (by.Since.IsZero() || !e.At.Before(by.Since)) && (by.Until.IsZero() || e.At.Before(by.Until))
}

// LogFilter selects the events that match all of its fields that are set.
type LogFilter struct {
	store.EventFilter
	// Denied keeps only the host calls that were refused for want of a grant.
	Denied bool
}

// Entry is an event, with a line that says what happened. The line may hold anyone's text.
type Entry struct {
	trail.Event
	Summary string `json:"summary"`
}

// Log yields the entries that match. An error ends the sequence, and is [store.ErrInvalid] for an
// unknown kind.
func Log(ctx context.Context, source Source, by LogFilter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for _, kind := range by.Kinds {
			if !slices.Contains(record.Kinds(), kind) {
				yield(Entry{}, fmt.Errorf("%w: no event has the kind %.40q; the kinds are %v", store.ErrInvalid, kind, record.Kinds()))
				return
			}
		}
		for event, err := range source.Select(ctx, by.narrowed()) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if by.keeps(event) && !yield(Entry{event, Describe(event)}, nil) {
				return
			}
		}
	}
}

// Page returns the entries that match among one page of the store's events, and the cursor of the next.
func Page(ctx context.Context, stored *store.Store, by LogFilter) (entries []Entry, next string, err error) {
	events, next, err := stored.Events(ctx, by.narrowed())
	for _, event := range events {
		if by.keeps(event) {
			entries = append(entries, Entry{event, Describe(event)})
		}
	}
	return entries, next, err
}

// narrowed leaves to the source what it can do. A guest can put the same bytes in a request, so [LogFilter.keeps] has the last word.
func (by LogFilter) narrowed() store.EventFilter {
	filter := by.EventFilter
	if by.Denied {
		filter.MaybeDenied = true
		if len(filter.Kinds) == 0 {
			filter.Kinds = []string{record.KindHostCall}
		}
	}
	return filter
}

func (by LogFilter) keeps(event trail.Event) bool {
	if !by.Denied {
		return true
	}
	var call struct{ Code abi.Code }
	return event.Kind == record.KindHostCall && json.Unmarshal(event.Payload, &call) == nil && call.Code == abi.CodeDenied
}
