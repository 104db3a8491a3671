package host

import (
	"context"
	"iter"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Approval is a move into an agent that waits, or waited, for a person. As JSON it is what
// `baton approvals list --json` prints.
type Approval = store.Approval

// The values of an approval's Status.
const (
	ApprovalPending  = store.ApprovalPending
	ApprovalApproved = store.ApprovalApproved
	ApprovalDenied   = store.ApprovalDenied
	ApprovalExpired  = store.ApprovalExpired
	// ApprovalCancelled follows another message from the user, or a change of the receiver.
	ApprovalCancelled = store.ApprovalCancelled
)

// Approvals yields the approvals with a status, or all if that is empty, oldest first. An error ends it.
func (h *Host) Approvals(ctx context.Context, status string) iter.Seq2[Approval, error] {
	return paged(func(cursor string) ([]Approval, string, error) {
		return h.app.Store.Approvals(ctx, store.ApprovalFilter{Status: status, Cursor: cursor})
	})
}

// Decision is a person's answer to a pending approval.
type Decision struct {
	ID      string
	Approve bool
	// By names who decided, and Reason says why, for the trail. The sender is told the reason for a denial.
	By, Reason string
	// Stream and Events follow the turn that the decision starts, as in a [Request].
	Stream func(agent, text string)
	Events func(Event)
}

// Decide settles an approval, and returns the turn that follows: the receiver's if it was approved, and
// otherwise the sender's. The error is [ErrConflict] if the approval is no longer pending.
func (h *Host) Decide(ctx context.Context, d Decision) (Result, error) {
	result, err := h.app.Turns.Decide(ctx, turn.Decision{ID: d.ID, Approve: d.Approve, By: d.By, Reason: d.Reason, Observer: observer(d.Stream, d.Events)})
	return result, named(err)
}

// paged reads a listing one page at a time, so that no query is open while the caller's loop runs.
func paged[T any](read func(cursor string) (page []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := read(cursor)
			if err != nil {
				yield(*new(T), named(err))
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
