package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/terminal"
)

// decide settles the pending approval as wanted, unless it has lapsed, and makes this the turn that follows.
// Both are stored at once, so the turn ends even if this process does first.
func (t *turn) decide(ctx context.Context, decided record.Approval) error {
	approval := t.waiting
	progress, err := t.waitingCall()
	if err != nil {
		return err
	}
	decided.ID, decided.From = approval.ID, approval.From
	switch status, reason := t.lapse(progress); {
	case status != "":
		t.tooLate(decided.Status, alreadySettled(approval.ID, status, reason))
		decided.Status, decided.By, decided.Reason = status, "", reason
	case decided.Status == "":
		return ErrConflict
	case decided.Status == store.ApprovalDenied && terminal.Line(decided.Reason) != "":
		t.origin.Opening = t.Config.Replies.Denied + " " + terminal.Line(decided.Reason)
	}
	if decided.Status == store.ApprovalCancelled {
		progress = nil
	} else if progress != nil {
		applyDecision(progress, decided)
	}

	asking, err := t.archive.turns(ctx, t.conversation, []int{approval.Turn})
	if err != nil {
		return err
	}
	t.followLatest()
	origin := &t.origin
	origin.Enclosed = asking[0].Enclosed
	origin.Cause, origin.Message, origin.Agent, origin.Context = record.CauseApproval, approval.Message, "", t.held.Context
	origin.Decision, origin.Progress = &decided, progress
	if t.saves = store.SavedDecision; t.request.Background {
		t.saves = store.SavedBackground
	}
	event := trail.Event{Turn: t.result.Turn, Kind: record.KindApproval, Agent: approval.To, At: t.journal.now(), Payload: t.journal.encode(decided)}
	verdict := store.Verdict{ID: decided.ID, Status: decided.Status, By: decided.By, Reason: decided.Reason}
	t.journal.saved = true
	return t.journal.lease.Decide(context.WithoutCancel(ctx), verdict, []trail.Event{event}, t.savepoint())
}

// tooLate tells whoever wanted to settle an approval that it has lapsed: a user in words, and a program by an error.
func (t *turn) tooLate(wanted string, lapsed error) {
	switch {
	case wanted == "":
	case t.request.Message != "" && t.request.Decision == "":
		t.origin.Opening = t.Config.Replies.NotWaiting
	default:
		// The turn is no answer to the request, so a retry must not find it.
		t.refusal, t.origin.IdempotencyKey, t.origin.Request, t.origin.MessageID, t.origin.Answer = lapsed, "", "", "", ""
		t.transcript.onText, t.journal.onEvent, t.request.Observer, t.request.Position.ResumeKey = nil, nil, Observer{}, nil
	}
}

// followLatest makes the turn follow the conversation's last, which has the wait.
func (t *turn) followLatest() {
	t.origin.Parent = t.conversation.Turns
	t.startFrom(t.latest)
}

// waitingCall returns the turn that waits for the pending approval, or nil if that holds a move.
func (t *turn) waitingCall() (progress *record.Progress, _ error) {
	if t.waiting.Savepoint == nil {
		return nil, nil
	}
	if err := json.Unmarshal(t.waiting.Savepoint, &progress); err != nil {
		return nil, fmt.Errorf("the call that waits for approval %s cannot be read, so the store is damaged: %w", t.waiting.ID, err)
	}
	return progress, nil
}

// lapse returns the status that the pending approval has come to by itself, if any, and why.
func (t *turn) lapse(progress *record.Progress) (status, reason string) {
	approval, changed := t.waiting, ""
	if progress != nil {
		changed = t.changedSince(progress.Frame)
	}
	switch receiver := t.agents.Agent(approval.To); {
	case time.Now().After(approval.ExpiresAt) && changed == "":
		return store.ApprovalExpired, "nobody decided in time"
	case receiver == nil:
		return store.ApprovalCancelled, approval.To + " is no longer serving"
	case receiver.Digest != approval.Digest:
		changed = approval.To
	case changed == "":
		return "", ""
	}
	return store.ApprovalCancelled, changed + " has changed since the approval was asked for"
}

// applyDecision gives a decision to the call or the task that asked for it.
func applyDecision(progress *record.Progress, decided record.Approval) {
	for gate := range progress.Frame.Gates {
		switch {
		case gate.Asking == "":
		case decided.Status == store.ApprovalApproved:
			gate.Approved = append(gate.Approved, gate.Asking)
		default:
			gate.Refusal, progress.Denied = &decided, append(progress.Denied, gate.Subject)
		}
		gate.Asking = ""
	}
	progress.Unattended = decided.Status == store.ApprovalExpired
}

// afterDecision is the turn that a decision on a move starts: the receiver runs, or the sender hears why not.
func (t *turn) afterDecision(ctx context.Context, decided record.Approval) error {
	approval, err := t.Services.Store.Approval(ctx, decided.ID)
	if err != nil {
		return err
	}
	held := t.held
	t.GaveAway, t.Hops, t.Screening = slices.Clip(held.GaveAway), len(held.GaveAway), held.Screening
	receiver, sender := t.agents.Agent(approval.To), t.agents.Agent(held.Sender)

	if decided.Status == store.ApprovalApproved && receiver != nil && receiver.Digest == approval.Digest {
		next := t.moveTo(receiver, record.Route{Via: record.ViaApproval, From: approval.From})
		next.role, next.envelope, next.sources = held.Role, held.Envelope, held.Sources
		return t.follow(ctx, next)
	}
	code, told := refusalCodes[decided.Status]
	if !told || sender == nil {
		t.end(record.StatusOK, t.Config.Replies.NotApproved)
		return nil
	}

	reason := "the transfer was not approved"
	if decided.Reason != "" {
		reason += ": " + t.Masks.Blank(decided.Reason)
	}
	t.NotApproved = &record.Refusal{To: approval.To, Problems: problem(code, "to", "%s", reason)}
	t.SaidNo, t.Unattended = append(t.SaidNo, approval.To), decided.Status == store.ApprovalExpired
	t.GaveAway = slices.Clip(held.GaveAway[:max(len(held.GaveAway)-1, 0)])
	t.refuseCrossing(sender, held.Role, 1, nil, t.NotApproved.Problems)
	next := t.moveTo(sender, record.Route{Via: record.ViaApproval})
	next.rejection = &abi.Rejection{To: held.Role, Attempt: 1, Envelope: approval.Envelope, Problems: t.NotApproved.Problems}
	next.sources = held.Sources
	return t.follow(ctx, next)
}

// closesQuestion reports whether a "yes" after this turn can only be meant for the question that it ended.
func (t *turn) closesQuestion() bool {
	if t.origin.Decision == nil || t.held.By != config.ByUser || t.session.Held != nil {
		return false
	}
	// If the user did not answer, they may not have read this turn.
	return t.origin.Answer == "" || !policy.AsksSomething(t.result.Text)
}
