package turn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// maxReason is the longest reason that a person may give for a decision, in bytes.
const maxReason = 2000

// Decision is an approver's answer to a pending approval.
type Decision struct {
	ID      string
	Approve bool
	// By names who decided, and Reason says why. The agent and the user are told the reason for a denial.
	By, Reason string
	// These are as in a [Request], for the turn that the decision starts.
	Secrets    map[string]string
	Background bool
	Observer   Observer
}

// refusalCodes has the statuses of which an agent is told.
var refusalCodes = map[string]abi.Code{store.ApprovalDenied: abi.CodeApprovalDenied, store.ApprovalExpired: abi.CodeApprovalExpired}

// Decide settles an approval, and returns the turn that this starts. The decision is durable before
// any agent runs, and what it allows runs at most once. The error is store.ErrNotFound for an unknown
// id, and ErrConflict for an approval that was decided, has expired, was cancelled, or is the user's.
func (r *Runner) Decide(ctx context.Context, decision Decision) (record.Result, error) {
	if len(decision.Reason) > maxReason {
		return record.Result{}, fmt.Errorf("%w: a reason may have %d bytes", ErrTooLarge, maxReason)
	}
	return r.settle(ctx, decision, statusFor(decision.Approve))
}

func statusFor(approve bool) string {
	if approve {
		return store.ApprovalApproved
	}
	return store.ApprovalDenied
}

// Withdraw cancels a pending approval for the user who was waiting on it. Its errors are Decide's.
func (r *Runner) Withdraw(ctx context.Context, id string) error {
	_, err := r.settle(ctx, Decision{ID: id, Reason: "the caller withdrew the request"}, store.ApprovalCancelled)
	return err
}

// SettleLapsed settles the approvals that have expired, or whose agent has changed.
func (r *Runner) SettleLapsed(ctx context.Context) error {
	// An agent may only be missing from this process; an expiry settles its approvals.
	lapsed, failures := r.Services.Store.LapsedApprovals(ctx, time.Now(), r.Agents.Roster().DigestsOf)
	for _, id := range lapsed {
		if _, err := r.settle(ctx, Decision{ID: id}, ""); err != nil && !errors.Is(err, ErrConflict) && !errors.Is(err, store.ErrNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// settle gives an approval the wanted status, and runs the turn that follows. If it has lapsed, it gets
// that status and that turn instead, and the error is ErrConflict.
func (r *Runner) settle(ctx context.Context, decision Decision, wanted string) (record.Result, error) {
	if !r.working.TryRLock() {
		return record.Result{}, ErrClosed
	}
	defer r.working.RUnlock()
	request := Request{Secrets: decision.Secrets, Background: decision.Background, Observer: decision.Observer}
	if err := request.checkExtras(r.Config); err != nil {
		return record.Result{}, err
	}
	approval, err := r.Services.Store.Approval(ctx, decision.ID)
	switch {
	case err != nil:
		return record.Result{}, err
	case approval.Status != store.ApprovalPending:
		return record.Result{}, alreadySettled(approval.ID, approval.Status, approval.Reason)
	case approval.By == config.ByUser && (wanted == store.ApprovalApproved || wanted == store.ApprovalDenied):
		return record.Result{}, fmt.Errorf("%w: approval %s is for the user to decide, in their conversation", ErrConflict, approval.ID)
	}
	request.Conversation = approval.Conversation
	c, err := r.claim(ctx, approval.Conversation, r.Services.Store.Acquire)
	if err != nil {
		return record.Result{}, err
	}
	defer c.release()
	return r.take(ctx, c, request, func(t *turn) error {
		if t.waiting != nil && t.waiting.ID == decision.ID {
			return t.decide(ctx, record.Approval{Status: wanted, By: decision.By, Reason: decision.Reason})
		}
		if approval, err = r.Services.Store.Approval(ctx, decision.ID); err != nil {
			return err
		}
		return alreadySettled(approval.ID, approval.Status, approval.Reason)
	})
}

// alreadySettled gives only the host's reasons, since the caller may be anyone who has the id.
func alreadySettled(id, status, reason string) error {
	if status == store.ApprovalApproved || status == store.ApprovalDenied || reason == "" {
		return fmt.Errorf("%w: approval %s is already %s", ErrConflict, id, status)
	}
	return fmt.Errorf("%w: approval %s is already %s: %s", ErrConflict, id, status, reason)
}
