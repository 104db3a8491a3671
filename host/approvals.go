package host

import (
	"context"
	"iter"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Approval is a move into an agent, or a call of one, that waits, or waited, for a person. As JSON it is what
// `baton approvals list --json` prints.
type Approval = store.Approval

// The values of an approval's Status.
const (
	ApprovalPending  = store.ApprovalPending
	ApprovalApproved = store.ApprovalApproved
	ApprovalDenied   = store.ApprovalDenied
	ApprovalExpired  = store.ApprovalExpired
	// ApprovalCancelled follows another message from the user, or a change of the agent.
	ApprovalCancelled = store.ApprovalCancelled
)

// catchUp does, once, for a short-lived host what another does in the background.
func (h *Host) catchUp(ctx context.Context) error {
	if h.unsettled.CompareAndSwap(true, false) {
		return h.app.Turns.SettleLapsed(ctx)
	}
	return nil
}

// Approvals yields the approvals with a status, or all if that is empty, oldest first. An error ends it.
func (h *Host) Approvals(ctx context.Context, status string) iter.Seq2[Approval, error] {
	return store.Pages(func(cursor string) (page []Approval, next string, err error) {
		if err = h.catchUp(ctx); err == nil {
			page, next, err = h.app.Store.Approvals(ctx, store.ApprovalFilter{Status: status, Cursor: cursor})
		}
		return page, next, named(err)
	})
}

// Decision is an approver's answer to a pending approval. The user gives theirs in a [Request].
type Decision struct {
	ID      string
	Approve bool
	// By names who decided, and Reason says why, for the trail. The agent and the user are told the reason for a denial.
	By, Reason string
	// The rest are as in a [Request], for the turn that the decision starts. The first request's secrets are gone.
	Secrets    map[string]string
	Background bool
	Stream     func(agent, text string)
	Events     func(Event)
}

// Decide settles an approval, and returns the turn that follows. The error is [ErrConflict] if the approval
// is no longer pending, or is the user's to decide.
func (h *Host) Decide(ctx context.Context, d Decision) (Result, error) {
	result, err := h.app.Turns.Decide(ctx, turn.Decision{
		ID: d.ID, Approve: d.Approve, By: d.By, Reason: d.Reason, Secrets: d.Secrets, Background: d.Background, Observer: observer(d.Stream, d.Events),
	})
	return result, named(err)
}
