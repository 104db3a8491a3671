package turn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// MaxReason is the longest reason that a person may give for a decision, in bytes.
const MaxReason = 2000

// Decision is a person's answer to a pending approval.
type Decision struct {
	ID      string
	Approve bool
	// By names who decided, and Reason says why. The sender is told the reason for a denial.
	By, Reason string
	Observer   Observer
}

// refusal is why a sender's transfer was not approved.
type refusal struct {
	to       string
	problems []abi.Problem
}

// Decide settles an approval, and returns the turn that this starts. The decision is durable before
// any agent runs, so the receiver runs at most once. The error is store.ErrNotFound for an unknown
// id, and ErrConflict for an approval that was decided, has expired or was cancelled.
func (r *Runner) Decide(ctx context.Context, decision Decision) (record.Result, error) {
	if len(decision.Reason) > MaxReason {
		return record.Result{}, fmt.Errorf("%w: a reason may have %d bytes", ErrTooLarge, MaxReason)
	}
	wanted := store.ApprovalDenied
	if decision.Approve {
		wanted = store.ApprovalApproved
	}
	result, status, err := r.settle(ctx, decision, wanted)
	if err == nil && status != wanted {
		return record.Result{}, fmt.Errorf("%w: approval %s is already %s", ErrConflict, decision.ID, status)
	}
	return result, err
}

// Withdraw cancels a pending approval for the user who was waiting on it. Its errors are Decide's.
func (r *Runner) Withdraw(ctx context.Context, id string) error {
	_, _, err := r.settle(ctx, Decision{ID: id, Reason: "the caller withdrew the request"}, store.ApprovalCancelled)
	return err
}

// SettleLapsed settles the approvals that have expired, or whose receiver has changed.
func (r *Runner) SettleLapsed(ctx context.Context) error {
	agents := r.Agents.Roster()
	lapsed, failures := r.Services.Store.LapsedApprovals(ctx, time.Now(), func(name string) string {
		if receiver := agents.Agent(name); receiver != nil {
			return receiver.Digest
		}
		return "" // It may only be missing from this process; an expiry settles that.
	})
	for _, id := range lapsed {
		if _, _, err := r.settle(ctx, Decision{ID: id}, ""); err != nil && !errors.Is(err, ErrConflict) && !errors.Is(err, store.ErrNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// lapse returns the status that a pending approval has come to by itself, if any, and why.
func (r *Runner) lapse(approval store.Approval) (status, reason string) {
	switch receiver := r.Agents.Roster().Agent(approval.To); {
	case time.Now().After(approval.ExpiresAt):
		return store.ApprovalExpired, "nobody decided in time"
	case receiver == nil:
		return store.ApprovalCancelled, approval.To + " is no longer serving"
	case receiver.Digest != approval.Digest:
		return store.ApprovalCancelled, approval.To + " has changed since the approval was asked for"
	}
	return "", ""
}

// settle gives an approval the wanted status, unless it has lapsed, and runs the turn that follows.
func (r *Runner) settle(ctx context.Context, decision Decision, wanted string) (_ record.Result, status string, _ error) {
	if !r.working.TryRLock() {
		return record.Result{}, "", ErrClosed
	}
	defer r.working.RUnlock()
	approval, err := r.Services.Store.Approval(ctx, decision.ID)
	if err != nil {
		return record.Result{}, "", err
	}
	lease, err := r.Services.Store.Acquire(ctx, approval.Conversation)
	if err != nil {
		return record.Result{}, "", err
	}
	defer lease.Release()
	if approval, err = r.Services.Store.Approval(ctx, decision.ID); err != nil {
		return record.Result{}, "", err
	}
	if approval.Status != store.ApprovalPending {
		return record.Result{}, "", fmt.Errorf("%w: approval %s is already %s", ErrConflict, approval.ID, approval.Status)
	}

	event := record.Approval{ID: approval.ID, Status: wanted, From: approval.From, By: decision.By, Reason: decision.Reason}
	if lapsed, reason := r.lapse(approval); lapsed != "" {
		event.Status, event.By, event.Reason = lapsed, "", reason
	} else if wanted == "" {
		return record.Result{}, "", ErrConflict
	}
	payload, err := record.Encode(event)
	if err != nil {
		return record.Result{}, "", err
	}
	// From here on the decision stands, so its turn must not be lost to a caller who hangs up.
	ctx = context.WithoutCancel(ctx)
	decided := trail.Event{Turn: lease.Conversation().Turns + 1, Kind: record.KindApproval, Agent: approval.To, At: time.Now().UTC(), Payload: payload}
	if err := lease.Decide(ctx, approval.ID, event.Status, event.By, event.Reason, []trail.Event{decided}); err != nil {
		return record.Result{}, "", err
	}
	request := Request{Conversation: approval.Conversation, Message: approval.Message, Observer: decision.Observer}
	result, err := r.take(ctx, lease, request, func(t *turn, ctx context.Context) error {
		return t.failInsteadOfError(ctx, approval, t.resume(ctx, approval, event))
	})
	return result, event.Status, err
}

// failInsteadOfError makes a failed turn of the host's own error. The decision is spent, so with no turn the
// user would wait for good.
func (t *turn) failInsteadOfError(ctx context.Context, approval store.Approval, err error) error {
	if err == nil || IsCallersFault(err) {
		return err
	}
	t.Services.Log.WarnContext(ctx, "the turn after a decision could not run", "approval", approval.ID, "error", err)
	t.journal.defect(approval.To, record.Defect{Problems: problem(abi.CodeUnavailable, "", "the host could not run the turn after the decision; its log has the cause")})
	t.clearPointer()
	t.end(record.StatusFailed, t.Config.Replies.Failed)
	return nil
}

// resume is the turn that a decision starts: the receiver runs, or the sender hears why not.
func (t *turn) resume(ctx context.Context, approval store.Approval, decided record.Approval) error {
	held := t.held
	if held == nil || held.Approval != approval.ID {
		return fmt.Errorf("%w: the conversation is no longer waiting for approval %s", ErrConflict, approval.ID)
	}
	t.cause, t.context, t.gaveAway, t.hops = record.CauseApproval, held.Context, held.GaveAway, len(held.GaveAway)
	receiver, sender := t.agents.Agent(approval.To), t.agents.Agent(held.Sender)

	if decided.Status == store.ApprovalApproved && receiver != nil && receiver.Digest == approval.Digest {
		next := t.moveTo(receiver, record.Route{Via: record.ViaApproval, From: approval.From})
		next.role, next.envelope = held.Role, held.Envelope
		return t.follow(ctx, next)
	}
	code, told := map[string]abi.Code{store.ApprovalDenied: abi.CodeApprovalDenied, store.ApprovalExpired: abi.CodeApprovalExpired}[decided.Status]
	if !told || sender == nil {
		t.end(record.StatusOK, t.Config.Replies.NotApproved)
		return nil
	}

	reason := "the transfer was not approved"
	if decided.Reason != "" {
		reason += ": " + decided.Reason
	}
	t.notApproved = &refusal{to: approval.To, problems: problem(code, "to", "%s", reason)}
	t.saidNo = append(t.saidNo, approval.To)
	t.gaveAway = held.GaveAway[:max(len(held.GaveAway)-1, 0):max(len(held.GaveAway)-1, 0)]
	t.refuseCrossing(sender, held.Role, 1, nil, t.notApproved.problems)
	next := t.moveTo(sender, record.Route{Via: record.ViaApproval})
	next.rejection = &abi.Rejection{To: held.Role, Attempt: 1, Envelope: approval.Envelope, Problems: t.notApproved.problems}
	return t.follow(ctx, next)
}
