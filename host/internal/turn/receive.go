package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// maxOvertaken is how many idempotency keys a conversation remembers, of turns that can no longer end.
const maxOvertaken = 8

// receive says what a request is: a decision, a word about a wait, or a message for an agent. left is
// another request's turn, which was cut short.
func (t *turn) receive(ctx context.Context, arrived time.Time, left *unfinished) error {
	if t.request.Staff != nil {
		return t.receiveStaff(ctx)
	}
	if name := t.request.Agent; name != "" && t.agents.Agent(name) == nil {
		return fmt.Errorf("%w: %.60q; the agents are: %s", ErrUnknownAgent, name, strings.Join(t.agents.Names(), ", "))
	}
	if err := t.overtake(left); err != nil {
		return err
	}
	if t.request.Decision != "" {
		return t.receiveDecision(ctx, arrived)
	}
	var err error
	if t.origin.Attachments, err = t.admitAttachments(ctx); err != nil {
		return err
	}
	answer := policy.Other
	if (t.waiting != nil || t.asked != nil || t.latest.Closed) && !t.request.Encloses() {
		answer = policy.Hear(t.Config.Answers, t.request.Message)
	}
	switch {
	case t.waiting == nil && answer == policy.Approve && (t.latest.Closed || t.asked != nil && t.asked.By == config.ByUser):
		t.origin.Cause, t.byHost = record.CauseReminder, func() { t.end(record.StatusOK, t.Config.Replies.NotWaiting) }
		return nil
	case t.waiting == nil && t.withdrawn:
		t.origin.Opening = t.Config.Replies.Withdrawn
	case t.waiting == nil:
	case answer == policy.Other, answer == policy.Deny && t.waiting.By != config.ByUser:
		if err := t.withdraw(ctx); err != nil {
			return err
		}
	case answer != policy.Pleasantry && t.hasSeenQuestion(arrived) && !t.held.Obscured:
		return t.decideAsUser(ctx, answer)
	default:
		return t.remind(ctx)
	}
	if t.request.Background {
		t.saves = store.SavedBackground
		t.journal.Record(record.KindStart, "", record.Start{Why: record.StartBackground})
		return t.journal.Flush(ctx)
	}
	if t.origin.IdempotencyKey != "" {
		t.saves = store.SavedForRetry
	}
	return nil
}

// overtake notes that a turn which had effects can no longer end, and refuses the retry of one, since that
// would have them again.
func (t *turn) overtake(left *unfinished) error {
	digest := func(key string) string { return opaque(t.conversation.Salt, "overtaken", key)[:16] }
	overtaken := t.origin.Overtaken
	if left != nil {
		overtaken = slices.Concat(left.Overtaken[max(len(left.Overtaken)+1-maxOvertaken, 0):], []string{digest(left.IdempotencyKey)})
	}
	t.origin.Overtaken = overtaken
	if key := t.origin.IdempotencyKey; key != "" && len(overtaken) > 0 && slices.Contains(overtaken, digest(key)) {
		return fmt.Errorf("%w: the turn with this idempotency key was cut short after it had acted, and the conversation has gone on; "+
			"use a new key to start it afresh", ErrConflict)
	}
	return nil
}

// hasSeenQuestion reports whether the request can be the user's answer. One that was sent before the
// question was asked, or on another branch, answers something else.
func (t *turn) hasSeenQuestion(arrived time.Time) bool {
	shown := t.request.Position.Shown
	follows := t.asked != nil && t.asked.Approval == t.waiting.ID && (shown == nil || strings.Contains(*shown, t.waiting.ID))
	return t.waiting.By == config.ByUser && follows && !arrived.Before(t.waiting.CreatedAt)
}

func (t *turn) receiveDecision(ctx context.Context, arrived time.Time) error {
	switch named := t.request.Approval; {
	case named != "" && (t.waiting == nil || named != t.waiting.ID):
		approval, err := t.Services.Store.Approval(ctx, named)
		if err == nil && approval.Conversation == t.conversation.ID {
			return alreadySettled(named, approval.Status, approval.Reason)
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return fmt.Errorf("%w: this conversation has no approval %.60q", ErrConflict, named)
	case t.waiting == nil:
		return fmt.Errorf("%w: nothing in this conversation is waiting for a decision", ErrConflict)
	case t.waiting.By != config.ByUser:
		return fmt.Errorf("%w: approval %s is for an approver to decide, and not for the user", ErrConflict, t.waiting.ID)
	case named == "" && !t.hasSeenQuestion(arrived):
		return fmt.Errorf("%w: this decision was sent before approval %s was asked for; show that to the user", ErrConflict, t.waiting.ID)
	}
	return t.decideAsUser(ctx, t.request.Decision)
}

func (t *turn) decideAsUser(ctx context.Context, answer policy.Answer) error {
	if t.origin.Answer = t.request.Message; t.origin.Answer == "" {
		t.origin.Answer = string(answer)
	}
	return t.decide(ctx, record.Approval{Status: statusFor(answer == policy.Approve), By: config.ByUser})
}

// withdraw cancels what the conversation was waiting on, since the user has gone on. That is stored
// before the user hears of it, since the turn may yet be abandoned.
func (t *turn) withdraw(ctx context.Context) error {
	t.origin.Opening = t.Config.Replies.Withdrawn
	t.journal.Record(record.KindApproval, t.waiting.To, record.Approval{
		ID: t.waiting.ID, Status: store.ApprovalCancelled, From: t.waiting.From, Reason: "the user sent another message",
	})
	return t.journal.save(ctx, store.Savepoint{}, t.waiting.ID)
}

// remind leaves the approval standing, and says so. If it has lapsed, this is the turn that follows.
func (t *turn) remind(ctx context.Context) error {
	progress, err := t.waitingCall()
	if err != nil {
		return err
	}
	if lapsed, _ := t.lapse(progress); lapsed != "" {
		t.origin.Answer = t.request.Message
		return t.decide(ctx, record.Approval{})
	}
	t.followLatest()
	held := *t.held
	t.origin.Cause, t.session.Held, held.Obscured = record.CauseReminder, &held, false
	t.byHost = func() { t.askFor(t.waiting, t.Config.Replies.StillWaiting) }
	return nil
}
